// What Rust and the shaders share about views.

// A pixel of the visibility buffer: a primitive's id, then a depth key. Zero is empty.
#define VisibilityTexel uvec2

// A cell of the Hi-Z pyramid's finest level is two to this power of pixels wide.
const uint HIZ_CELL_SHIFT = 2;
const uint HIZ_LEVELS = 13;

// What was done in one cell of the frame, for the balancer.
struct Work {
    uint meshlets;
    uint triangles;
    uint large_tiles;
    uint pixels;
    uint lights;
    uint fragments;
    uint nearest_depth;
    uint unused;
};

// World space is centred on the camera's viewpoint. Clip space is in pixels from `center`, with y
// down; `depth.glsl` explains z.
struct ViewUniforms {
    mat4 clip_from_world;
    // The projection and the rectangle that the Hi-Z pyramid was last built with.
    mat4 earlier_clip_from_world;
    ivec4 earlier_drawn;
    vec3 right;
    float focal;
    vec3 down;
    float near;
    vec3 forward;
    uint sample_index;
    vec3 viewpoint_high;
    float exposure;
    vec3 viewpoint_low;
    float environment_intensity;
    vec3 light_origin;
    uint tone_mapping;
    vec4 environment_from_world[3];

    // Where primitives are rasterised, where SSAO runs, and where pixels are shaded. Each holds
    // the next, with the halo that the next reads.
    ivec4 drawn;
    ivec4 ssao_rect;
    ivec4 shaded;
    // What is delivered, in the pixels of the frame before `render_scale`.
    ivec4 region;
    ivec2 size;
    vec2 center;
    vec2 scale;
    uint work_cell;
    uint work_columns;
    uint work_cell_count;
    // What `lod_error` comes to in world units, at a distance of one.
    float allowed_error;
    // Of the angle off the axis at the frame's corners, where an error covers the most pixels.
    float corner_cosine;
    uint point_size;
    uint line_width;
    uint unused[3];
};
