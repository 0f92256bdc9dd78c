// Draws the listed symbols where their alpha is above a half, and the boxes round selected ones.

#include "graph/dispatch.glsl"
#include "graph/lists.glsl"
#include "view/color.glsl"
#include "view/visibility.glsl"
#include "primitives/symbols/symbols.glsl"

READS_LIST(uint, listed);
// Each texel holds the alphas of four neighbours, so one fetch filters bilinearly.
READS(uint, symbol_alphas);

bool covers(Symbol symbol, ivec2 pixel) {
    vec2 place = place_in_symbol(symbol, pixel), position = place_in_level(symbol, place);
    vec4 quad = unpack_bytes(texelFetch(symbol_alphas, texel_index(symbol, ivec2(position))).x);
    vec2 t = fract(position), rows = mix(quad.xz, quad.yw, t.x);
    return max(abs(place.x), abs(place.y)) <= 0.5 && mix(rows.x, rows.y, t.y) > 0.5;
}

void main() {
    uint item = thread_index() / SYMBOL_LANES;
    if (item >= list_length(listed)) return;
    Symbol symbol = place_symbol(list_item(listed, item).x);
    ivec4 rect = intersect(symbol.rect, view.drawn);
    for (int x = rect.x + int(thread_index() % SYMBOL_LANES); x < rect.z; x += int(SYMBOL_LANES)) {
        for (int y = rect.y; y < rect.w; y++) {
            ivec2 pixel = ivec2(x, y);
            if (covers(symbol, pixel) || is_on_box(symbol, pixel)) write_opaque(pixel, symbol.depth, symbol.id);
        }
    }
}
