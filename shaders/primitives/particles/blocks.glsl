// One particle system's pool: a ring of blocks, of which a stretch is live.

#include "primitives/particles/particles.glsl"

READS(ParticleBlock, boxes);

// Blocks are numbered from the oldest that is live.
uint first_serial_of(uint block) { return (particles.dead & ~(PARTICLE_BLOCK_SIZE - 1)) + block * PARTICLE_BLOCK_SIZE; }

uint place_of(uint block) {
    uint place = particles.first_block + block;
    return place < particles.pool_blocks ? place : place - particles.pool_blocks;
}

uint slot_of(uint block, uint lane) { return place_of(block) * PARTICLE_BLOCK_SIZE + lane; }
bool is_live(uint serial) { return serial - particles.dead < particles.born - particles.dead; }
uint born_in(uint block) { return min(particles.born - first_serial_of(block), PARTICLE_BLOCK_SIZE); }

ParticleBlock box_of(uint block) {
    int at = int(place_of(block) * ParticleBlock_TEXELS);
    return decode_ParticleBlock(uvec4[](texelFetch(boxes, at), texelFetch(boxes, at + 1)));
}

// How many of a block's particles can go on from their stored state. None can if the pool holds
// another generation there, or a later step.
uint stored_in(uint block, ParticleBlock box) {
    uint count = box.end - first_serial_of(block);
    return count <= PARTICLE_BLOCK_SIZE && particles.step - box.step < particles.moment_count ? count : 0;
}

// The most that one step moves a particle along any axis.
float longest_stride() { return 1.001 * particles.max_speed * particles.step_seconds; }
