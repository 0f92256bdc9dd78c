// glTF's layered material under the environment and the scene's lights.

#include "scene/material.glsl"
#include "scene/environment.glsl"

OPTION(has_lights);
OPTION(has_light_bins);
PUSH(ivec4, light_tiles);
PUSH(uint, light_tile_side);
READS(uvec2, light_bins);
READS(uint, light_indices);

// Smoother surfaces would shrink a light's highlight to nothing.
const float MIN_ROUGHNESS = 0.045;
const float CLEARCOAT_F0 = 0.04;

float fresnel_weight(float cosine) {
    float x = 1.0 - cosine;
    return square(x * x) * x;
}

// The GGX distribution times height-correlated Smith visibility.
float specular_lobe(float roughness, float n_dot_h, float n_dot_v, float n_dot_l) {
    float a2 = square(square(max(roughness, MIN_ROUGHNESS)));
    float masking = n_dot_l * sqrt(mix(n_dot_v * n_dot_v, 1.0, a2)) + n_dot_v * sqrt(mix(n_dot_l * n_dot_l, 1.0, a2));
    return a2 / (2.0 * PI * square(n_dot_h * n_dot_h * (a2 - 1.0) + 1.0) * masking);
}

// The Charlie distribution times Neubelt visibility.
float sheen_lobe(float roughness, float n_dot_h, float n_dot_v, float n_dot_l) {
    float sharpness = 1.0 / square(max(roughness, 0.1));
    float distribution = (2.0 + sharpness) * pow(max(1.0 - n_dot_h * n_dot_h, 1e-6), 0.5 * sharpness) / (2.0 * PI);
    return distribution / (4.0 * (n_dot_l + n_dot_v - n_dot_l * n_dot_v));
}

// How a pixel shares light among its lobes, whatever direction it comes from. The albedos and
// `diffuse` sum to one for a white material, so it neither makes nor loses energy.
struct Lobes {
    uint features;
    vec3 toward_eye;
    float n_dot_v;
    vec3 f0;
    float f90;
    // Puts back what single scattering loses on rough surfaces.
    vec3 specular_gain;
    vec3 specular_albedo;
    vec3 diffuse;
    vec3 transmitted;
    float sheen_albedo;
    float clearcoat_albedo;
    float under_clearcoat;
    float under_sheen;
};

float facing(vec3 normal, vec3 toward_eye) { return clamp(dot(normal, toward_eye), 1e-3, 1.0); }

Lobes lobes_of(Surface surface, Appearance a) {
    Lobes lobes;
    lobes.features = surface.features;
    lobes.toward_eye = surface.toward_eye;
    lobes.n_dot_v = facing(a.normal, surface.toward_eye);
    lobes.f0 = mix(a.f0, a.base_color, a.metallic);
    lobes.f90 = mix(a.f90, 1.0, a.metallic);

    vec2 ggx = lobe_albedos(lobes.n_dot_v, a.roughness).xy;
    float lost = 1.0 / (ggx.x + ggx.y) - 1.0;
    vec3 dielectric = (a.f0 * ggx.x + a.f90 * ggx.y) * (1.0 + a.f0 * lost);
    vec3 metal = (a.base_color * ggx.x + ggx.y) * (1.0 + a.base_color * lost);
    lobes.specular_gain = 1.0 + lobes.f0 * lost;
    lobes.specular_albedo = mix(dielectric, metal, a.metallic);
    vec3 entering = a.base_color * (1.0 - a.metallic) * (1.0 - largest(dielectric));
    lobes.diffuse = entering * (1.0 - a.transmission);

    lobes.sheen_albedo = lobes.clearcoat_albedo = 0.0;
    lobes.under_clearcoat = lobes.under_sheen = 1.0;
    if (uses(surface.features, FEATURE_CLEARCOAT)) {
        vec2 coat = lobe_albedos(facing(a.clearcoat_normal, surface.toward_eye), a.clearcoat_roughness).xy;
        lobes.clearcoat_albedo = a.clearcoat * (CLEARCOAT_F0 * coat.x + coat.y);
        lobes.under_clearcoat = lobes.under_sheen = 1.0 - lobes.clearcoat_albedo;
    }
    if (uses(surface.features, FEATURE_SHEEN)) {
        lobes.sheen_albedo = lobe_albedos(lobes.n_dot_v, a.sheen_roughness).z;
        lobes.under_sheen *= 1.0 - largest(a.sheen_color) * lobes.sheen_albedo;
    }
    lobes.transmitted = entering * a.transmission * a.transmission_tint * lobes.under_sheen;
    return lobes;
}

vec3 reflected_environment(Lobes lobes, vec3 normal, float roughness) {
    // Rough lobes lean towards the normal.
    return environment_radiance(mix(reflect(-lobes.toward_eye, normal), normal, square(square(roughness))), roughness);
}

