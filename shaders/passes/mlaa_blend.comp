// Finds the stair step that an edge pixel lies on, and mixes in its neighbour by the area that a
// straight line through the step would cover.

#include "graph/dispatch.glsl"
#include "graph/lists.glsl"
#include "passes/mlaa.glsl"

READS_LIST(PackedPixel, edges);
WRITES_IMAGE(target);

struct StepEnd {
    float distance;
    // Whether the other side's colour moves into this pixel's row there.
    bool intrudes;
};

StepEnd walk(ivec2 pixel, ivec2 along, ivec2 across, float here, float there) {
    float middle = 0.5 * (here + there), tolerance = 0.25 * abs(there - here);
    for (int i = 1; i <= MLAA_REACH; i++) {
        ivec2 at = pixel + along * i;
        float drift = 0.5 * (brightness_at(at) + brightness_at(at + across)) - middle;
        if (abs(drift) > tolerance) return StepEnd(float(i), (drift > 0.0) == (there > here));
    }
    return StepEnd(float(2 * MLAA_REACH), false);
}

void main() {
    if (thread_index() >= list_length(edges)) return;
    ivec2 pixel = unpack_pixel(list_item(edges, thread_index()).x);
    mat3 b;
    for (int x = 0; x < 3; x++) {
        for (int y = 0; y < 3; y++) b[x][y] = brightness_at(pixel + ivec2(x - 1, y - 1));
    }
    const vec3 BEND = vec3(1.0, -2.0, 1.0), SPREAD = vec3(1.0, 2.0, 1.0);
    bool horizontal = dot(abs(BEND * b), SPREAD) >= dot(abs(b * BEND), SPREAD);
    ivec2 across = horizontal ? ivec2(0, 1) : ivec2(1, 0);
    float here = b[1][1], before = horizontal ? b[1][0] : b[0][1], after = horizontal ? b[1][2] : b[2][1];
    bool use_before = abs(before - here) > abs(after - here);
    across = use_before ? -across : across;
    float there = use_before ? before : after;

    StepEnd one = walk(pixel, across.yx, across, here, there), other = walk(pixel, -across.yx, across, here, there);
    bool intrudes = one.distance < other.distance ? one.intrudes : other.intrudes;
    float share = 0.5 - (min(one.distance, other.distance) - 0.5) / (one.distance + other.distance - 1.0);
    // A step one pixel long is a diagonal, whose pixels are a quarter covered.
    share = one.distance + other.distance == 2.0 && (one.intrudes || other.intrudes) ? 0.25 : intrudes ? share : 0.0;
    // No neighbour would gain what a speck or a hairline lost, and foliage would thin out.
    bool is_thin = (before - here) * (after - here) > 0.25 * square(there - here);
    bool is_speck = one.intrudes && other.intrudes && (is_thin || one.distance + other.distance <= 4.0);
    if (share > 0.0 && !is_speck) {
        vec4 mixed = mix(decode_pixel(color_at(pixel)), decode_pixel(color_at(pixel + across)), share);
        store_pixel(target, index_in(target_rect, pixel), encode_pixel(mixed));
    }
}
