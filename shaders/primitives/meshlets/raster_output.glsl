// Where every rasteriser of meshlets ends: one sample of one primitive.

#include "graph/lists.glsl"
#include "view/visibility.glsl"
#include "primitives/meshlets/mask.glsl"
#include "primitives/meshlets/scissor.glsl"

OPTION(is_masked);
APPENDS(Fragment, fragments);
WRITES(uint, fragment_counts);
OPTION(counts_overdraw);
WRITES(uint, overdraw);

void write_fragment(ivec2 pixel, uint depth, uint id) {
    uint index = count_items(fragments, 1);
    if (index == 1u << 31) note_overflow(fragments, index);
    if (!fits(fragments, index)) return;
    uint earlier = atomicAdd(fragment_counts[index_in(view.shaded, pixel)], 1);
    put(fragments, index, uvec4(depth, id, pack_pixel(pixel), earlier));
}

// Whether a sample can be dropped before its mask is read. Overdraw counts every one.
bool is_behind(ivec2 pixel, float depth) {
    bool is_worth_asking = is_masked && !counts_overdraw;
    return is_worth_asking && depth_key(depth) < opaque_depth(index_in(view.drawn, pixel));
}

// Rasterisers call this before a primitive's samples.
Mask mask;
void begin_primitive(uint id) {
    if (is_masked) mask = mask_of(id);
}

void write_sample(ivec2 pixel, float unclamped_depth, uint id) {
    uint depth = depth_key(unclamped_depth);
    int index = index_in(view.drawn, pixel);
    if (counts_overdraw && !writes_ids) atomicAdd(overdraw[index], 1);
    if (is_blended && depth < opaque_depth(index)) return;
    if (is_masked && is_cut_out(mask, pixel)) return;
    if (is_blended) write_fragment(pixel, depth, id);
    else write_opaque(index, depth, id);
}
