// Shades the opaque pixels of one class of material.

#include "passes/lighting.glsl"
#include "passes/own_pixel.glsl"
#include "passes/ssao_blur.glsl"

void main() {
    ivec2 pixel;
    VisibilityTexel seen;
    if (!own_pixel(pixel, seen)) return;
    float ambient_occlusion = blurred_ssao(pixel, seen.y);
    store_pixel(color, index_in(color_rect, pixel), encode_pixel(vec4(shade(pixel, seen.y, seen.x, ambient_occlusion).added, 1.0)));
}
