// Gives each pixel a stretch of slots for its transparent fragments, a tile to a thread.

#include "graph/dispatch.glsl"
#include "graph/lists.glsl"
#include "view/view.glsl"

READS(uint, fragment_counts);
READS_COUNT(fragments);
WRITES(uint, fragment_starts);
COUNTS(slots);
// Dispatches over these cover every slot if any pixel needs three rounds of sorting, or five.
COUNTS(deep_slots);
COUNTS(deepest_slots);

void main() {
    ivec2 corner = thread_coord(tiles_of(view.shaded)) * int(TILE_SIDE);
    ivec4 tile = intersect(ivec4(corner, corner + int(TILE_SIDE)), view.shaded);
    uint total = 0, deepest = 0;
    for (int y = tile.y; y < tile.w; y++) {
        for (int x = tile.x; x < tile.z; x++) {
            uint count = texelFetch(fragment_counts, index_in(view.shaded, ivec2(x, y))).x;
            total += count;
            deepest = max(deepest, count);
        }
    }
    if (total == 0) return;

    reserve(slots, total, first);
    uint start = list_start(slots) + first;
    for (int y = tile.y; y < tile.w; y++) {
        for (int x = tile.x; x < tile.z; x++) {
            int index = index_in(view.shaded, ivec2(x, y));
            fragment_starts[index] = start;
            start += texelFetch(fragment_counts, index).x;
        }
    }

    // One round sorts up to MERGE_WAYS fragments, and three rounds its cube.
    if (deepest > MERGE_WAYS) extend_dispatch(deep_slots, 0u, list_length(fragments));
    if (deepest > MERGE_WAYS * MERGE_WAYS * MERGE_WAYS) extend_dispatch(deepest_slots, 0u, list_length(fragments));
}
