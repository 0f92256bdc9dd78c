// Draws points as cells_touched, and queues lines to be drawn as large triangles.

#include "graph/dispatch.glsl"
#include "primitives/meshlets/raster_output.glsl"

READS_LIST(PrimitiveId, meshlets);
APPENDS(PrimitiveId, large_primitives);

void draw_point(vec4 clip, uint id) {
    if (!can_snap(clip)) return;
    Snapped point = snap(clip);
    ivec2 corner = first_pixel_from(point.position - int(view.point_size) * HALF_PIXEL);
    ivec4 rect = intersect(ivec4(corner, corner + int(view.point_size)), scissor);
    begin_primitive(id);
    for (int y = rect.y; y < rect.w; y++) {
        for (int x = rect.x; x < rect.z; x++) write_sample(ivec2(x, y), point.depth, id);
    }
}

void main() {
    if (group_index() >= list_length(meshlets)) return;
    uint last = list_item(meshlets, group_index()).x;
    PlacedMeshlet placed = meshlet_of(last);
    for (uint back = gl_LocalInvocationID.x; back <= place_in_meshlet(last); back += GROUP_SIZE) {
        uint id = last - back;
        if (uses(placed.instance.features, FEATURE_POINTS)) {
            draw_point(load_primitive(placed, id).clip[0], id);
        } else if (!writes_ids) {
            append(large_primitives, id);
        }
    }
}
