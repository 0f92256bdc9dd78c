// The visibility buffer (Burns and Hunt, 2013), which every rasteriser of opaque samples ends in.
//
// Each pixel holds a depth above an id, so the largest value is the nearest sample, and ties break
// alike everywhere.

#include "view/depth.glsl"

SWITCH(HAS_64_BIT_ATOMICS);
// Without 64-bit atomics, everything is drawn twice: for the depths, then with this set for the ids.
OPTION(writes_ids);

#if HAS_64_BIT_ATOMICS
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_atomic_int64 : require
#define AtomicWord uint64_t
#else
#define AtomicWord uint
#endif
WRITES(VisibilityTexel, visibility, AtomicWord);

#if HAS_64_BIT_ATOMICS
uint opaque_depth(int index) { return uint(visibility[index] >> 32); }

void write_opaque(int index, uint depth, uint id) {
    atomicMax(visibility[index], packUint2x32(uvec2(id, depth)));
}
#else
uint opaque_depth(int index) { return visibility[2 * index + 1]; }

// What is drawn later has larger ids, so they replace any that a farther sample left behind.
void write_opaque(int index, uint depth, uint id) {
    if (!writes_ids) atomicMax(visibility[2 * index + 1], depth);
    else if (opaque_depth(index) == depth) atomicMax(visibility[2 * index], id);
}
#endif

void write_opaque(ivec2 pixel, float depth, uint id) { write_opaque(index_in(view.drawn, pixel), depth_key(depth), id); }
