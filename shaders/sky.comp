// Shows the environment where nothing opaque was drawn.

#include "shared/frame.glsl"
#include "shared/tile_list.glsl"
#include "shared/color.glsl"
#include "shared/packing.glsl"
#include "shared/projection.glsl"
#include "shared/environment.glsl"

READS(visibility);
WRITES(uint, color);

void main() {
    ivec2 pixel;
    if (!listed_pixel(frame.shaded, pixel) || texelFetch(visibility, index_in(frame.drawn, pixel)).y != 0) return;
    vec3 direction = -toward_eye(world_from_view(view_position(vec2(pixel) + 0.5, 1.0)));
    store_pixel(color, index_in(frame.shaded, pixel), encode_pixel(vec4(display_from_radiance(environment_radiance(direction, 0.0)), 1.0)));
}
