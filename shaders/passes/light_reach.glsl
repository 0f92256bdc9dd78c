// Whether a light can reach a block of pixels.

#include "scene/heap.glsl"
#include "view/projection.glsl"

// The frame's cells of light tiles that the region touches, and a light tile's side in pixels.
PUSH(ivec4, cell_rect);
PUSH(uint, light_tile_side);

// The part of the view behind a rectangle, between two distances.
struct Frustum {
    // The rectangle's sides at a distance of one.
    vec4 sides;
    vec4 side_scales;
    vec3 low;
    vec3 high;
};

Frustum frustum_behind(ivec4 rect, float nearest, float farthest) {
    vec4 sides = (vec4(rect) - view.center.xyxy) / view.focal;
    vec4 near = sides * (is_perspective() ? nearest : 1.0), far = sides * (is_perspective() ? farthest : 1.0);
    vec4 scales = is_perspective() ? inversesqrt(1.0 + sides * sides) : vec4(1.0);
    return Frustum(sides, scales, vec3(min(near.xy, far.xy), nearest), vec3(max(near.zw, far.zw), farthest));
}

// Errs towards yes by more than rounding can matter, and by less if `is_strict`. Filling a bin
// is strict, since it must never find more lights than counting made room for.
bool reaches(uint light_index, Frustum frustum, bool is_strict) {
    Light light = load_Light(scene.lights + light_index * Light_TEXELS);
    vec3 center = view_from_world(light.position + view.light_origin);
    float slack = 1e-3 * light.range + 1e-5 * largest(abs(light.position) + abs(view.light_origin));
    float radius = light.range + slack * (is_strict ? 1.0 : 2.0);
    vec4 beyond = (frustum.sides * (is_perspective() ? center.z : 1.0) - center.xyxy) * vec4(1, 1, -1, -1) * frustum.side_scales;
    vec3 gap = center - clamp(center, frustum.low, frustum.high);
    return all(lessThanEqual(beyond, vec4(radius))) && dot(gap, gap) <= radius * radius;
}

// Each cell has one bit for each light.
uint words_per_cell() { return (scene.light_count + 31) / 32; }
