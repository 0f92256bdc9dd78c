// Unit vectors folded onto a square, with +Y at its centre.

vec2 fold_corners(vec2 p) {
    return (1.0 - abs(p.yx)) * mix(vec2(-1.0), vec2(1.0), greaterThanEqual(p, vec2(0.0)));
}

vec2 octahedral_from_direction(vec3 d) {
    vec2 p = d.xz / max(abs(d.x) + abs(d.y) + abs(d.z), 1e-30);
    return mix(p, fold_corners(p), bvec2(d.y < 0.0));
}

uint pack_direction(vec3 d) { return packSnorm2x16(octahedral_from_direction(d)); }

vec3 unpack_direction(uint word) {
    vec2 p = vec2(int(word << 16) >> 16, int(word) >> 16) * (1.0 / 32767.0);
    float y = 1.0 - abs(p.x) - abs(p.y);
    p = mix(p, fold_corners(p), bvec2(y < 0.0));
    return normalize(vec3(p.x, y, p.y));
}

// A packed tangent's lowest bit is set where its bitangent is flipped.
uint pack_tangent(vec4 t) { return pack_direction(t.xyz) & ~1u | uint(t.w < 0.0); }
vec4 unpack_tangent(uint word) { return vec4(unpack_direction(word), 1.0 - 2.0 * float(word & 1)); }

uint attribute_words(uint features) {
    if (uses(features, FEATURE_ONLY_COLORS)) return 1;
    if (uses(features, FEATURE_ONLY_UVS)) return 2;
    return uses(features, FEATURE_SECOND_UV) ? 8 : 4;
}

// Carries normals as `m` carries positions. It flips them where `m` mirrors.
mat3 cofactors(mat3 m) { return mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])); }
