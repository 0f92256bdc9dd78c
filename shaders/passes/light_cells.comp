// Marks the lights that can reach each coarse cell, so that tiles need not try them all.

#include "graph/dispatch.glsl"
#include "passes/light_reach.glsl"

WRITES(uint, light_cells);

void main() {
    ivec2 cells = cell_rect.zw - cell_rect.xy;
    int index = int(thread_index() / words_per_cell());
    if (index >= cells.x * cells.y) return;
    ivec2 cell = cell_rect.xy + ivec2(index % cells.x, index / cells.x);
    Frustum frustum = frustum_behind(ivec4(cell, cell + 1) * int(light_tile_side * LIGHT_CELL_SIDE), view.near, 1e18);

    uint first = thread_index() % words_per_cell() * 32, bits = 0;
    for (uint bit = 0; bit < min(32, scene.light_count - first); bit++) {
        uint light = first + bit;
        bits |= uint(light >= scene.unbounded_light_count && reaches(light, frustum, false)) << bit;
    }
    light_cells[view_index * cells.x * cells.y * words_per_cell() + thread_index()] = bits;
}
