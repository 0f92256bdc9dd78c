// What a primitive looks like at one pixel, before its material.

#include "scene/packing.glsl"
#include "scene/primitive.glsl"

// Coordinates at the pixel, and their change to the next pixel across and down.
struct Coordinates {
    vec2 at;
    vec2 dx;
    vec2 dy;
};

struct Surface {
    uint features;
    uint material;
    // Unit vectors in world space. The first three are flipped to the side that is seen.
    vec3 normal;
    vec3 tangent;
    vec3 bitangent;
    vec3 toward_eye;
    vec4 color;
    Coordinates uvs[2];
};

// Perspective-correct weights of the corners. They need no clipping, as nothing is divided by w.
vec3 corner_weights(mat3x4 clip, vec2 position, uint features) {
    vec2 ray = position - view.center;
    vec2 a = clip[0].xy - ray * clip[0].w;
    vec2 b = clip[1].xy - ray * clip[1].w;
    vec2 c = clip[2].xy - ray * clip[2].w;
    if (uses(features, FEATURE_POINTS | FEATURE_LINES)) {
        float along = saturate(dot(a, a - b) / max(dot(a - b, a - b), 1e-30));
        return vec3(1.0 - along, along, 0.0);
    }
    vec3 areas = vec3(b.x * c.y - b.y * c.x, c.x * a.y - c.y * a.x, a.x * b.y - a.y * b.x);
    float total = areas.x + areas.y + areas.z;
    return abs(total) > 1e-30 ? areas / total : vec3(1.0 / 3.0);
}

Coordinates interpolate(uvec4 corners[3], mat3 weights) {
    mat3x2 uvs = mat3x2(uintBitsToFloat(corners[0].xy), uintBitsToFloat(corners[1].xy), uintBitsToFloat(corners[2].xy));
    // Relative to one corner, so that large coordinates keep their small differences.
    mat2 edges = mat2(uvs[1] - uvs[0], uvs[2] - uvs[0]);
    return Coordinates(uvs[0] + edges * weights[0].yz, edges * weights[1].yz, edges * weights[2].yz);
}

// A vertex's first four words, of which only those that its mesh stores mean anything.
uvec4 attributes_at(uint word, uint features) {
    uvec4 texel = heap_texel(word >> 2);
    if ((used_features & (FEATURE_ONLY_COLORS | FEATURE_ONLY_UVS)) == 0) return texel;
    uvec2 pair = mix(texel.xy, texel.zw, bvec2((word & 2) != 0));
    if (uses(features, FEATURE_ONLY_COLORS)) return uvec4(0, 0, mix(pair.x, pair.y, (word & 1) != 0), 0);
    return uvec4(pair, texel.zw);
}

// All that a primitive's pixels share.
struct LoadedPrimitive {
    PlacedMeshlet placed;
    Primitive primitive;
    uvec4 attributes[3];
    uvec4 second_uvs[3];
};

LoadedPrimitive load_with_attributes(uint id) {
    LoadedPrimitive loaded;
    loaded.placed = meshlet_of(id);
    loaded.primitive = load_primitive(loaded.placed, id);
    uint features = loaded.placed.instance.features;
    uvec3 words = loaded.placed.meshlet.attributes + loaded.primitive.corners * attribute_words(features);
    for (int i = 0; i < 3; i++) {
        loaded.attributes[i] = uses(features, FEATURE_ATTRIBUTES) ? attributes_at(words[i], features) : uvec4(0);
        loaded.second_uvs[i] = uses(features, FEATURE_SECOND_UV) ? heap_texel((words[i] >> 2) + 1) : uvec4(0);
    }
    return loaded;
}

