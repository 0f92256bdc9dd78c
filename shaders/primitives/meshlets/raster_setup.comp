// Clips each queued triangle or line, and cuts it into bands of rows.

#include "graph/dispatch.glsl"
#include "graph/lists.glsl"
#include "scene/primitive.glsl"
#include "primitives/meshlets/triangle.glsl"

READS_LIST(PrimitiveId, large_primitives);
APPENDS(TriangleBand, bands);

// Only the near plane and the guard band clip. A region just limits which pixels are visited.
const int PLANE_COUNT = 5;
const int MAX_CORNERS = 3 + PLANE_COUNT;

float inside(int plane, vec4 clip) {
    float side = (plane < 3 ? clip.x : clip.y) * ((plane & 1) == 0 ? 1.0 : -1.0);
    precise float distance = plane == 0 ? greatest_depth() * clip.w - clip.z : GUARD_BAND * clip.w - side;
    return distance;
}

// From the end that is nearer the plane: the other may be so far off that its rounding would swamp
// the result. The triangles on both sides of an edge choose alike, and get the same point.
vec4 crossing(int plane, vec4 inner, vec4 outer) {
    vec2 distances = vec2(inside(plane, inner), inside(plane, outer));
    bool from_outer = -distances.y < distances.x;
    distances = mix(distances, distances.yx, bvec2(from_outer));
    vec4 start = mix(inner, outer, bvec4(from_outer)), end = mix(outer, inner, bvec4(from_outer));
    precise float t = distances.x / (distances.x - distances.y);
    precise vec4 point = start + (end - start) * t;
    // Rounding must not leave it before the near plane, or behind the eye.
    if (is_perspective()) point.w = plane == 0 ? point.z : max(point.w, point.z);
    return point;
}

// Rounding can leave a clipped corner outside the guard band.
Snapped snap_clipped(vec4 clip) {
    return snap(vec4(clamp(clip.xy, -GUARD_BAND * clip.w, GUARD_BAND * clip.w), clip.zw));
}

void order_by_row(inout ivec2 a, inout ivec2 b) {
    bvec2 swap = bvec2(b.y < a.y);
    ivec2 upper = mix(a, b, swap);
    b = mix(b, a, swap);
    a = upper;
}

void queue_bands(Snapped a, Snapped b, Snapped c, bool double_sided, uint id) {
    float area = signed_area(a.position, b.position, c.position);
    ivec4 bounds = pixel_bounds(a.position, b.position, c.position), rect = intersect(bounds, scissor);
    if (is_empty(rect) || area == 0.0 || area > 0.0 && !double_sided) return;

    DepthPlane plane = depth_plane(a, b, c, area);
    // Depths are most precise when they grow from the one nearest zero. A small triangle keeps the
    // depths that one thread would give it.
    if (!is_small(bounds) && abs(b.depth) < abs(plane.anchor_depth)) plane = DepthPlane(b.position, b.depth, plane.slope, plane.nearest);
    if (!is_small(bounds) && abs(c.depth) < abs(plane.anchor_depth)) plane = DepthPlane(c.position, c.depth, plane.slope, plane.nearest);
    TriangleBand band = TriangleBand(a.position, b.position, c.position, id, rect.y, plane.anchor, plane.slope, plane.anchor_depth, plane.nearest, uint[2](0, 0));
    order_by_row(band.top, band.middle);
    order_by_row(band.middle, band.bottom);
    order_by_row(band.top, band.middle);

    uint count = (uint(rect.w - rect.y) + BAND_ROWS - 1) / BAND_ROWS;
    reserve(bands, count, first);
    for (uint i = 0; i < count && fits(bands, first + i); i++) {
        put(bands, first + i, band);
        band.first_row += int(BAND_ROWS);
    }
}

// Sutherland and Hodgman, 1974.
int clip_polygon(inout vec4 corners[MAX_CORNERS]) {
    int count = 3;
    for (int plane = 0; plane < PLANE_COUNT && count > 0; plane++) {
        vec4 source[MAX_CORNERS] = corners;
        vec4 from = source[count - 1];
        int kept = 0;
        for (int i = 0; i < count; i++) {
            vec4 to = source[i];
            bool from_inside = inside(plane, from) >= 0.0, to_inside = inside(plane, to) >= 0.0;
            if (from_inside != to_inside && kept < MAX_CORNERS) {
                corners[kept++] = crossing(plane, from_inside ? from : to, from_inside ? to : from);
            }
            if (to_inside && kept < MAX_CORNERS) corners[kept++] = to;
            from = to;
        }
        count = kept;
    }
    return count;
}

// Widens a line along the minor axis, so that it covers the same number of pixels at every step.
int widen_line(vec4 start, vec4 end, out Snapped corners[MAX_CORNERS]) {
    for (int plane = 0; plane < PLANE_COUNT; plane++) {
        bool start_inside = inside(plane, start) >= 0.0, end_inside = inside(plane, end) >= 0.0;
        if (!start_inside && !end_inside) return 0;
        if (!start_inside) start = crossing(plane, end, start);
        if (!end_inside) end = crossing(plane, start, end);
    }
    Snapped a = snap_clipped(start), b = snap_clipped(end);
    ivec2 run = abs(b.position - a.position);
    ivec2 side = (run.x >= run.y ? ivec2(0, 1) : ivec2(1, 0)) * int(view.line_width) * HALF_PIXEL;
    corners[0] = Snapped(a.position - side, a.depth);
    corners[1] = Snapped(a.position + side, a.depth);
    corners[2] = Snapped(b.position + side, b.depth);
    corners[3] = Snapped(b.position - side, b.depth);
    return 4;
}

void main() {
    if (thread_index() >= list_length(large_primitives)) return;
    uint id = list_item(large_primitives, thread_index()).x;
    PlacedMeshlet placed = meshlet_of(id);
    Primitive primitive = load_primitive(placed, id);
    mat3x4 clip = primitive.clip;
    uint features = placed.instance.features;

    Snapped corners[MAX_CORNERS];
    int count = 3;
    if (uses(features, FEATURE_LINES)) {
        count = widen_line(clip[0], clip[1], corners);
    } else {
        vec4 polygon[MAX_CORNERS];
        for (int i = 0; i < MAX_CORNERS; i++) polygon[i] = clip[min(i, 2)];
        if (needs_clipping(clip)) count = is_edge_on(placed, primitive.world) ? 0 : clip_polygon(polygon);
        for (int i = 0; i < MAX_CORNERS; i++) corners[i] = snap_clipped(polygon[i]);
    }
    for (int i = 2; i < count; i++) {
        queue_bands(corners[0], corners[i - 1], corners[i], uses(features, FEATURE_DOUBLE_SIDED | FEATURE_LINES), id);
    }
}
