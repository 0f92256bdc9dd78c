// Gives each pixel a stretch of slots for its transparent fragments, a tile to a thread.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/lists.glsl"

READS(fragment_counts);
WRITES(uint, fragment_starts);

void main() {
    ivec2 corner = place_in(tiles_of(frame.shaded)) * int(TILE_SIDE);
    ivec4 tile = intersect(ivec4(corner, corner + int(TILE_SIDE)), frame.shaded);
    uint total = 0, deepest = 0;
    for (int y = tile.y; y < tile.w; y++) {
        for (int x = tile.x; x < tile.z; x++) {
            uint count = texelFetch(fragment_counts, index_in(frame.shaded, ivec2(x, y))).x;
            total += count;
            deepest = max(deepest, count);
        }
    }
    if (total == 0) return;

    uint start = reserve(LIST_FRAGMENT_SLOTS, total);
    for (int y = tile.y; y < tile.w; y++) {
        for (int x = tile.x; x < tile.z; x++) {
            int index = index_in(frame.shaded, ivec2(x, y));
            fragment_starts[index] = start;
            start += texelFetch(fragment_counts, index).x;
        }
    }

    // What one round sorts, and what three do.
    if (deepest > MERGE_WAYS) list_counts[LIST_DEEP_FRAGMENTS] = list_length(LIST_FRAGMENTS);
    if (deepest > MERGE_WAYS * MERGE_WAYS * MERGE_WAYS) list_counts[LIST_DEEPEST_FRAGMENTS] = list_length(LIST_FRAGMENTS);
}
