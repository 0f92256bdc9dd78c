// Fits the boxes of the blocks that have just been stepped.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/lists.glsl"
#include "shared/particle_blocks.glsl"

layout(binding = 0, rgba32ui) writeonly uniform uimageBuffer new_boxes;

void main() {
    if (thread_index() >= list_length(LIST_PARTICLE_BLOCKS)) return;
    uint block = texelFetch(particle_blocks, int(thread_index())).x;
    uint first_slot = slot_of(block, 0), count = born_in(block);
    vec3 low = vec3(3e38), high = -low;
    for (uint lane = block == 0 ? particles.dead % PARTICLE_BLOCK_SIZE : 0; lane < count; lane++) {
        vec3 position = uintBitsToFloat(texelFetch(particle_positions, int(first_slot + lane)).xyz);
        low = min(low, position);
        high = max(high, position);
    }
    int at = int(place_of(block) * ParticleBlock_TEXELS);
    imageStore(new_boxes, at, uvec4(floatBitsToUint(0.5 * (high + low)), particles.step));
    imageStore(new_boxes, at + 1, uvec4(floatBitsToUint(0.5 * (high - low)), first_serial_of(block) + count));
}
