// Shades one system's droplets as glossy spheres.

#include "passes/lighting.glsl"
#include "passes/own_pixel.glsl"
#include "passes/ssao_blur.glsl"
#include "primitives/particles/particles.glsl"

vec3 color_of(vec3 position, uvec4 velocity) {
    float value = length(uintBitsToFloat(velocity.xyz));
    value = mix(value, float(particles.step - velocity.w) * particles.step_seconds, particles.color_by == COLOR_BY_AGE);
    value = mix(value, particles.pressure * nearness(position), particles.color_by == COLOR_BY_PRESSURE);
    vec2 range = particles.color_range;
    float along = saturate((value - range.x) / (range.y - range.x)) * float(particles.last_color);
    uint stop = uint(along);
    return mix(particles.colors[stop].rgb, particles.colors[min(stop + 1, particles.last_color)].rgb, fract(along));
}

void main() {
    ivec2 pixel;
    VisibilityTexel seen;
    if (!own_pixel(pixel, seen)) return;
    uint slot = seen.x - first_id;

    vec3 position = uintBitsToFloat(texelFetch(positions, int(slot)).xyz);
    Droplet droplet = droplet_at(position);
    vec2 offset = (vec2(pixel) + 0.5 - droplet.center) / droplet.radius;
    Surface surface;
    surface.features = 0;
    surface.toward_eye = toward_eye(world_from_view(sample_position(pixel, seen.y)));
    Appearance a;
    a.normal = unit(world_from_view(vec3(offset, 0.0)) + surface.toward_eye * sqrt(saturate(1.0 - dot(offset, offset))));
    a.base_color = color_of(position, texelFetch(velocities, int(slot)));
    a.roughness = particles.roughness;
    a.metallic = a.transmission = 0.0;
    a.transmission_tint = vec3(0.0);
    a.f0 = vec3(0.04);
    a.f90 = 1.0;

    Lobes lobes = lobes_of(surface, a);
    vec3 radiance = from_environment(lobes, a) * blurred_ssao(pixel, seen.y);
    if (has_lights) radiance += from_lights(lobes, a, pixel, seen.y);
    store_pixel(color, index_in(color_rect, pixel), encode_pixel(vec4(display_from_radiance(radiance), 1.0)));
}