vec3 from_environment(Lobes lobes, Appearance a) {
    vec3 irradiance = environment_irradiance(a.normal);
    vec3 specular = lobes.specular_albedo * reflected_environment(lobes, a.normal, a.roughness);
    vec3 radiance = (lobes.diffuse * irradiance + specular) * lobes.under_sheen;
    if (uses(lobes.features, FEATURE_SHEEN)) {
        radiance += a.sheen_color * lobes.sheen_albedo * lobes.under_clearcoat * irradiance;
    }
    if (uses(lobes.features, FEATURE_CLEARCOAT)) {
        radiance += lobes.clearcoat_albedo * reflected_environment(lobes, a.clearcoat_normal, a.clearcoat_roughness);
    }
    return radiance;
}

// The share of light from one direction that reaches the eye.
vec3 response(Lobes lobes, Appearance a, vec3 toward_light) {
    vec3 halfway = unit(toward_light + lobes.toward_eye);
    float n_dot_l = saturate(dot(a.normal, toward_light));
    float n_dot_h = saturate(dot(a.normal, halfway));
    float grazing = fresnel_weight(saturate(dot(lobes.toward_eye, halfway)));
    vec3 specular = mix(lobes.f0, vec3(lobes.f90), grazing) * lobes.specular_gain
        * specular_lobe(a.roughness, n_dot_h, lobes.n_dot_v, n_dot_l);
    vec3 share = (lobes.diffuse * (1.0 / PI) + specular) * (lobes.under_sheen * n_dot_l);
    if (uses(lobes.features, FEATURE_SHEEN)) {
        share += a.sheen_color * sheen_lobe(a.sheen_roughness, n_dot_h, lobes.n_dot_v, n_dot_l) * lobes.under_clearcoat * n_dot_l;
    }
    if (uses(lobes.features, FEATURE_CLEARCOAT)) {
        vec3 normal = a.clearcoat_normal;
        float cosine = saturate(dot(normal, toward_light));
        float lobe = specular_lobe(a.clearcoat_roughness, saturate(dot(normal, halfway)), facing(normal, lobes.toward_eye), cosine);
        share += a.clearcoat * mix(CLEARCOAT_F0, 1.0, grazing) * lobe * cosine;
    }
    return share;
}

// Exactly zero beyond the light's range, so a tile's list may hold more lights than reach a pixel
// without changing it. Directional lights have no range.
vec3 from_light(Lobes lobes, Appearance a, Light light, vec3 position) {
    vec3 offset = light.position - position;
    float distance2 = max(dot(offset, offset), 1e-12);
    vec3 toward_light = offset * inversesqrt(distance2);
    float falloff = square(saturate(1.0 - square(distance2 / square(light.range)))) / distance2;
    float cone = square(saturate(dot(light.direction, -toward_light) * light.cone_scale + light.cone_offset));
    bool directional = light.range == 0.0;
    float strength = directional ? 1.0 : falloff * cone;
    if (strength == 0.0) return vec3(0.0);
    return light.color * strength * response(lobes, a, directional ? -light.direction : toward_light);
}

// Sums the lights that reach everywhere, then those of the pixel's bin, each in the scene's order.
vec3 from_lights(Lobes lobes, Appearance a, ivec2 pixel, uint depth) {
    // The same position that the lights were binned against.
    vec3 position = world_from_view(sample_position(pixel, depth)) - view.light_origin;
    // `depth` is never zero. Testing it stops lavapipe from seeing a uniform loop bound.
    uint first_binned = 0, count = mix(0u, scene.light_count, depth != 0);
    if (has_light_bins) {
        ivec2 tile = ivec2((vec2(pixel) + 0.5) / float(light_tile_side));
        uvec2 bin = texelFetch(light_bins, index_in(light_tiles, tile)).xy;
        first_binned = bin.x;
        count = scene.unbounded_light_count + bin.y;
    }
    vec3 radiance = vec3(0.0);
    for (uint i = 0; i < count; i++) {
        uint index = i;
        if (has_light_bins) {
            bool is_binned = i >= scene.unbounded_light_count;
            uint listed = mix(0u, first_binned + i - scene.unbounded_light_count, is_binned);
            index = mix(i, texelFetch(light_indices, int(listed)).x, is_binned);
        }
        radiance += from_light(lobes, a, load_Light(scene.lights + index * Light_TEXELS), position);
    }
    return radiance;
}

// A sample's tone-mapped colour, and what it lets through of whatever lies behind.
struct Shaded {
    vec3 added;
    vec3 passed;
};

Shaded shade(ivec2 pixel, uint depth, uint id, float ambient_occlusion) {
    Surface surface = surface_at(load_with_attributes(id), pixel);
    Appearance a = appearance_of(surface);
    Lobes lobes = lobes_of(surface, a);
    vec3 radiance = from_environment(lobes, a) * (a.occlusion * ambient_occlusion) + a.emissive * lobes.under_clearcoat;
    if (has_lights) radiance += from_lights(lobes, a, pixel, depth);
    vec3 color = uses(surface.features, FEATURE_UNLIT) ? a.base_color : display_from_radiance(radiance);
    return Shaded(color * a.alpha, mix(vec3(1.0), lobes.transmitted, a.alpha));
}
