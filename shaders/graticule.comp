// Paints a map's lines or labels behind everything, a group to each mark.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/color.glsl"

layout(push_constant) uniform Marks { uint first_mark; uint ink; };

READS(marks);
READS(visibility);
WRITES(uint, color);

void main() {
    int at = int((first_mark + group_index()) * Mark_TEXELS);
    Mark mark = decode_Mark(uvec4[](texelFetch(marks, at), texelFetch(marks, at + 1)));
    ivec4 rect = intersect(mark.rect, frame.shaded);
    ivec2 size = max(rect.zw - rect.xy, 0);
    for (int i = int(gl_LocalInvocationID.x); i < size.x * size.y; i += int(GROUP_SIZE)) {
        ivec2 pixel = rect.xy + ivec2(i % size.x, i / size.x);
        ivec2 place = (pixel - mark.rect.xy) * ivec2(GLYPH_COLUMNS, GLYPH_ROWS) / (mark.rect.zw - mark.rect.xy);
        uint row = (place.y < 4 ? mark.rows.x : mark.rows.y) >> 8 * (place.y & 3);
        bool is_inked = (row >> int(GLYPH_COLUMNS) - 1 - place.x & 1) != 0;
        if (is_inked && texelFetch(visibility, index_in(frame.drawn, pixel)).y == 0) store_pixel(color, index_in(frame.shaded, pixel), pixel_from_srgb(ink));
    }
}
