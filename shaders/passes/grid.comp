// Draws a grid on the plane under the scene, where nothing opaque is in front of it.

#include "graph/dispatch.glsl"
#include "view/color.glsl"
#include "view/projection.glsl"

// The grid's centre in xyz, the lines' spacing, and where they have faded out.
PUSH(vec4, center);
PUSH(float, spacing);
PUSH(float, reach);
READS(VisibilityTexel, visibility);
WRITES_IMAGE(color);

const vec3 INK = vec3(0.3, 0.32, 0.36);

vec3 upright(vec3 v) {
    vec4 rows[3] = view.environment_from_world;
    return v * mat3(rows[0].xyz, rows[1].xyz, rows[2].xyz);
}

// Where a ray meets the plane, and how far along the view direction that is.
vec3 meet(vec2 position) {
    vec3 origin = world_from_view(view_position(position, 0.0));
    vec3 ray = upright(world_from_view(view_position(position, 1.0)) - origin);
    origin = upright(origin - center.xyz);
    float distance = abs(ray.y) > 1e-6 ? -origin.y / ray.y : view.near;
    return vec3(origin.xz + ray.xz * distance, distance);
}

// Lines a pixel wide, which fade before they crowd into a moiré.
float lines(vec2 place, vec2 per_pixel, float pitch) {
    vec2 pixels_away = abs(fract(place / pitch + 0.5) - 0.5) * pitch / per_pixel;
    vec2 cover = clamp(1.0 - pixels_away, 0.0, 1.0) * smoothstep(3.0, 14.0, pitch / per_pixel);
    return max(cover.x, cover.y);
}

void main() {
    ivec2 pixel = thread_coord(view.shaded);
    if (!contains(view.shaded, pixel)) return;
    vec2 position = vec2(pixel) + 0.5;
    vec3 here = meet(position);
    float fade = 1.0 - smoothstep(0.3 * reach, reach, length(here.xy));
    uint depth = texelFetch(visibility, index_in(view.drawn, pixel)).y;
    // A floor in the grid's own plane wins.
    bool is_covered = depth != 0 && distance_at(depth) < here.z + 0.005 * (here.z - view.near);
    if (here.z <= view.near || fade <= 0.0 || is_covered) return;

    vec2 across = meet(position + vec2(1.0, 0.0)).xy - here.xy, down = meet(position + vec2(0.0, 1.0)).xy - here.xy;
    vec2 per_pixel = max(abs(across) + abs(down), 1e-6 * spacing);
    float alpha = fade * max(0.16 * lines(here.xy, per_pixel, spacing), 0.45 * lines(here.xy, per_pixel, 5.0 * spacing));
    int index = index_in(color_rect, pixel);
    if (alpha > 0.0) store_pixel(color, index, encode_pixel(mix(decode_pixel(load_pixel(color, index)), vec4(INK, 1.0), alpha)));
}
