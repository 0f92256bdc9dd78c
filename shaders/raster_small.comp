// Draws a cluster's small triangles, a thread each, and queues the rest.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/sample.glsl"
#include "shared/triangle.glsl"

READS(clusters);
WRITES(uint, large_primitives);

// Limits on a small triangle's box. The side keeps edge functions within 32 bits.
const int SMALL_SIDE = 64;
const int SMALL_AREA = 128;

// Non-negative to the inside of a clockwise edge. A pixel centre exactly on the edge belongs to
// the triangle only if that is a top or a left edge.
int edge_function(ivec2 from, ivec2 to, ivec2 point) {
    ivec2 edge = to - from, offset = point - from;
    bool top_or_left = edge.y < 0 || edge.y == 0 && edge.x > 0;
    return edge.x * offset.y - edge.y * offset.x - int(!top_or_left);
}

void fill(ivec2 a, ivec2 b, ivec2 c, ivec4 rect, DepthPlane plane, uint id) {
    ivec2 start = center_of(rect.xy);
    ivec3 row = ivec3(edge_function(a, b, start), edge_function(b, c, start), edge_function(c, a, start));
    ivec3 step_x = ivec3(a.y - b.y, b.y - c.y, c.y - a.y) * SUBPIXELS;
    ivec3 step_y = ivec3(b.x - a.x, c.x - b.x, a.x - c.x) * SUBPIXELS;
    ivec3 edges = row;
    // One flat loop, so that threads with wide boxes and with tall ones do not wait on each other.
    ivec2 pixel = rect.xy;
    do {
        if ((edges.x | edges.y | edges.z) >= 0) write_sample(pixel, depth_at(plane, pixel), id);
        bool row_ends = pixel.x + 1 == rect.z;
        pixel = mix(pixel + ivec2(1, 0), ivec2(rect.x, pixel.y + 1), bvec2(row_ends));
        row = mix(row, row + step_y, bvec3(row_ends));
        edges = mix(edges + step_x, row, bvec3(row_ends));
    } while (pixel.y < rect.w);
}

void draw(PlacedCluster placed, uint index, uint id) {
    mat3x4 clip = load_primitive(placed, index).clip;
    Snapped a = snap(clip[0]), b = snap(clip[1]), c = snap(clip[2]);
    bool snapped = can_snap(clip[0]) && can_snap(clip[1]) && can_snap(clip[2]);
    float area = signed_area(a.position, b.position, c.position);
    ivec4 bounds = pixel_bounds(a.position, b.position, c.position);
    ivec4 rect = intersect(bounds, target_rect());
    if (snapped && (is_empty(rect) || !is_drawn(area, placed.instance.features))) return;

    ivec2 sides = bounds.zw - bounds.xy;
    if (snapped && max(sides.x, sides.y) <= SMALL_SIDE && sides.x * sides.y <= SMALL_AREA) {
        bvec2 swap = bvec2(area < 0.0);
        fill(a.position, mix(b.position, c.position, swap), mix(c.position, b.position, swap), rect, depth_plane(a, b, c, area), id);
    } else if (!option(OPTION_SECOND_ROUND)) {
        append(LIST_LARGE_PRIMITIVES, large_primitives, id);
    }
}

void main() {
    // A software device would load the cluster again for each set of lanes.
    const uint threads = option(OPTION_SOFTWARE) ? SOFTWARE_LANES : GROUP_SIZE;
    uint item = thread_index() / threads;
    if (item >= list_length(LIST_CLUSTERS)) return;
    uint slot = texelFetch(clusters, int(item)).x;
    PlacedCluster placed = load_slot(slot);
    for (uint index = thread_index() % threads; index < placed.cluster.primitive_count; index += threads) {
        draw(placed, index, slot << CLUSTER_SHIFT | index);
    }
}
