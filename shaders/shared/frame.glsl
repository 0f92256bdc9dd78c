// The frame's constants, the scene's heap, and pixel rectangles.

// The build script joins every `*layout.glsl` into this, and writes `loaders.glsl` from them.
#include "layouts.glsl"

// Select with `mix` on these, and do not branch or loop on them alone: Mesa 22's lavapipe may then
// compile the shader again for every dispatch, and never frees the result.
layout(binding = 0, std430) uniform frame_block { Frame frame; };

// The whole scene lies in one heap of texels, in as many pages as one binding's limit calls for.
layout(binding = 0) uniform usamplerBuffer heap[HEAP_PAGES];

uvec4 heap_texel(uint address) {
#if SEVERAL_PAGES
    const uint page_count = OPTIONS & OPTION_PAGE_COUNT;
    uint page = address >> frame.heap_page_shift;
    int at = int(address - (page << frame.heap_page_shift));
    // Indexing the array by a variable is not in the baseline.
#define TRY_PAGE(n) if (n < page_count && page == n) return texelFetch(heap[n], at);
    TRY_PAGE(1) TRY_PAGE(2) TRY_PAGE(3) TRY_PAGE(4) TRY_PAGE(5) TRY_PAGE(6) TRY_PAGE(7)
#endif
    return texelFetch(heap[0], int(address));
}

vec4 heap_vec4(uint address) { return uintBitsToFloat(heap_texel(address)); }

uint heap_word(uint address, uint index) {
    uvec4 texel = heap_texel(address + (index >> 2));
    uvec2 pair = mix(texel.xy, texel.zw, bvec2((index & 2) != 0));
    return mix(pair.x, pair.y, (index & 1) != 0);
}

#include "loaders.glsl"

bool contains(ivec4 rect, ivec2 pixel) {
    return all(greaterThanEqual(pixel, rect.xy)) && all(lessThan(pixel, rect.zw));
}

bool is_empty(ivec4 rect) { return any(greaterThanEqual(rect.xy, rect.zw)); }
ivec4 intersect(ivec4 a, ivec4 b) { return ivec4(max(a.xy, b.xy), min(a.zw, b.zw)); }
ivec2 nearest_in(ivec4 rect, ivec2 pixel) { return clamp(pixel, rect.xy, rect.zw - 1); }

// Per-pixel buffers hold one rectangle, row by row.
int index_in(ivec4 rect, ivec2 pixel) {
    return (pixel.y - rect.y) * (rect.z - rect.x) + pixel.x - rect.x;
}

// The tiles that a rectangle touches. Tiles lie on the whole frame's grid.
ivec4 tiles_of(ivec4 rect) { return (rect + ivec4(0, 0, ivec2(TILE_SIDE - 1))) >> findMSB(TILE_SIDE); }

uint pack_pixel(ivec2 pixel) { return uint(pixel.x) | uint(pixel.y) << 16; }
ivec2 unpack_pixel(uint word) { return ivec2(word & 0xffff, word >> 16); }
