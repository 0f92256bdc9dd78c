// Resamples to the frame's size, and averages with the samples drawn so far.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/color.glsl"

READS(smoothed);
WRITES(vec4, accumulated);
WRITES(uint, delivered);

vec4 source_at(ivec2 pixel) {
    return decode_pixel(fetch_pixel(smoothed, index_in(frame.smoothed, nearest_in(frame.smoothed, pixel))));
}

vec4 resampled(ivec2 pixel) {
    if (!option(OPTION_RESCALE)) return source_at(pixel);
    vec2 position = (vec2(pixel) + 0.5) * frame.scale - 0.5, t = fract(position);
    ivec2 corner = ivec2(floor(position));
    vec4 top = mix(source_at(corner), source_at(corner + ivec2(1, 0)), t.x);
    return mix(top, mix(source_at(corner + ivec2(0, 1)), source_at(corner + 1), t.x), t.y);
}

void main() {
    ivec2 pixel = place_in(frame.region);
    if (!contains(frame.region, pixel)) return;
    int index = index_in(frame.region, pixel);
    vec4 color = resampled(pixel);
    if (option(OPTION_ACCUMULATE)) {
        color = mix(color, color + accumulated[index], bvec4(frame.sample_index > 0));
        accumulated[index] = color;
        color /= float(frame.sample_index + 1);
    }
    store_pixel(delivered, index, encode_pixel(color));
}
