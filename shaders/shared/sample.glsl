// Where every rasteriser ends: one sample of one primitive.

#include "lists.glsl"
#include "material.glsl"

// Each pixel holds a depth above an id, so the largest value is the nearest sample, and ties
// break alike everywhere. Zero is empty.
#if WIDE_ATOMICS
WRITES(uint64_t, visibility);
uint opaque_depth(int index) { return uint(visibility[index] >> 32); }

void write_opaque(int index, uint depth, uint id) {
    atomicMax(visibility[index], packUint2x32(uvec2(id, depth)));
}
#else
WRITES(uint, visibility);
uint opaque_depth(int index) { return visibility[2 * index + 1]; }

// Everything is drawn twice. Later layers have larger ids, so theirs replace any left behind.
void write_opaque(int index, uint depth, uint id) {
    if (!option(OPTION_SECOND_ROUND)) atomicMax(visibility[2 * index + 1], depth);
    else if (opaque_depth(index) == depth) atomicMax(visibility[2 * index], id);
}
#endif

// A transparent fragment is (depth, id, pixel, next). Links count from one; zero ends a list.
WRITES(uvec4, fragments);
WRITES(uint, fragment_heads);

void write_fragment(ivec2 pixel, uint depth, uint id) {
    uint index = reserve(LIST_FRAGMENTS, 1);
    if (index == 1u << 31) note_overflow(LIST_FRAGMENTS, index);
    if (!fits(LIST_FRAGMENTS, index)) return;
    uint next = atomicExchange(fragment_heads[index_in(frame.shaded, pixel)], index + 1);
    fragments[index] = uvec4(depth, id, pack_pixel(pixel), next);
}

bool is_cut_out(ivec2 pixel, uint id) {
    Surface surface = surface_at(pixel, id);
    Material material = load_Material(surface.material);
    // The second round may round differently, and must not lose a sample that the first kept.
    float cutoff = material.alpha_cutoff - (option(OPTION_SECOND_ROUND) ? 1e-3 : 0.0);
    return uses(surface.features, FEATURE_MASK) && base_color_of(surface, material).a < cutoff;
}

WRITES(uint, overdraw);

// The pixels that this layer is drawn into. Only opaque depth is needed in the outer halo.
ivec4 target_rect() { return option(OPTION_BLENDED) ? frame.shaded : frame.drawn; }

void write_sample(ivec2 pixel, float unclamped_depth, uint id) {
    uint depth = floatBitsToUint(clamp(unclamped_depth, 1e-30, 1.0));
    int index = index_in(frame.drawn, pixel);
    if (option(OPTION_OVERDRAW) && !option(OPTION_SECOND_ROUND)) atomicAdd(overdraw[index], 1);
    if (option(OPTION_BLENDED) && depth < opaque_depth(index)) return;
    if (option(OPTION_MASKED) && is_cut_out(pixel, id)) return;
    if (option(OPTION_BLENDED)) write_fragment(pixel, depth, id);
    else write_opaque(index, depth, id);
}
