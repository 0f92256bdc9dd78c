// Copies every pixel to the target, and lists those on an edge. Few are, so the search along edges
// runs apart, with every thread busy.

#include "graph/dispatch.glsl"
#include "graph/lists.glsl"
#include "passes/mlaa.glsl"

WRITES_IMAGE(target);
APPENDS(PackedPixel, edges);

const float MIN_CONTRAST = 0.06;

void main() {
    ivec2 pixel = thread_coord(target_rect);
    if (!contains(target_rect, pixel)) return;
    Pixel here = color_at(pixel);
    store_pixel(target, index_in(target_rect, pixel), here);
    vec4 around = vec4(brightness_at(pixel - ivec2(1, 0)), brightness_at(pixel + ivec2(1, 0)),
                       brightness_at(pixel - ivec2(0, 1)), brightness_at(pixel + ivec2(0, 1)));
    vec4 contrast = abs(around - brightness(here));
    if (max(largest(contrast.xyz), contrast.w) > MIN_CONTRAST) append(edges, pack_pixel(pixel));
}
