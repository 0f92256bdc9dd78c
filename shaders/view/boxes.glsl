// Tests boxes against rectangles of the view, for culling.

#include "view/projection.glsl"

struct PlacedBox {
    vec3 center;
    mat3 half_axes;
    // Covers the rounding of the transform, which differs between a box and its vertices.
    float slack;
};

PlacedBox place_box(mat4x3 m, vec3 center, vec3 extent) {
    vec3 reach = mat3(abs(m[0]), abs(m[1]), abs(m[2])) * (abs(center) + extent) + abs(m[3]);
    return PlacedBox(to_world(m, center), mat3(m[0] * extent.x, m[1] * extent.y, m[2] * extent.z), 2e-6 * largest(reach));
}

float radius_of(PlacedBox box) {
    mat3 axes = box.half_axes;
    return sqrt(dot(axes[0], axes[0]) + dot(axes[1], axes[1]) + dot(axes[2], axes[2]));
}

// The least and greatest value over the box of a linear function of clip space.
vec2 range_over(PlacedBox box, vec4 clip_plane) {
    vec4 plane = clip_plane * view.clip_from_world;
    float reach = dot(abs(plane.xyz * box.half_axes) + abs(plane.xyz) * box.slack, vec3(1.0));
    return dot(plane, vec4(box.center, 1.0)) + vec2(-reach, reach);
}

// The least, over the near plane and the rectangle's sides, of the box's range inside each.
// The box is wholly inside if x is positive, and wholly outside if y is negative.
vec2 distances_inside(PlacedBox box, vec4 rect) {
    vec4 edges = rect - view.center.xyxy;
    vec2 across = min(range_over(box, vec4(1, 0, 0, -edges.x)), range_over(box, vec4(-1, 0, 0, edges.z)));
    vec2 down = min(range_over(box, vec4(0, 1, 0, -edges.y)), range_over(box, vec4(0, -1, 0, edges.w)));
    return min(min(across, down), range_over(box, vec4(0, 0, -1, greatest_depth())));
}

// Pixel centres lie half a pixel inside the rectangle, which leaves room for snapping.
bool reaches_region(PlacedBox box, float margin) {
    return distances_inside(box, vec4(view.drawn) + vec4(-margin, -margin, margin, margin)).y >= 0.0;
}

// The most that anything in a box can cover.
struct Footprint {
    // False if it crosses the near plane or the guard band. The rest then means nothing.
    bool is_bounded;
    ivec4 pixels;
    uint nearest_depth;
    // The least and greatest w.
    vec2 distances;
};

Footprint footprint_of(PlacedBox box, mat4 clip_from_world, float margin) {
    const float SNAPPING = 1.0 / 16.0, ROUNDING = 1e-5;
    mat3x4 linear = mat3x4(clip_from_world), axes = linear * box.half_axes;
    vec4 center = clip_from_world * vec4(box.center, 1.0);
    vec4 slack = (abs(linear[0]) + abs(linear[1]) + abs(linear[2])) * box.slack;
    vec4 reach = abs(axes[0]) + abs(axes[1]) + abs(axes[2]) + slack;
    vec2 distances = center.w + vec2(-reach.w, reach.w);

    // How far the box spreads from the ray through its centre, seen from its nearest point.
    vec2 middle = center.xy / center.w, spread = slack.xy + abs(middle) * slack.w;
    for (int i = 0; i < 3; i++) spread += abs(axes[i].xy - middle * axes[i].w);
    vec2 half_size = spread / distances.x + (margin + SNAPPING);
    bool is_bounded = center.z + reach.z < greatest_depth() * distances.x && all(lessThan(abs(middle) + half_size, vec2(GUARD_BAND)));
    vec4 sides = mix(vec4(0.0), (middle + view.center).xyxy + vec4(-half_size, half_size), bvec4(is_bounded));
    float nearest_depth = (center.z + reach.z + ROUNDING * (abs(center.z) + reach.z)) / distances.x;
    return Footprint(is_bounded, ivec4(floor(sides + 0.5)), depth_key(nearest_depth), distances);
}
