// The scene's header, and the heap of texels that holds all the rest of it.
//
// One binding reaches only so far, so a large heap is bound as several banks.

GLOBAL;
UNIFORM(SceneHeader, scene);
SWITCH(HAS_SEVERAL_BANKS);

// Runs `access(bank, index)` for the texel at `address`. Not every GPU can index bindings by a variable.
#if HAS_SEVERAL_BANKS
#define BOUND_BANKS MAX_BANKS
#define TRY(n, banks, access) if (n < banks##_count && address >> scene.bank_shift == n) access(banks[n], int(address - (n << scene.bank_shift))); else
#define IN_BANK(b, access) TRY(1u, b, access) TRY(2u, b, access) TRY(3u, b, access) TRY(4u, b, access) TRY(5u, b, access) TRY(6u, b, access) TRY(7u, b, access) access(b[0], int(address))
#else
#define BOUND_BANKS 1
#define IN_BANK(banks, access) access(banks[0], int(address))
#endif
#define FETCH(bank, index) return texelFetch(bank, index)

READS_BANKS(heap);

uvec4 heap_texel(uint address) { IN_BANK(heap, FETCH); }
vec4 heap_vec4(uint address) { return uintBitsToFloat(heap_texel(address)); }

uint word_of(uvec4 texel, uint index) {
    uvec2 pair = mix(texel.xy, texel.zw, bvec2((index & 2) != 0));
    return mix(pair.x, pair.y, (index & 1) != 0);
}

uint heap_word(uint address, uint index) { return word_of(heap_texel(address + (index >> 2)), index); }

// The build script writes this: a `load_S(address)` for each structure `S` of the layouts.
#include "loaders.glsl"
