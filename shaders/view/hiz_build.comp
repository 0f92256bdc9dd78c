// Builds every level of the Hi-Z pyramid from what has been drawn so far.

#include "graph/dispatch.glsl"
#include "view/hiz.glsl"
#include "view/view.glsl"

READS(VisibilityTexel, visibility);
// It starts with every bit set.
WRITES(uint, hiz);

const int SIDE = 1 << HIZ_CELL_SHIFT;

void main() {
    ivec2 cell = thread_coord(ivec4(0)), corner = view.drawn.xy + cell * SIDE;
    if (!contains(view.drawn, corner)) return;
    uint farthest = ~0u;
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            ivec2 pixel = min(corner + ivec2(x, y), view.drawn.zw - 1);
            farthest = min(farthest, texelFetch(visibility, index_in(view.drawn, pixel)).y);
        }
    }
    // Whoever lowers a cell carries its depth upwards, so most threads stop after a level or two.
    for (int level = 0; level < HIZ_LEVELS; level++) {
        if (atomicMin(hiz[hiz_index(view_index, view.drawn, level, cell >> level)], farthest) <= farthest) break;
    }
}
