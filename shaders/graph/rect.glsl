// Rectangles of pixels, as (left, top, right, bottom).

#include "graph/batch.glsl"

bool contains(ivec4 rect, ivec2 pixel) {
    return all(greaterThanEqual(pixel, rect.xy)) && all(lessThan(pixel, rect.zw));
}

bool is_empty(ivec4 rect) { return any(greaterThanEqual(rect.xy, rect.zw)); }
ivec4 intersect(ivec4 a, ivec4 b) { return ivec4(max(a.xy, b.xy), min(a.zw, b.zw)); }
ivec2 nearest_in(ivec4 rect, ivec2 pixel) { return clamp(pixel, rect.xy, rect.zw - 1); }

// Per-pixel buffers hold one rectangle for each view, row by row.
int index_in(ivec4 rect, ivec2 pixel) {
    return (int(view_index) * (rect.w - rect.y) + pixel.y - rect.y) * (rect.z - rect.x) + pixel.x - rect.x;
}

// The tiles that a rectangle touches. Tiles lie on the whole frame's grid.
ivec4 tiles_of(ivec4 rect) { return (rect + ivec4(0, 0, ivec2(TILE_SIDE - 1))) >> findMSB(TILE_SIDE); }

uint pack_pixel(ivec2 pixel) { return uint(pixel.x) | uint(pixel.y) << 16; }
ivec2 unpack_pixel(uint word) { return ivec2(word & 0xffff, word >> 16); }
