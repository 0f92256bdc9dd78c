// Boxes against rectangles of the frame.

#include "lists.glsl"
#include "primitive.glsl"

struct PlacedBox {
    vec3 center;
    mat3 half_axes;
    // Covers the rounding of the transform, which differs between a box and its vertices.
    float slack;
};

PlacedBox place_box(mat4x3 m, vec4 center, vec4 extent) {
    vec3 reach = mat3(abs(m[0]), abs(m[1]), abs(m[2])) * (abs(center.xyz) + extent.xyz) + abs(m[3]);
    return PlacedBox(to_world(m, center.xyz), mat3(m[0] * extent.x, m[1] * extent.y, m[2] * extent.z), 2e-6 * largest(reach));
}

// The least and greatest value over the box of a linear function of clip space.
vec2 range_over(PlacedBox box, vec4 clip_plane) {
    vec4 plane = clip_plane * frame.clip_from_world;
    float reach = dot(abs(plane.xyz * box.half_axes) + abs(plane.xyz) * box.slack, vec3(1.0));
    return dot(plane, vec4(box.center, 1.0)) + vec2(-reach, reach);
}

// The least, over the near plane and the rectangle's sides, of the box's range inside each.
// The box is wholly inside if x is positive, and wholly outside if y is negative.
vec2 clearance(PlacedBox box, vec4 rect) {
    vec4 edges = rect - frame.center.xyxy;
    vec2 across = min(range_over(box, vec4(1, 0, 0, -edges.x)), range_over(box, vec4(-1, 0, 0, edges.z)));
    vec2 down = min(range_over(box, vec4(0, 1, 0, -edges.y)), range_over(box, vec4(0, -1, 0, edges.w)));
    return min(min(across, down), range_over(box, vec4(0, 0, -1, 1)));
}

// Pixel centres lie half a pixel inside the rectangle, which leaves room for snapping.
bool reaches_region(PlacedBox box, uint features) {
    float margin = uses(features, FEATURE_POINTS | FEATURE_LINES) ? float(max(frame.point_size, frame.line_width)) : 0.0;
    return clearance(box, vec4(frame.drawn) + vec4(-margin, -margin, margin, margin)).y >= 0.0;
}
