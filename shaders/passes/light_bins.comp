// Gives each light tile the lights with a range that reach its depths, in the scene's order. One
// dispatch counts them and makes room, and a second fills the bins.

#include "graph/dispatch.glsl"
#include "graph/lists.glsl"
#include "view/work.glsl"
#include "passes/light_reach.glsl"

OPTION(fills_bins);
PUSH(ivec4, light_tiles);
READS(uvec2, tile_depths);
READS(uint, light_cells);
// Each bin's first index and its length.
WRITES(uvec2, light_bins);
APPENDS(uint, light_indices);

uvec2 depths_within(ivec4 rect) {
    ivec4 tiles = tiles_of(rect);
    uvec2 depths = uvec2(0);
    for (int y = tiles.y; y < tiles.w; y++) {
        for (int x = tiles.x; x < tiles.z; x++) {
            depths = max(depths, texelFetch(tile_depths, index_in(tiles_of(view.ssao_rect), ivec2(x, y))).xy);
        }
    }
    return depths;
}

void main() {
    ivec2 tile = thread_coord(light_tiles);
    if (!contains(light_tiles, tile)) return;
    int bin = index_in(light_tiles, tile);
    ivec4 rect = intersect(ivec4(tile, tile + 1) * int(light_tile_side), view.shaded);
    uvec2 depths = depths_within(rect);
    Frustum frustum = frustum_behind(rect, distance_at(depths.x), distance_at(~depths.y));

    uvec2 room = fills_bins ? light_bins[bin] : uvec2(0);
    uint words = depths.x == 0 ? 0 : words_per_cell(), count = 0;
    int first_word = index_in(cell_rect, tile / int(LIGHT_CELL_SIDE)) * int(words);
    for (uint word = 0; word < words; word++) {
        for (uint bits = texelFetch(light_cells, first_word + int(word)).x; bits != 0; bits &= bits - 1) {
            uint light = word * 32 + findLSB(bits);
            if (!reaches(light, frustum, fills_bins)) continue;
            if (count < room.y) light_indices[room.x + count] = light;
            count++;
        }
    }
    if (fills_bins) {
        light_bins[bin].y = min(count, room.y);
    } else {
        uint first = count_items(light_indices, count);
        uint end = max(first, first + count);
        bool has_room = end <= light_indices_capacity;
        if (!has_room) note_overflow(light_indices, end);
        light_bins[bin] = uvec2(list_start(light_indices) + first, has_room ? count : 0);
        uint shining = depths.x == 0 ? 0 : count + scene.unbounded_light_count;
        atomicAdd(work[work_cell(vec2(rect.xy))].lights, shining * uint((rect.z - rect.x) * (rect.w - rect.y)));
    }
}
