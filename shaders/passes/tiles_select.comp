// Lists the tiles that hold something, so that a pass can run on those alone.

#include "graph/dispatch.glsl"
#include "graph/lists.glsl"
#include "view/view.glsl"

READS(uint, tile_contents);
PUSH(uint, wanted);
APPENDS(Tile, selected);

void main() {
    ivec4 tiles = tiles_of(view.ssao_rect);
    ivec2 tile = thread_coord(tiles);
    if (!contains(tiles, tile)) return;
    if ((texelFetch(tile_contents, index_in(tiles, tile)).x & wanted) != 0) append(selected, pack_pixel(tile));
}
