// Paints a map's lines or labels behind everything, a group to each glyph.

#include "graph/dispatch.glsl"
#include "view/color.glsl"

PUSH(uint, ink);
READS(Glyph, glyphs);
READS(VisibilityTexel, visibility);
WRITES_IMAGE(color);

void main() {
    int at = int(group_index() * Glyph_TEXELS);
    Glyph glyph = decode_Glyph(uvec4[](texelFetch(glyphs, at), texelFetch(glyphs, at + 1)));
    ivec4 rect = intersect(glyph.rect, view.shaded);
    ivec2 size = max(rect.zw - rect.xy, 0);
    for (int i = int(gl_LocalInvocationID.x); i < size.x * size.y; i += int(GROUP_SIZE)) {
        ivec2 pixel = rect.xy + ivec2(i % size.x, i / size.x);
        ivec2 place = (pixel - glyph.rect.xy) * ivec2(GLYPH_COLUMNS, GLYPH_ROWS) / (glyph.rect.zw - glyph.rect.xy);
        uint row = (place.y < 4 ? glyph.rows.x : glyph.rows.y) >> 8 * (place.y & 3);
        bool is_inked = (row >> int(GLYPH_COLUMNS) - 1 - place.x & 1) != 0;
        if (is_inked && texelFetch(visibility, index_in(view.drawn, pixel)).y == 0) store_pixel(color, index_in(color_rect, pixel), pixel_from_srgb(ink));
    }
}
