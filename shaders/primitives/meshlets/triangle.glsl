// Set-up that small and large triangles share.

#include "scene/features.glsl"
#include "view/projection.glsl"
#include "primitives/meshlets/scissor.glsl"

// Twice the area, negative for a front face. Its sign is exact: where floats are too coarse to
// tell, the result is small enough for wrapping integers.
float signed_area(ivec2 a, ivec2 b, ivec2 c) {
    ivec2 u = b - a, v = c - a;
    precise float estimate = float(u.x) * float(v.y) - float(u.y) * float(v.x);
    return abs(estimate) < float(1 << 30) ? float(u.x * v.y - u.y * v.x) : estimate;
}

bool is_drawn(float area, uint features) {
    return area < 0.0 || area > 0.0 && uses(features, FEATURE_DOUBLE_SIDED);
}

// The pixels whose centres lie in the triangle's box.
ivec4 pixel_bounds(ivec2 a, ivec2 b, ivec2 c) {
    return first_pixel_from(ivec4(min(a, min(b, c)), max(a, max(b, c))));
}

// Whether one thread could fill a box. The side keeps edge functions within 32 bits.
bool is_small(ivec4 bounds) {
    ivec2 sides = bounds.zw - bounds.xy;
    return max(sides.x, sides.y) <= 64 && sides.x * sides.y <= 128;
}

struct DepthPlane {
    ivec2 anchor;
    float anchor_depth;
    vec2 slope;
    // Rounding could lift a sliver past its corners, where culling does not expect it.
    float nearest;
};

DepthPlane depth_plane(Snapped a, Snapped b, Snapped c, float area) {
    vec2 u = vec2(b.position - a.position), v = vec2(c.position - a.position);
    precise vec2 rise = vec2(b.depth, c.depth) - a.depth;
    precise vec2 slope = vec2(rise.x * v.y - rise.y * u.y, rise.y * u.x - rise.x * v.x) * (1.0 / area);
    return DepthPlane(a.position, a.depth, slope, max(a.depth, max(b.depth, c.depth)));
}

// Never stepped from pixel to pixel, which would make it depend on where a region starts.
float depth_at(DepthPlane plane, ivec2 pixel) {
    vec2 offset = vec2(center_of(pixel) - plane.anchor);
    precise float depth = plane.anchor_depth + (plane.slope.x * offset.x + plane.slope.y * offset.y);
    return min(depth, plane.nearest);
}
