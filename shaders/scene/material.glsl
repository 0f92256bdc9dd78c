// A material's factors and textures, combined at one pixel.

#include "view/color.glsl"
#include "scene/surface.glsl"
#include "scene/texture.glsl"

struct Appearance {
    vec3 base_color;
    float alpha;
    float metallic;
    float roughness;
    // The reflectance of the non-metal part, head on and at a grazing angle.
    vec3 f0;
    float f90;
    vec3 normal;
    float occlusion;
    vec3 emissive;
    float clearcoat;
    float clearcoat_roughness;
    vec3 clearcoat_normal;
    vec3 sheen_color;
    float sheen_roughness;
    float transmission;
    vec3 transmission_tint;
};

// The rotation or reflection in a matrix: the orthogonal factor of its polar decomposition.
mat2 orthogonal_part(mat2 m) {
    float handedness = determinant(m) < 0.0 ? -1.0 : 1.0;
    vec2 first = m[0] + handedness * vec2(m[1].y, -m[1].x);
    first = dot(first, first) > 1e-36 ? normalize(first) : vec2(1.0, 0.0);
    return mat2(first, handedness * vec2(-first.y, first.x));
}

// How a normal map's image is turned against the surface's tangent frame. A mesh's own tangents
// follow the coordinates of its first normal map, and derived ones follow the first set.
mat2 image_from_tangents(Surface surface, Material material, Texture texture) {
    mat2 m = mat2(texture.uv_matrix);
    if (uses(surface.features, FEATURE_SECOND_UV)) {
        uint first_map = material.textures[TEXTURE_NORMAL];
        first_map = first_map != 0 ? first_map : material.textures[TEXTURE_CLEARCOAT_NORMAL];
        Coordinates from = surface.uvs[0], to = coordinates_for(surface, texture);
        if (uses(surface.features, FEATURE_TANGENTS)) from = coordinates_for(surface, load_Texture(first_map));
        mat2 steps = mat2(from.dx, from.dy);
        if (determinant(steps) != 0.0) m = m * mat2(to.dx, to.dy) * inverse(steps);
    }
    return orthogonal_part(m);
}

vec3 mapped_normal(Surface surface, Material material, uint slot, float scale) {
    if (!uses(surface.features, 1u << slot)) return surface.normal;
    Texture texture = load_Texture(material.textures[slot]);
    vec3 n = sample_texture(surface, texture).xyz * 2.0 - 1.0;
    // Coordinates run down the image, while the map's green and the bitangent point up.
    const vec2 FLIP = vec2(1.0, -1.0);
    vec2 lean = (n.xy * FLIP * image_from_tangents(surface, material, texture)) * FLIP * scale;
    return unit(mat3(surface.tangent, surface.bitangent, surface.normal) * vec3(lean, n.z));
}

Appearance appearance_of(Surface surface) {
    Material material = load_Material(surface.material);
    uint features = surface.features;
#define TEXTURE(slot) sample_texture(surface, material, TEXTURE_##slot)
    Appearance a;
    vec4 base_color = material.base_color * surface.color * TEXTURE(BASE_COLOR);
    a.base_color = base_color.rgb;
    a.alpha = uses(features, FEATURE_BLEND) ? saturate(base_color.a) : 1.0;
    vec4 metallic_roughness = TEXTURE(METALLIC_ROUGHNESS);
    a.metallic = material.metallic * metallic_roughness.b;
    a.roughness = material.roughness * metallic_roughness.g;
    a.normal = mapped_normal(surface, material, TEXTURE_NORMAL, material.normal_scale);
    a.occlusion = uses(features, 1 << TEXTURE_OCCLUSION) ? mix(1.0, TEXTURE(OCCLUSION).r, material.occlusion_strength) : 1.0;
    a.emissive = uses(features, FEATURE_EMISSIVE) ? material.emissive * TEXTURE(EMISSIVE).rgb : vec3(0.0);

    a.f0 = vec3(material.reflectance);
    a.f90 = 1.0;
    vec4 specular = vec4(material.specular_color, 1.0) * TEXTURE(SPECULAR_COLOR);
    if (uses(features, FEATURE_SPECULAR)) {
        a.f90 = material.specular * TEXTURE(SPECULAR).a;
        a.f0 = min(a.f0 * specular.rgb, 1.0) * a.f90;
    }
    if (uses(features, FEATURE_GLOSSINESS)) {
        a.f0 = specular.rgb;
        a.metallic = 0.0;
        a.roughness = 1.0 - (1.0 - material.roughness) * specular.a;
    }

    a.clearcoat = material.clearcoat * TEXTURE(CLEARCOAT).r;
    a.clearcoat_roughness = material.clearcoat_roughness * TEXTURE(CLEARCOAT_ROUGHNESS).g;
    a.clearcoat_normal = mapped_normal(surface, material, TEXTURE_CLEARCOAT_NORMAL, material.clearcoat_normal_scale);
    a.sheen_color = material.sheen_color * TEXTURE(SHEEN_COLOR).rgb;
    a.sheen_roughness = material.sheen_roughness * TEXTURE(SHEEN_ROUGHNESS).a;
    a.transmission = uses(features, FEATURE_TRANSMISSION) ? material.transmission * TEXTURE(TRANSMISSION).r : 0.0;
    a.transmission_tint = material.transmission_tint;
    return a;
}
