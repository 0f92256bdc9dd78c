// From a vertex to the pixel grid and back.
//
// Every pass that places a vertex calls these `precise` functions. A compiler is otherwise free
// to fuse the arithmetic differently in each shader, which would crack meshes.

#include "view/depth.glsl"

const int SUBPIXEL_BITS = 8;
const int SUBPIXELS = 1 << SUBPIXEL_BITS;
const int HALF_PIXEL = SUBPIXELS / 2;
// Pixels from the centre. Within it, differences of snapped positions fit in 24 bits.
const float GUARD_BAND = 32768.0;

mat4x3 world_from_object(Instance instance) {
    vec4 rows[3] = instance.world_from_object;
    mat4x3 m = transpose(mat3x4(rows[0], rows[1], rows[2]));
    precise vec3 translation = (m[3] - view.viewpoint_high) + (instance.translation_low - view.viewpoint_low);
    return mat4x3(m[0], m[1], m[2], translation);
}

vec3 to_world(mat4x3 m, vec3 p) {
    precise vec3 world = m[0] * p.x + m[1] * p.y + m[2] * p.z + m[3];
    return world;
}

vec4 to_clip(vec3 p) {
    mat4 m = view.clip_from_world;
    precise vec4 clip = m[0] * p.x + m[1] * p.y + m[2] * p.z + m[3];
    return clip;
}

bool is_before_near_plane(vec4 clip) { return clip.z > greatest_depth() * clip.w; }

bool can_snap(vec4 clip) {
    return clip.z <= greatest_depth() * clip.w && max(abs(clip.x), abs(clip.y)) <= GUARD_BAND * clip.w;
}

struct Snapped {
    ivec2 position;
    float depth;
};

Snapped snap(vec4 clip) {
    precise vec3 projected = clip.xyz * (1.0 / clip.w);
    precise vec2 subpixels = (projected.xy + view.center) * float(SUBPIXELS);
    return Snapped(ivec2(roundEven(subpixels)), projected.z);
}

// The first pixel whose centre is at or after a snapped position.
#define first_pixel_from(position) (((position) + (HALF_PIXEL - 1)) >> SUBPIXEL_BITS)
#define center_of(pixel) ((pixel) * SUBPIXELS + HALF_PIXEL)

// View space has x right, y down and z forward.
vec3 view_from_world(vec3 v) { return v * mat3(view.right, view.down, view.forward); }
vec3 world_from_view(vec3 v) { return mat3(view.right, view.down, view.forward) * v; }

float units_per_pixel(float distance) { return mix(1.0, distance, is_perspective()) / view.focal; }

vec3 view_position(vec2 position, float distance) {
    return vec3((position - view.center) * units_per_pixel(distance), distance);
}

vec3 sample_position(ivec2 pixel, uint depth) {
    return view_position(vec2(pixel) + 0.5, distance_at(depth));
}

vec3 toward_eye(vec3 world) { return mix(-view.forward, unit(-world), bvec3(is_perspective())); }
