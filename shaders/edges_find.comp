// Copies the region's pixels on, and lists those on an edge. Few are, so the search along edges
// runs apart, with every thread busy.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/lists.glsl"
#include "shared/edges.glsl"

WRITES(uint, smoothed);
WRITES(uint, edges);

const float MIN_CONTRAST = 0.06;

void main() {
    ivec2 pixel = place_in(frame.smoothed);
    if (!contains(frame.smoothed, pixel)) return;
    Pixel here = color_at(pixel);
    store_pixel(smoothed, index_in(frame.smoothed, pixel), here);
    vec4 around = vec4(brightness_at(pixel - ivec2(1, 0)), brightness_at(pixel + ivec2(1, 0)),
                       brightness_at(pixel - ivec2(0, 1)), brightness_at(pixel + ivec2(0, 1)));
    vec4 contrast = abs(around - brightness(here));
    if (max(largest(contrast.xyz), contrast.w) > MIN_CONTRAST) append(LIST_EDGES, edges, pack_pixel(pixel));
}
