// What Rust and the particle shaders share.

// Particles that are born one after another lie close together, and are stepped and culled as one.
const uint PARTICLE_BLOCK_SIZE = 64;
// A large droplet's slot, and the first of some of its rows.
#define DropletBand uvec2

const uint COLOR_BY_SPEED = 0;
const uint COLOR_BY_AGE = 1;
const uint COLOR_BY_PRESSURE = 2;

// One system at one step. Steps and serial numbers wrap, so only their differences are compared.
struct ParticleFrame {
    vec4 world_from_system[3];
    // From the emitter's centre to its surface.
    vec4 emitter_axes[3];
    vec3 velocity;
    float scatter;
    vec3 gravity;
    float drag;
    vec3 thrust;
    float pressure;
    float reach;
    float turbulence;
    float max_speed;
    float step_seconds;
    float inlet_radius;
    float column_radius;
    uint has_round_emitter;
    uint seed;

    uint step;
    uint moment_count;
    // The serial numbers that are live.
    uint dead;
    uint born;
    // The live blocks, as a stretch of the pool's ring.
    uint first_block;
    uint block_count;
    uint pool_blocks;
    uint first_id;

    float world_radius;
    float roughness;
    vec2 color_range;
    uint color_by;
    uint last_color;
    uint unused[2];
    vec4 colors[8];

    // A point on a plane, then zero; or a point on a cylinder's axis, then its radius.
    vec4 wall_places[8];
    // The normal or the axis, then one if it absorbs.
    vec4 wall_directions[8];
    // Friction, then bounce.
    vec4 wall_surfaces[8];
};

// What drives a system during one step. All but `born` is for pumps.
struct ParticleMoment {
    uint born;
    float rise;
    float level;
    float ceiling;
    float inflow;
    float discharge;
    uint unused[2];
};

// Where a block's particles were when it was last stepped.
struct ParticleBlock {
    vec3 center;
    uint step;
    vec3 extent;
    // The serial number after the last that had been born.
    uint end;
};
