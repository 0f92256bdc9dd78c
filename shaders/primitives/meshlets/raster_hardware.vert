// Feeds a meshlet to the hardware rasteriser, already snapped as the compute one snaps it.

#include "graph/lists.glsl"
#include "scene/primitive.glsl"

// Each is an instance, which has three vertices for each primitive of each view.
READS_LIST(PrimitiveId, meshlets);

layout(location = 0) flat out uvec2 id_and_features;
layout(location = 1) flat out float nearest_depth;
// An orthographic depth has no bounds, so it cannot travel as z.
layout(location = 2) out float orthographic_depth;
layout(location = 3) flat out uint view_of_primitive;
invariant gl_Position;

void main() {
    view_of_primitive = batch_index = uint(gl_VertexIndex) / (3 * MESHLET_SIZE);
    gl_Position = vec4(0.0, 0.0, 0.0, 1.0);
    if (gl_InstanceIndex >= list_length(meshlets)) return;
    uint last = list_item(meshlets, gl_InstanceIndex).x, back = uint(gl_VertexIndex) / 3 % MESHLET_SIZE;
    if (back > place_in_meshlet(last)) return;
    PlacedMeshlet placed = meshlet_of(last);
    Primitive primitive = load_primitive(placed, last - back);
    mat3x4 corners = primitive.clip;
    if (needs_clipping(corners) && is_edge_on(placed, primitive.world)) return;
    id_and_features = uvec2(last - back, placed.instance.features);
    nearest_depth = LEAST_ORTHOGRAPHIC_DEPTH;
    for (int i = 0; i < 3; i++) nearest_depth = max(nearest_depth, is_before_near_plane(corners[i]) ? greatest_depth() : snap(corners[i]).depth);

    vec4 clip = corners[gl_VertexIndex % 3];
    precise vec2 pixels = can_snap(clip) ? vec2(snap(clip).position) / float(SUBPIXELS) * clip.w : clip.xy + view.center * clip.w;
    precise vec2 xy = pixels * (2.0 / vec2(view.size)) - clip.w;
    orthographic_depth = clip.z;
    gl_Position = vec4(xy, is_perspective() ? clip.z : 0.5, clip.w);
}
