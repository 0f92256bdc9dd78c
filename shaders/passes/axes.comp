// Draws the directions of the world's X, Y and Z, with their letters, over everything.

#include "graph/dispatch.glsl"
#include "view/color.glsl"
#include "view/projection.glsl"

// The square that they turn in.
PUSH(ivec4, corner);
WRITES_IMAGE(color);

// Lengths are in halves of the square's side.
const float ARM = 0.7, KNOB = 0.22, LETTER = 0.09, STROKE = 0.022;
const vec3 COLORS[3] = {vec3(0.9, 0.14, 0.12), vec3(0.25, 0.62, 0.08), vec3(0.1, 0.33, 0.95)};
const vec4 LETTERS[9] = {
    vec4(-0.8, -1, 0.8, 1), vec4(-0.8, 1, 0.8, -1), vec4(0, 0, 0.8, 1),
    vec4(-0.8, -1, 0, 0), vec4(0.8, -1, 0, 0), vec4(0, 0, 0, 1),
    vec4(-0.8, -1, 0.8, -1), vec4(0.8, -1, -0.8, 1), vec4(-0.8, 1, 0.8, 1),
};

float distance_to(vec2 point, vec4 segment) {
    vec2 along = segment.zw - segment.xy, offset = point - segment.xy;
    return length(offset - along * saturate(dot(offset, along) / max(dot(along, along), 1e-12)));
}

void main() {
    ivec4 rect = intersect(corner, view.shaded);
    ivec2 pixel = thread_coord(rect);
    if (!contains(rect, pixel)) return;
    float scale = float(corner.z - corner.x) / 2.0;
    // Follows the samples' jitter, as the scene does.
    vec2 point = (vec2(pixel - corner.xy) + 0.5 - view.center + vec2(view.size) / 2.0) / scale - 1.0;

    // Each axis goes over those before it, or under them if it is farther away.
    vec4 paint = vec4(0.0);
    float nearest = 2.0;
    for (int axis = 0; axis < 3; axis++) {
        vec3 tip = ARM * view_from_world(mat3(1.0)[axis]);
        float shape = min(distance_to(point, vec4(0.0, 0.0, tip.xy)) - STROKE, distance(point, tip.xy) - KNOB);
        float letter = 1.0;
        for (int stroke = 0; stroke < 3; stroke++) {
            letter = min(letter, distance_to(point - tip.xy, LETTER * LETTERS[3 * axis + stroke]) - 0.7 * STROKE);
        }
        vec4 layer = vec4(mix(COLORS[axis], vec3(0.0), saturate(0.5 - letter * scale)), 1.0) * saturate(0.5 - shape * scale);
        paint = tip.z < nearest ? layer + paint * (1.0 - layer.a) : paint + layer * (1.0 - paint.a);
        nearest = layer.a > 0.0 ? min(nearest, tip.z) : nearest;
    }
    int index = index_in(color_rect, pixel);
    if (paint.a > 0.0) store_pixel(color, index, encode_pixel(paint + decode_pixel(load_pixel(color, index)) * (1.0 - paint.a)));
}
