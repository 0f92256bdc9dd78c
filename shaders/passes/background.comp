// Clears pixels of two words, which a fill command cannot.

#include "graph/dispatch.glsl"
#include "view/color.glsl"

PUSH(uint, srgb);
WRITES_IMAGE(color);

void main() {
    ivec2 pixel = thread_coord(view.shaded);
    if (contains(view.shaded, pixel)) store_pixel(color, index_in(color_rect, pixel), pixel_from_srgb(srgb));
}
