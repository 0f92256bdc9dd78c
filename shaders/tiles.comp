// Lists each tile for the passes that have work in it, and notes the depths it spans.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/lists.glsl"

READS(visibility);
READS(fragment_counts);
// The nearest depth, and the complement of the farthest, so that zero means none for both.
WRITES(uvec2, tile_depths);
WRITES(uint, plain_tiles);
WRITES(uint, rich_tiles);
WRITES(uint, particle_tiles);
WRITES(uint, symbol_tiles);
WRITES(uint, sky_tiles);
WRITES(uint, blended_tiles);
WRITES(uint, surface_tiles);

void main() {
    ivec4 tiles = tiles_of(frame.occluded);
    ivec2 tile = place_in(tiles);
    if (!contains(tiles, tile)) return;

    uvec2 depths = uvec2(0);
    uint pixels = 0, lists = 0, fragments = 0;
    ivec2 corner = tile * int(TILE_SIDE);
    for (int y = 0; y < TILE_SIDE; y++) {
        for (int x = 0; x < TILE_SIDE; x++) {
            ivec2 pixel = nearest_in(frame.occluded, corner + ivec2(x, y));
            uvec2 seen = texelFetch(visibility, index_in(frame.drawn, pixel)).xy;
            bool covered = seen.y != 0;
            depths = max(depths, uvec2(seen.y, covered ? ~seen.y : 0));
            pixels += uint(covered);
            lists |= uint(covered) << tile_list_of(seen.x);
            if (option(OPTION_BLENDED)) {
                fragments |= texelFetch(fragment_counts, index_in(frame.shaded, nearest_in(frame.shaded, pixel))).x;
            }
        }
    }

    uint item = pack_pixel(tile);
    if (option(OPTION_LIGHT_BINS)) tile_depths[index_in(tiles, tile)] = depths;
    if (option(OPTION_OCCLUSION) && pixels > 0) append(LIST_SURFACE_TILES, surface_tiles, item);
    if (!contains(tiles_of(frame.shaded), tile)) return;
#define LIST_IF_SEEN(list, items) if ((lists & 1u << list) != 0) append(list, items, item)
    LIST_IF_SEEN(LIST_PLAIN_TILES, plain_tiles);
    LIST_IF_SEEN(LIST_RICH_TILES, rich_tiles);
    LIST_IF_SEEN(LIST_PARTICLE_TILES, particle_tiles);
    LIST_IF_SEEN(LIST_SYMBOL_TILES, symbol_tiles);
    if (option(OPTION_SKY) && pixels < TILE_SIDE * TILE_SIDE) append(LIST_SKY_TILES, sky_tiles, item);
    if (fragments != 0) append(LIST_BLENDED_TILES, blended_tiles, item);
    if (pixels > 0) {
        // A tile costs much the same in each list that it is in, however few pixels it has there.
        uint cell = work_cell(vec2(corner));
        atomicAdd(work[cell].pixels, bitCount(lists) * TILE_SIDE * TILE_SIDE);
        atomicMax(work[cell].nearest_depth, depths.x);
    }
}
