// Fits the boxes of the blocks that have just been stepped.

#include "graph/dispatch.glsl"
#include "graph/lists.glsl"
#include "primitives/particles/blocks.glsl"

READS_LIST(uint, blocks);
STORES(ParticleBlock, new_boxes);

void main() {
    if (thread_index() >= list_length(blocks)) return;
    uint block = list_item(blocks, thread_index()).x;
    uint first_slot = slot_of(block, 0), count = born_in(block);
    vec3 low = vec3(3e38), high = -low;
    for (uint index = block == 0 ? particles.dead % PARTICLE_BLOCK_SIZE : 0; index < count; index++) {
        vec3 position = uintBitsToFloat(texelFetch(positions, int(first_slot + index)).xyz);
        low = min(low, position);
        high = max(high, position);
    }
    int at = int(place_of(block) * ParticleBlock_TEXELS);
    imageStore(new_boxes, at, uvec4(floatBitsToUint(0.5 * (high + low)), particles.step));
    imageStore(new_boxes, at + 1, uvec4(floatBitsToUint(0.5 * (high - low)), first_serial_of(block) + count));
}
