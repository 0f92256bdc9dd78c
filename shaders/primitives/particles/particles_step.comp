// Brings listed blocks up to the frame's step, from their stored state or from their birth.
//
// Both go through the one loop, whose arithmetic is `precise`, so it makes no difference to the
// result how the steps were shared among frames. `scene/particles/reference.rs` is its twin.

#include "graph/dispatch.glsl"
#include "graph/lists.glsl"
#include "primitives/particles/blocks.glsl"
#include "primitives/particles/column.glsl"

CONSTANT(wall_count);
OPTION(has_turbulence);
READS_LIST(uint, blocks);
STORES(uvec4, new_positions);
STORES(uvec4, new_velocities);

const uint DRAW_PLACE = 0, DRAW_VELOCITY = 1, DRAW_TURBULENCE = 2;
const float COLUMN_STIFFNESS = 400.0;

struct Particle {
    vec3 position;
    vec3 velocity;
    bool is_absorbed;
};

// Four numbers from -1 to 1, by the PCG4D hash of Jarzynski and Olano.
vec4 random(uint serial, uint step, uint draw) {
    uvec4 v = uvec4(serial, step, particles.seed, draw) * 1664525u + 1013904223u;
    v.x += v.y * v.w; v.y += v.z * v.x; v.z += v.x * v.y; v.w += v.y * v.z;
    v ^= v >> 16;
    v.x += v.y * v.w; v.y += v.z * v.x; v.z += v.x * v.y; v.w += v.y * v.z;
    return vec4(ivec4(v) >> 8) * (1.0 / 8388608.0);
}

vec2 on_circle(float half_turns) { return vec2(cos(PI * half_turns), sin(PI * half_turns)); }

// Spread evenly through a cube or a cylinder that reaches one unit from its centre.
vec3 place_in_emitter(uint serial) {
    vec4 r = random(serial, 0, DRAW_PLACE);
    precise vec2 disc = on_circle(r.x) * sqrt(abs(r.z));
    return mix(r.xyz, vec3(disc.x, r.y, disc.y), bvec3(particles.has_round_emitter != 0));
}

Particle newborn(uint serial, vec3 place) {
    vec4 r = random(serial, 0, DRAW_VELOCITY);
    vec4 axes[3] = particles.emitter_axes;
    precise vec2 across = on_circle(r.x) * sqrt(1.0 - r.y * r.y);
    precise vec3 velocity = particles.velocity + vec3(across.x, r.y, across.y) * (particles.scatter * sqrt(abs(r.z)));
    // Births are spread over their step, or they would show as layers.
    precise vec3 position = axes[0].xyz * place.x + axes[1].xyz * place.y + axes[2].xyz * place.z
        + velocity * (abs(r.w) * particles.step_seconds);
    return Particle(position, velocity, false);
}

uint moment_of_birth(uint serial, bool is_needed) {
    uint low = 0, high = is_needed ? particles.moment_count - 1 : 0;
    while (low < high) {
        uint middle = (low + high) >> 1;
        bool is_born = int(texelFetch(moments, int(middle * ParticleMoment_TEXELS)).x - serial) > 0;
        high = is_born ? middle : high;
        low = is_born ? low : middle + 1;
    }
    return low;
}

void collide(inout Particle p, uint wall) {
    vec4 place = particles.wall_places[wall], direction = particles.wall_directions[wall];
    float friction = particles.wall_surfaces[wall].x, bounce = particles.wall_surfaces[wall].y;
    precise vec3 offset = p.position - place.xyz;
    precise float along = dot(offset, direction.xyz);
    precise vec3 inward = direction.xyz * along - offset;
    precise float from_axis = sqrt(dot(inward, inward));
    bool is_plane = place.w == 0.0;
    precise float depth = mix(from_axis - place.w, -along, is_plane);
    if (depth <= 0.0) return;

    precise vec3 normal = mix(inward * (1.0 / from_axis), direction.xyz, bvec3(is_plane));
    precise float impact = max(-dot(p.velocity, normal), 0.0);
    precise vec3 sliding = p.velocity + normal * impact;
    precise float kept = max(1.0 - friction * (1.0 + bounce) * impact / max(sqrt(dot(sliding, sliding)), 1e-12), 0.0);
    precise vec3 position = p.position + normal * depth, velocity = sliding * kept + normal * (bounce * impact);
    p = Particle(position, velocity, p.is_absorbed || direction.w != 0.0);
}

void advance(inout Particle p, uint serial, vec2 lane, uint step, ParticleMoment moment) {
    Standing standing = standing_of(moment, serial);
    float dt = particles.step_seconds, near = nearness(p.position);
    precise float push = 2.0 * particles.pressure * near * near * (1.0 / (particles.reach * particles.reach));
    precise vec3 acceleration = particles.gravity + particles.thrust * (is_pumped ? near * moment.inflow : near) + p.position * push;
    if (has_turbulence) acceleration += random(serial, step, DRAW_TURBULENCE).xyz * particles.turbulence;
    if (is_pumped) {
        acceleration += (place_in_column(moment, standing, lane) - p.position) * COLUMN_STIFFNESS;
        acceleration.y += particles.drag * moment.inflow;
    }
    precise vec3 velocity = (p.velocity + acceleration * dt) * (1.0 / (1.0 + particles.drag * dt));
    velocity *= particles.max_speed / max(sqrt(dot(velocity, velocity)), particles.max_speed);
    precise vec3 position = p.position + velocity * dt;
    precise mat2x3 limits = mat2x3(p.position - longest_stride(), p.position + longest_stride());
    if (is_pumped) limits = leash_of(moment, standing);
    p = Particle(position, velocity, p.is_absorbed);
    for (uint wall = 0; wall < wall_count; wall++) collide(p, wall);
    // Culling relies on this, even for a particle that starts on the wrong side of a wall.
    p.position = min(max(p.position, limits[0]), limits[1]);
}

void main() {
    if (group_index() >= list_length(blocks)) return;
    uint block = list_item(blocks, group_index()).x, lane = gl_LocalInvocationID.x;
    uint serial = first_serial_of(block) + lane;
    if (!is_live(serial)) return;

    int slot = int(slot_of(block, lane));
    ParticleBlock box = box_of(block);
    bool is_stored = lane < stored_in(block, box);
    uint first_step = particles.step - (particles.moment_count - 1);
    uint birth = first_step + moment_of_birth(serial, !is_stored), reached = birth;
    vec3 place = place_in_emitter(serial);
    Particle p = newborn(serial, place);
    if (is_pumped) {
        ParticleMoment moment = moment_at(birth - first_step);
        mat2x3 leash = leash_of(moment, standing_of(moment, serial));
        p.position = min(max(p.position, leash[0]), leash[1]);
    }
    if (is_stored) {
        uvec4 position = texelFetch(positions, slot), velocity = texelFetch(velocities, slot);
        p = Particle(uintBitsToFloat(position.xyz), uintBitsToFloat(velocity.xyz), position.w != 0);
        birth = velocity.w;
        reached = box.step;
    }
    for (uint index = reached - first_step + 1; index < particles.moment_count; index++) {
        advance(p, serial, place.xz, first_step + index, moment_at(index));
    }
    imageStore(new_positions, slot, uvec4(floatBitsToUint(p.position), p.is_absorbed));
    imageStore(new_velocities, slot, uvec4(floatBitsToUint(p.velocity), birth));
}
