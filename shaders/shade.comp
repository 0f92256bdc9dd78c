// Shades the opaque pixels of one class of material.

#include "shared/frame.glsl"
#include "shared/tile_list.glsl"
#include "shared/lighting.glsl"

READS(visibility);
READS(occlusion);
WRITES(uint, color);

// Averages one whole period of the sampling pattern, over neighbours at about the same depth.
float blurred_occlusion(ivec2 pixel, uint depth) {
    const int REACH = int(OCCLUSION_BLUR_REACH);
    float distance = distance_at(uintBitsToFloat(depth));
    float tolerance = 24.0 * units_per_pixel(distance);
    vec2 sum = vec2(1e-3);
    for (int y = -REACH; y < REACH; y++) {
        for (int x = -REACH; x < REACH; x++) {
            ivec2 neighbour = nearest_in(frame.occluded, pixel + ivec2(x, y));
            uint word = texelFetch(occlusion, index_in(frame.occluded, neighbour)).x;
            float weight = word == 0 ? 0.0 : saturate(1.0 - abs(uintBitsToFloat(word) - distance) / tolerance);
            sum += weight * vec2(float(int(word & 0xff)) * (1.0 / 255.0), 1.0);
        }
    }
    return sum.x / sum.y;
}

void main() {
    ivec2 pixel;
    if (!listed_pixel(frame.shaded, pixel)) return;
    uvec2 seen = texelFetch(visibility, index_in(frame.drawn, pixel)).xy;
    // A pixel's class, not its tile's, picks the pipeline, so no split can change its rounding.
    if (seen.y == 0 || tile_list_of(seen.x) != tile_list) return;
    float ambient_occlusion = option(OPTION_OCCLUSION) ? blurred_occlusion(pixel, seen.y) : 1.0;
    color[index_in(frame.shaded, pixel)] = encode_pixel(vec4(shade(pixel, seen.y, seen.x, ambient_occlusion).added, 1.0));
}
