// How a vertex's attributes are stored.

#include "scene/features.glsl"
#include "scene/octahedral.glsl"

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
