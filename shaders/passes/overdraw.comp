// Colours each pixel by how many samples of meshes fell on it, hidden ones included.

#include "graph/dispatch.glsl"
#include "view/color.glsl"

READS(uint, overdraw);
WRITES_IMAGE(color);

// For 1, 2, 4, 8 and 16 or more.
const vec3 RAMP[5] = {vec3(0.01, 0.04, 0.4), vec3(0.0, 0.45, 0.35), vec3(0.85, 0.75, 0.02), vec3(0.9, 0.05, 0.02), vec3(1.0)};

void main() {
    ivec2 pixel = thread_coord(view.shaded);
    if (!contains(view.shaded, pixel)) return;
    uint count = texelFetch(overdraw, index_in(view.drawn, pixel)).x;
    if (count == 0) return;
    vec3 paint = RAMP[0];
    for (int step = 0; step < 4; step++) paint = mix(paint, RAMP[step + 1], saturate(log2(float(count)) - float(step)));
    store_pixel(color, index_in(color_rect, pixel), encode_pixel(vec4(paint, 1.0)));
}
