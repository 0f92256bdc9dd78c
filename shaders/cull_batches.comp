// Keeps the batches of one layer that reach the region.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/cull.glsl"

layout(push_constant) uniform Layer { uint first_batch; uint batch_count; };

// A bit for each slot, set at the first of every hidden instance.
READS(hidden);
WRITES(uint, batches);

void main() {
    if (thread_index() >= batch_count) return;
    uint address = first_batch + thread_index();
    Batch batch = load_Batch(address);
    Instance instance = load_Instance(batch.instance);
    if (option(OPTION_HIDING) && (texelFetch(hidden, int(instance.first_slot / 32)).x >> instance.first_slot % 32 & 1) != 0) return;
    Box box = load_Box(batch.bounds);
    if (reaches_region(place_box(world_from_object(instance), box.center, box.extent), instance.features)) {
        append(LIST_BATCHES, batches, address);
    }
}
