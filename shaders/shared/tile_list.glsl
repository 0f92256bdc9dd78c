// For passes that give one group to each tile of a list.

#include "dispatch.glsl"
#include "lists.glsl"

layout(push_constant) uniform Which { uint tile_list; };

READS(tiles);

// False for a thread with no pixel in the rectangle.
bool listed_pixel(ivec4 rect, out ivec2 pixel) {
    pixel = rect.xy;
    if (group_index() >= list_length(tile_list)) return false;
    pixel = pixel_of_tile(unpack_pixel(texelFetch(tiles, int(group_index())).x));
    return contains(rect, pixel);
}
