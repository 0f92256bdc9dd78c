// One system's particles, and how the camera sees them.

#include "view/projection.glsl"

UNIFORM(ParticleFrame, particles);

// A position, then one if a wall has absorbed the particle.
READS(uvec4, positions);
// A velocity, then the step of the particle's birth.
READS(uvec4, velocities);

// Anything smaller might miss every pixel's centre, so it takes the pixel that it lies in.
const float MIN_DROPLET_PIXELS = 0.71;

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
    precise vec2 center = clip.xy * scale + view.center;
    precise float radius = particles.world_radius * view.focal * scale;
    precise float distance = world.x * view.forward.x + world.y * view.forward.y + world.z * view.forward.z;
    return Droplet(center, max(radius, MIN_DROPLET_PIXELS), distance);
}
