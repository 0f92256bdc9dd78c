// Hands each cluster that reaches the region to its rasteriser.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/cull.glsl"

READS(batches);
WRITES(uint, clusters);
WRITES(uint, hardware_clusters);
WRITES(uint, stroke_clusters);

// Above this radius in pixels, a cluster's triangles are large enough for hardware to win.
const float HARDWARE_RADIUS = 48.0;

// Depends on the whole frame alone, so every region chooses alike.
bool suits_hardware(PlacedBox box, float distance) {
    float radius = length(vec3(length(box.half_axes[0]), length(box.half_axes[1]), length(box.half_axes[2])));
    // Hardware clips at the frame's border, which moves an edge slightly. Both sides of such an
    // edge must go the same way, or a crack opens.
    bool is_clipped = clearance(box, vec4(1.0, 1.0, frame.size - 1)).x <= 0.0;
    return is_clipped || radius > HARDWARE_RADIUS * units_per_pixel(distance);
}

void main() {
    uint item = thread_index() / BATCH_SIZE, place = thread_index() % BATCH_SIZE;
    if (item >= list_length(LIST_BATCHES)) return;
    Batch batch = load_Batch(texelFetch(batches, int(item)).x);
    if (place >= batch.slot_count) return;
    uint slot = batch.first_slot + place;
    Instance instance = load_Instance(batch.instance);
    Cluster cluster = cluster_in_slot(instance, slot);
    PlacedBox box = place_box(world_from_object(instance), cluster.center, cluster.extent);
    if (!reaches_region(box, instance.features)) return;

    vec4 clip = to_clip(box.center);
    if (uses(instance.features, FEATURE_POINTS | FEATURE_LINES)) {
        append(LIST_STROKE_CLUSTERS, stroke_clusters, slot);
    } else if (option(OPTION_ALL_HARDWARE) || option(OPTION_SOME_HARDWARE) && suits_hardware(box, clip.w)) {
        append(LIST_HARDWARE_CLUSTERS, hardware_clusters, slot);
    } else {
        append(LIST_CLUSTERS, clusters, slot);
    }
    uint cell = work_cell(clip.xy / max(clip.w, 1e-20) + frame.center);
    atomicAdd(work[cell].clusters, 1);
    atomicAdd(work[cell].triangles, cluster.primitive_count);
}
