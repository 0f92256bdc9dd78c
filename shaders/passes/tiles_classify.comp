// Notes what each tile holds, and the depths that it spans.

#include "graph/dispatch.glsl"
#include "view/work.glsl"

READS(VisibilityTexel, visibility);
// The ranges of ids that are shaded apart, by their first ids, in rising order.
CONSTANT(id_range_count);
PUSH(uint, first_ids, [8]);
OPTION(has_fragments);
READS(uint, fragment_counts);

WRITES(uint, tile_contents);
// The nearest depth, and the complement of the farthest, so that zero means none for both.
WRITES(uvec2, tile_depths);

uint id_range_of(uint id) {
    uint range = 0;
    for (uint next = 1; next < id_range_count; next++) range += uint(id >= first_ids[next]);
    return range;
}

void main() {
    ivec4 tiles = tiles_of(view.ssao_rect);
    ivec2 tile = thread_coord(tiles);
    if (!contains(tiles, tile)) return;

    uvec2 depths = uvec2(0);
    uint pixels = 0, ranges = 0, fragments = 0;
    ivec2 corner = tile * int(TILE_SIDE);
    for (int y = 0; y < TILE_SIDE; y++) {
        for (int x = 0; x < TILE_SIDE; x++) {
            ivec2 pixel = nearest_in(view.ssao_rect, corner + ivec2(x, y));
            uvec2 seen = texelFetch(visibility, index_in(view.drawn, pixel)).xy;
            bool covered = seen.y != 0;
            depths = max(depths, uvec2(seen.y, covered ? ~seen.y : 0));
            pixels += uint(covered);
            ranges |= uint(covered) << id_range_of(seen.x);
            if (has_fragments) {
                fragments |= texelFetch(fragment_counts, index_in(view.shaded, nearest_in(view.shaded, pixel))).x;
            }
        }
    }

    bool is_shaded = contains(tiles_of(view.shaded), tile);
    uint contents = ranges | (pixels < TILE_SIDE * TILE_SIDE ? TILE_HAS_SKY : 0) | (fragments != 0 ? TILE_HAS_FRAGMENTS : 0);
    tile_contents[index_in(tiles, tile)] = (is_shaded ? contents : 0) | (pixels > 0 ? TILE_HAS_SURFACE : 0);
    tile_depths[index_in(tiles, tile)] = depths;
    if (is_shaded && pixels > 0) {
        // A tile costs much the same for each range that it holds, however few pixels that has.
        uint cell = work_cell(vec2(corner));
        atomicAdd(work[cell].pixels, bitCount(ranges) * TILE_SIDE * TILE_SIDE);
        atomicMax(work[cell].nearest_depth, depths.x);
    }
}
