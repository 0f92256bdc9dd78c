// Light from the environment, and the table of how much of it a surface returns.

#include "scene/heap.glsl"
#include "scene/octahedral.glsl"
#include "view/view.glsl"

vec3 unpack_shared_exponent(uint word) {
    float scale = uintBitsToFloat((word >> 27) + (127 - 24) << 23);
    return vec3(ivec3(uvec3(word, word >> 9, word >> 18) & 0x1ff)) * scale;
}

// Each texel of these tables holds four neighbours, so one fetch filters bilinearly.
vec3 sample_table(uint address, uint side, vec2 uv) {
    vec2 position = clamp(uv, 0.0, 1.0) * float(int(side) - 1);
    ivec2 corner = ivec2(position);
    vec2 t = position - vec2(corner);
    uvec4 quad = heap_texel(address + corner.y * side + corner.x);
    vec3 top = mix(unpack_shared_exponent(quad.x), unpack_shared_exponent(quad.y), t.x);
    vec3 bottom = mix(unpack_shared_exponent(quad.z), unpack_shared_exponent(quad.w), t.x);
    return mix(top, bottom, t.y);
}

// The share of even light that a lobe reflects: GGX's parts that scale with f0 and with f90,
// then sheen's.
vec3 lobe_albedos(float n_dot_v, float roughness) {
    return sample_table(scene.albedo_table, ALBEDO_TABLE_SIDE, vec2(n_dot_v, roughness));
}

// A direction's place in the environment's octahedral maps.
vec2 environment_uv(vec3 direction) {
    vec4 rows[3] = view.environment_from_world;
    return octahedral_from_direction(direction * mat3(rows[0].xyz, rows[1].xyz, rows[2].xyz)) * 0.5 + 0.5;
}

// A level of n + 1 texels a side starts n * n / 2 texels in, which spares looking it up.
vec3 environment_level(uint index, vec2 uv) {
    uint n = scene.environment_side - 1 >> min(index, scene.environment_last_level);
    return sample_table(scene.environment_levels + (n * n >> 1), n + 1, uv);
}

vec3 environment_radiance(vec3 direction, float roughness) {
    vec2 uv = environment_uv(direction);
    float lod = sqrt(saturate(roughness)) * float(scene.environment_last_level);
    uint fine = uint(int(lod));
    return mix(environment_level(fine, uv), environment_level(fine + 1, uv), fract(lod)) * view.environment_intensity;
}

// What a white diffuse surface returns.
vec3 environment_irradiance(vec3 normal) {
    return sample_table(scene.irradiance_table, scene.irradiance_side, environment_uv(normal)) * view.environment_intensity;
}
