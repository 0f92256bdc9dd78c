// Rasterises a particle as the front of a sphere.

#include "primitives/particles/particles.glsl"
#include "view/visibility.glsl"

// The pixels of the region that it may cover.
ivec4 pixels_of(Droplet droplet) {
    precise vec4 sides = droplet.center.xyxy + vec4(-1.0, -1.0, 1.0, 1.0) * droplet.radius;
    vec4 own_pixel = floor(droplet.center).xyxy + vec4(0.0, 0.0, 1.0, 1.0);
    vec4 rect = mix(roundEven(sides), own_pixel, bvec4(droplet.radius == MIN_DROPLET_PIXELS));
    return ivec4(clamp(rect, vec4(view.drawn.xyxy), vec4(view.drawn.zwzw)));
}

void draw_droplet(Droplet droplet, ivec2 pixel, uint slot) {
    precise vec2 offset = (vec2(pixel) + 0.5 - droplet.center) * (1.0 / droplet.radius);
    precise float bulge = 1.0 - (offset.x * offset.x + offset.y * offset.y);
    precise float distance = droplet.distance - particles.world_radius * sqrt(max(bulge, 0.0));
    if (bulge > 0.0) write_opaque(pixel, depth_of(distance), particles.first_id + slot);
}
