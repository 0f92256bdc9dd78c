// Resamples to the frame's size, and averages with the samples drawn so far.

#include "graph/dispatch.glsl"
#include "view/color.glsl"

OPTION(rescales);
OPTION(accumulates);
// One thread adds up all the views of the batch, in order.
PUSH(uint, view_count);
READS_IMAGE(source);
WRITES(vec4, sums);
WRITES_IMAGE(target);

vec4 source_at(ivec2 pixel) {
    return decode_pixel(fetch_pixel(source, index_in(source_rect, nearest_in(source_rect, pixel))));
}

vec4 resampled(ivec2 pixel) {
    if (!rescales) return source_at(pixel);
    vec2 position = (vec2(pixel) + 0.5) * view.scale - 0.5, t = fract(position);
    ivec2 corner = ivec2(floor(position));
    vec4 top = mix(source_at(corner), source_at(corner + ivec2(1, 0)), t.x);
    return mix(top, mix(source_at(corner + ivec2(0, 1)), source_at(corner + 1), t.x), t.y);
}

void main() {
    ivec2 pixel = thread_coord(target_rect);
    if (!contains(target_rect, pixel)) return;
    int index = index_in(target_rect, pixel);
    uint first_sample = view.sample_index, count = is_batched ? view_count : 1;
    // How the samples fall into batches must not change the rounding.
    precise vec4 color = accumulates ? mix(vec4(0.0), sums[index], bvec4(first_sample > 0)) : vec4(0.0);
    for (batch_index = 0; batch_index < count; batch_index++) color += resampled(pixel);
    if (accumulates) {
        sums[index] = color;
        color /= float(first_sample + count);
    }
    store_pixel(target, index, encode_pixel(color));
}
