// What the two steps of MLAA share.

#include "view/color.glsl"

READS_IMAGE(source);

// The halo ends only where the frame does.
Pixel color_at(ivec2 pixel) { return fetch_pixel(source, index_in(source_rect, nearest_in(source_rect, pixel))); }

// Alpha counts too, so that a dark outline on a transparent background is still an edge.
float brightness(Pixel pixel) {
    vec4 c = unpack_bytes(srgb_from_pixel(pixel));
    return (dot(c.rgb, vec3(0.3, 0.59, 0.11)) + 0.25) * c.a;
}

float brightness_at(ivec2 pixel) { return brightness(color_at(pixel)); }