void add_attributes(inout Surface surface, LoadedPrimitive loaded, mat3 weights) {
    PlacedMeshlet placed = loaded.placed;
    uint features = surface.features;
    uvec4 first[3] = loaded.attributes;
    surface.uvs[0] = surface.uvs[1] = interpolate(first, weights);
    if (uses(features, FEATURE_SECOND_UV)) surface.uvs[1] = interpolate(loaded.second_uvs, weights);
    if (uses(features, FEATURE_COLORS)) {
        surface.color = mat3x4(decode_srgb(first[0].z), decode_srgb(first[1].z), decode_srgb(first[2].z)) * weights[0];
    }
    if (uses(features, FEATURE_TANGENTS)) {
        vec4 tangent = mat3x4(unpack_tangent(first[0].w), unpack_tangent(first[1].w), unpack_tangent(first[2].w)) * weights[0];
        float handedness = (tangent.w < 0.0) != (placed.instance.mirrored != 0) ? -1.0 : 1.0;
        surface.tangent = unit(mat3(placed.world_from_object) * tangent.xyz);
        surface.bitangent = cross(surface.normal, surface.tangent) * handedness;
    } else if (uses(features, 1 << TEXTURE_NORMAL | 1 << TEXTURE_CLEARCOAT_NORMAL)) {
        // The directions in which u grows and v shrinks, across this one triangle.
        Coordinates uv = surface.uvs[0];
        vec3 dx = loaded.primitive.world * weights[1], dy = loaded.primitive.world * weights[2];
        float turn = sign(uv.dx.x * uv.dy.y - uv.dx.y * uv.dy.x);
        surface.tangent = unit(dx * uv.dy.y - dy * uv.dx.y) * turn;
        surface.bitangent = unit(dx * uv.dy.x - dy * uv.dx.x) * turn;
    }
}

Surface surface_at(LoadedPrimitive loaded, ivec2 pixel) {
    PlacedMeshlet placed = loaded.placed;
    Primitive primitive = loaded.primitive;
    uint features = placed.instance.features;
    vec2 position = vec2(pixel) + 0.5;
    vec3 exact = corner_weights(primitive.clip, position, features);
    // Snapping can cover a pixel that lies just outside a sliver.
    vec3 weights = max(exact, 0.0);
    weights /= weights.x + weights.y + weights.z;

    Surface surface;
    surface.features = features;
    surface.material = placed.instance.material;
    surface.toward_eye = toward_eye(primitive.world * weights);
    surface.color = vec4(1.0);
    surface.tangent = surface.bitangent = vec3(0.0);
    surface.uvs[0] = surface.uvs[1] = Coordinates(vec2(0.0), vec2(0.0), vec2(0.0));

    vec3 face = cross(unit(primitive.world[1] - primitive.world[0]), unit(primitive.world[2] - primitive.world[0]));
    face = dot(face, surface.toward_eye) < 0.0 ? -face : face;
    face = uses(features, FEATURE_POINTS | FEATURE_LINES) ? surface.toward_eye : face;
    uvec3 normals = primitive.packed_normals;
    vec3 normal = mat3(unpack_direction(normals.x), unpack_direction(normals.y), unpack_direction(normals.z)) * weights;
    normal = cofactors(mat3(placed.world_from_object)) * (placed.instance.mirrored != 0 ? -normal : normal);
    surface.normal = unit(uses(features, FEATURE_FLAT) ? face : normal);

    if (uses(features, FEATURE_ATTRIBUTES)) {
        vec3 dx = corner_weights(primitive.clip, position + vec2(1.0, 0.0), features) - exact;
        vec3 dy = corner_weights(primitive.clip, position + vec2(0.0, 1.0), features) - exact;
        add_attributes(surface, loaded, mat3(weights, dx, dy));
    }
    // Judged by the normal and not the winding, which scans and prints often get wrong.
    if (uses(features, FEATURE_DOUBLE_SIDED) && dot(surface.normal, face) < 0.0) {
        surface.normal = -surface.normal;
        surface.tangent = -surface.tangent;
        surface.bitangent = -surface.bitangent;
    }
    return surface;
}
