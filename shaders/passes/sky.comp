// Shows the environment where nothing opaque was drawn.

#include "scene/environment.glsl"
#include "view/color.glsl"
#include "view/projection.glsl"
#include "passes/tile_list.glsl"

READS(VisibilityTexel, visibility);
WRITES_IMAGE(color);

void main() {
    ivec2 pixel;
    if (!listed_pixel(view.shaded, pixel) || texelFetch(visibility, index_in(view.drawn, pixel)).y != 0) return;
    vec3 direction = -toward_eye(world_from_view(view_position(vec2(pixel) + 0.5, 1.0)));
    store_pixel(color, index_in(color_rect, pixel), encode_pixel(vec4(display_from_radiance(environment_radiance(direction, 0.0)), 1.0)));
}
