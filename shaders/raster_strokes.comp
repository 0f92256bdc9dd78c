// Draws points as squares, and queues lines to be drawn as large triangles.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/sample.glsl"

READS(stroke_clusters);
WRITES(uint, large_primitives);

void draw_point(vec4 clip, uint id) {
    if (!can_snap(clip)) return;
    Snapped point = snap(clip);
    ivec2 corner = first_pixel_from(point.position - int(frame.point_size) * HALF_PIXEL);
    ivec4 rect = intersect(ivec4(corner, corner + int(frame.point_size)), target_rect());
    begin_primitive(id);
    for (int y = rect.y; y < rect.w; y++) {
        for (int x = rect.x; x < rect.z; x++) write_sample(ivec2(x, y), point.depth, id);
    }
}

void main() {
    if (group_index() >= list_length(LIST_STROKE_CLUSTERS)) return;
    uint last = texelFetch(stroke_clusters, int(group_index())).x;
    PlacedCluster placed = cluster_of(last);
    for (uint back = gl_LocalInvocationID.x; back <= place_in_cluster(last); back += GROUP_SIZE) {
        uint id = last - back;
        if (uses(placed.instance.features, FEATURE_POINTS)) {
            draw_point(load_primitive(placed, id).clip[0], id);
        } else if (!option(OPTION_SECOND_ROUND)) {
            append(LIST_LARGE_PRIMITIVES, large_primitives, id);
        }
    }
}
