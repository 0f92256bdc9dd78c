// Finds each tile's least sample. A symbol that is below it cannot show there.

#include "graph/dispatch.glsl"
#include "view/view.glsl"

READS(VisibilityTexel, visibility);
WRITES(VisibilityTexel, tile_floors);

void main() {
    ivec4 tiles = tiles_of(view.drawn);
    ivec2 tile = thread_coord(tiles);
    if (!contains(tiles, tile)) return;
    uvec2 least = uvec2(~0u);
    for (int y = 0; y < TILE_SIDE && least.y != 0; y++) {
        for (int x = 0; x < TILE_SIDE; x++) {
            ivec2 pixel = nearest_in(view.drawn, tile * int(TILE_SIDE) + ivec2(x, y));
            uvec2 seen = texelFetch(visibility, index_in(view.drawn, pixel)).xy;
            least = seen.y < least.y || seen.y == least.y && seen.x < least.x ? seen : least;
        }
    }
    tile_floors[index_in(tiles, tile)] = least;
}
