// Light from the environment, and the table of how much of it a surface returns.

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
    return sample_table(frame.albedo_table, ALBEDO_TABLE_SIDE, vec2(n_dot_v, roughness));
}

vec3 environment_from_world(vec3 direction) {
    vec4 rows[3] = frame.environment_from_world;
    return direction * mat3(rows[0].xyz, rows[1].xyz, rows[2].xyz);
}

vec3 environment_level(uint index, vec2 uv) {
    Level level = load_Level(frame.environment_levels + min(index, frame.environment_last_level));
    return sample_table(level.texels, level.size.x, uv);
}

vec3 environment_radiance(vec3 direction, float roughness) {
    vec2 uv = octahedral_from_direction(environment_from_world(direction)) * 0.5 + 0.5;
    float lod = sqrt(saturate(roughness)) * float(frame.environment_last_level);
    uint fine = uint(int(lod));
    return mix(environment_level(fine, uv), environment_level(fine + 1, uv), fract(lod)) * frame.environment_intensity;
}

// What a white diffuse surface returns.
vec3 environment_irradiance(vec3 normal) {
    vec3 n = environment_from_world(normal);
    vec4 c[9] = frame.irradiance;
    vec4 sum = c[0] + c[1] * n.y + c[2] * n.z + c[3] * n.x + c[4] * (n.x * n.y) + c[5] * (n.y * n.z)
        + c[6] * (3.0 * n.z * n.z - 1.0) + c[7] * (n.x * n.z) + c[8] * (n.x * n.x - n.y * n.y);
    return max(sum.rgb, 0.0) * frame.environment_intensity;
}
