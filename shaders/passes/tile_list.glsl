// For passes that give one group to each tile of a list.

#include "graph/dispatch.glsl"
#include "graph/lists.glsl"
#include "view/view.glsl"

READS_LIST(Tile, tiles);

// False for a thread with no pixel in the rectangle.
bool listed_pixel(ivec4 rect, out ivec2 pixel) {
    pixel = rect.xy;
    if (group_index() >= list_length(tiles)) return false;
    pixel = pixel_of_tile(unpack_pixel(list_item(tiles, group_index()).x));
    return contains(rect, pixel);
}
