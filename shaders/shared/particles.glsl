// One particle system's pool: a ring of blocks, of which a stretch is live.

#include "projection.glsl"

layout(binding = 0, std430) uniform particles_block { ParticleFrame particles; };

// A position, then one if a wall has absorbed the particle.
READS(particle_positions);
// A velocity, then the step of the particle's birth.
READS(particle_velocities);
READS(particle_boxes);
READS(particle_blocks);

// Anything smaller might miss every pixel's centre, so it takes the pixel that it lies in.
const float MIN_DROPLET_PIXELS = 0.71;
// Bounds the work of one thread.
const float MAX_DROPLET_PIXELS = 48.0;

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
    return decode_ParticleBlock(uvec4[](texelFetch(particle_boxes, at), texelFetch(particle_boxes, at + 1)));
}

// How many of a block's particles can go on from their stored state. None can if the pool holds
// another generation there, or a later step.
uint stored_in(uint block, ParticleBlock box) {
    uint count = box.end - first_serial_of(block);
    return count <= PARTICLE_BLOCK_SIZE && particles.step - box.step < particles.moment_count ? count : 0;
}

// The most that one step moves a particle along any axis.
float longest_stride() { return 1.001 * particles.max_speed * particles.step_seconds; }

// The share of the emitter's thrust and pressure that reaches a position.
float nearness(vec3 position) {
    precise vec3 scaled = position * (1.0 / particles.reach);
    precise float share = 1.0 / (1.0 + dot(scaled, scaled));
    return share;
}

mat4x3 world_from_system() {
    vec4 rows[3] = particles.world_from_system;
    return transpose(mat3x4(rows[0], rows[1], rows[2]));
}

// A particle as the camera sees it. The centre and radius are in pixels.
struct Droplet {
    vec2 center;
    float radius;
    float distance;
};

Droplet droplet_at(vec3 position) {
    vec3 world = to_world(world_from_system(), position);
    vec4 clip = to_clip(world);
    precise float scale = 1.0 / clip.w;
    precise vec2 center = clip.xy * scale + frame.center;
    precise float radius = particles.world_radius * frame.focal * scale;
    precise float distance = world.x * frame.forward.x + world.y * frame.forward.y + world.z * frame.forward.z;
    return Droplet(center, clamp(radius, MIN_DROPLET_PIXELS, MAX_DROPLET_PIXELS), distance);
}
