// Clears pixels of two words, which a fill command cannot.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/color.glsl"

layout(push_constant) uniform Background { uint srgb; };

WRITES(uint, color);

void main() {
    ivec2 pixel = place_in(frame.shaded);
    if (contains(frame.shaded, pixel)) store_pixel(color, index_in(frame.shaded, pixel), pixel_from_srgb(srgb));
}
