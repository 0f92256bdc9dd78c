// Shades the opaque pixels of one class of material.

#include "shared/frame.glsl"
#include "shared/tile_list.glsl"
#include "shared/lighting.glsl"
#include "shared/occlusion_blur.glsl"

READS(visibility);
WRITES(uint, color);

void main() {
    ivec2 pixel;
    if (!listed_pixel(frame.shaded, pixel)) return;
    uvec2 seen = texelFetch(visibility, index_in(frame.drawn, pixel)).xy;
    // A pixel's class, not its tile's, picks the pipeline, so no split can change its rounding.
    if (seen.y == 0 || tile_list_of(seen.x) != tile_list) return;
    float ambient_occlusion = option(OPTION_OCCLUSION) ? blurred_occlusion(pixel, seen.y) : 1.0;
    store_pixel(color, index_in(frame.shaded, pixel), encode_pixel(vec4(shade(pixel, seen.y, seen.x, ambient_occlusion).added, 1.0)));
}
