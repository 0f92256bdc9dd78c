// Feeds a cluster to the hardware rasteriser, already snapped as the compute one snaps it.

#include "shared/frame.glsl"
#include "shared/primitive.glsl"

READS(hardware_clusters);

layout(location = 0) flat out uvec2 id_and_features;
invariant gl_Position;

void main() {
    uint slot = texelFetch(hardware_clusters, gl_InstanceIndex).x;
    PlacedCluster placed = load_slot(slot);
    uint index = uint(gl_VertexIndex) / 3;
    id_and_features = uvec2(slot << CLUSTER_SHIFT | index, placed.instance.features);
    if (index >= placed.cluster.primitive_count) {
        gl_Position = vec4(0.0, 0.0, 0.0, 1.0);
        return;
    }
    uint corner = corners_of(placed, index)[gl_VertexIndex % 3];
    vec4 clip = to_clip(to_world(placed.world_from_object, heap_vec4(placed.cluster.vertices + corner).xyz));
    precise vec2 pixels = can_snap(clip) ? vec2(snap(clip).position) / float(SUBPIXELS) * clip.w : clip.xy + frame.center * clip.w;
    precise vec2 xy = pixels * (2.0 / vec2(frame.size)) - clip.w;
    gl_Position = vec4(xy, clip.zw);
}
