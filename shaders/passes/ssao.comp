// Screen-space ambient occlusion (SSAO) from depth alone.

#include "view/projection.glsl"
#include "passes/tile_list.glsl"

PUSH(float, radius_in_pixels);
PUSH(uint, sample_count);
READS(VisibilityTexel, visibility);
// A pixel's distance, with the share of light that reaches it in place of the lowest byte.
WRITES(uint, ssao);

const float GOLDEN_ANGLE = 2.39996323;
// Keeps a faceted or slightly curved surface from shadowing itself.
const float MIN_ELEVATION = 0.12;
const float STRENGTH = 2.2;

// Zero where the neighbour is empty. The halo ends only where the frame does.
vec3 offset_to(ivec2 neighbour, vec3 position) {
    neighbour = nearest_in(view.drawn, neighbour);
    uint depth = texelFetch(visibility, index_in(view.drawn, neighbour)).y;
    return depth == 0 ? vec3(0.0) : sample_position(neighbour, depth) - position;
}

// Follows the nearer neighbour, which is the one more likely to lie on the same surface.
vec3 slope_along(ivec2 axis, ivec2 pixel, vec3 position) {
    vec3 ahead = offset_to(pixel + axis, position), behind = -offset_to(pixel - axis, position);
    bool use_behind = ahead == vec3(0.0) || behind != vec3(0.0) && abs(behind.z) < abs(ahead.z);
    return unit(use_behind ? behind : ahead);
}

void main() {
    ivec2 pixel;
    if (!listed_pixel(view.ssao_rect, pixel)) return;
    uint depth = texelFetch(visibility, index_in(view.drawn, pixel)).y;
    if (depth == 0) return;
    vec3 position = sample_position(pixel, depth);
    vec3 normal = unit(cross(slope_along(ivec2(0, 1), pixel, position), slope_along(ivec2(1, 0), pixel, position)));
    float reach2 = square(3.0 * radius_in_pixels * units_per_pixel(position.z));

    // A spiral, turned and stretched by a 4x4 pattern that the blur averages away.
    float pattern = float((pixel.x & 3) * 4 + (pixel.y & 3) + int(view.sample_index) * 3);
    float angle = pattern * GOLDEN_ANGLE, start = fract(pattern * (7.0 / 16.0) + 1.0 / 32.0);
    vec2 direction = vec2(cos(angle), sin(angle));
    const mat2 TURN = mat2(cos(GOLDEN_ANGLE), sin(GOLDEN_ANGLE), -sin(GOLDEN_ANGLE), cos(GOLDEN_ANGLE));
    float count = float(sample_count), blocked = 0.0;
    for (float i = start; i < count; i += 1.0) {
        float radius = mix(1.0, radius_in_pixels, i / count);
        vec3 offset = offset_to(pixel + ivec2(roundEven(direction * radius)), position);
        blocked += saturate(dot(normal, unit(offset)) - MIN_ELEVATION) * saturate(1.0 - dot(offset, offset) / reach2);
        direction = TURN * direction;
    }
    uint open = uint(saturate(1.0 - STRENGTH * blocked / count) * 255.0 + 0.5);
    ssao[index_in(view.ssao_rect, pixel)] = floatBitsToUint(position.z) & ~0xffu | open;
}
