// Colours the pixels that symbols have won. No light, exposure or occlusion touches them.

#include "view/color.glsl"
#include "passes/own_pixel.glsl"
#include "primitives/symbols/symbols.glsl"

// In sRGB, premultiplied.
READS(uint, symbol_colors);

vec4 texel_at(Symbol symbol, ivec2 texel) {
    return unpack_bytes(texelFetch(symbol_colors, texel_index(symbol, min(texel, symbol.level_side - 1))).x);
}

void main() {
    ivec2 pixel;
    VisibilityTexel seen;
    if (!own_pixel(pixel, seen)) return;
    Symbol symbol = place_symbol(seen.x - first_id & plot.selected_offset - 1);
    vec2 position = place_in_level(symbol, place_in_symbol(symbol, pixel)), t = fract(position);
    ivec2 corner = ivec2(position);
    vec4 top = mix(texel_at(symbol, corner), texel_at(symbol, corner + ivec2(1, 0)), t.x);
    vec4 texel = mix(top, mix(texel_at(symbol, corner + ivec2(0, 1)), texel_at(symbol, corner + 1), t.x), t.y);
    vec3 tinted = texel.rgb / max(texel.a, 0.25) * unpack_bytes(symbol.color).rgb;
    store_pixel(color, index_in(color_rect, pixel), pixel_from_srgb(is_on_box(symbol, pixel) ? plot.selection_color : packUnorm4x8(vec4(tinted, 1.0))));
}
