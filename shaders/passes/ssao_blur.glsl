// Ambient occlusion, as shading reads it.

#include "view/projection.glsl"

OPTION(has_ssao);
READS(uint, ssao);

// Averages one whole period of the sampling pattern, over neighbours at about the same depth.
float blurred_ssao(ivec2 pixel, uint depth) {
    if (!has_ssao) return 1.0;
    const int REACH = int(SSAO_BLUR_REACH);
    float distance = distance_at(depth);
    float tolerance = 24.0 * units_per_pixel(distance);
    vec2 sum = vec2(1e-3);
    for (int y = -REACH; y < REACH; y++) {
        for (int x = -REACH; x < REACH; x++) {
            ivec2 neighbour = nearest_in(view.ssao_rect, pixel + ivec2(x, y));
            uint word = texelFetch(ssao, index_in(view.ssao_rect, neighbour)).x;
            float weight = word == 0 ? 0.0 : saturate(1.0 - abs(uintBitsToFloat(word) - distance) / tolerance);
            sum += weight * vec2(float(int(word & 0xff)) * (1.0 / 255.0), 1.0);
        }
    }
    return sum.x / sum.y;
}
