// Links each transparent fragment to the next one behind it. Every fragment walks its pixel's list
// by itself, so the order they arrived in does not matter.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/lists.glsl"

READS(fragments);
READS(fragment_heads);
// How many fragments lie in front, and the link to the next one that shows.
WRITES(uvec2, fragment_order);
WRITES(uint, nearest_fragments);
WRITES(uvec2, tile_depths);

// A software device ends an invocation's loops soon after this.
const uint MOST_IN_A_PIXEL = 60000;

// By depth, then id, then link.
bool is_nearer(uvec3 a, uvec3 b) { return a.x != b.x ? a.x > b.x : a.y != b.y ? a.y > b.y : a.z > b.z; }

void main() {
    uint index = thread_index();
    if (index >= list_length(LIST_FRAGMENTS)) return;
    uvec4 fragment = texelFetch(fragments, int(index));
    ivec2 pixel = unpack_pixel(fragment.z);
    uvec3 key = uvec3(fragment.xy, index + 1), behind = uvec3(0);
    uint in_front = 0, link = texelFetch(fragment_heads, index_in(frame.shaded, pixel)).x;
    for (uint steps = 0; link != 0 && in_front < frame.transparent_layers && steps < MOST_IN_A_PIXEL; steps++) {
        uvec4 other = texelFetch(fragments, int(link - 1));
        uvec3 other_key = uvec3(other.xy, link);
        in_front += uint(is_nearer(other_key, key));
        if (is_nearer(key, other_key) && is_nearer(other_key, behind)) behind = other_key;
        link = other.w;
    }
    if (in_front + 1 >= frame.transparent_layers) behind.z = 0;
    fragment_order[index] = uvec2(in_front, behind.z);
    if (in_front >= frame.transparent_layers) return;
    // No pool is that large, so the host gives up with an error and shows no wrong picture.
    if (link != 0) list_peaks[LIST_FRAGMENTS] = ~0u;

    int tile = index_in(tiles_of(frame.occluded), pixel / int(TILE_SIDE));
    if (in_front == 0) {
        nearest_fragments[index_in(frame.shaded, pixel)] = index + 1;
        atomicMax(work[work_cell(vec2(pixel))].nearest_depth, fragment.x);
        if (option(OPTION_LIGHT_BINS)) atomicMax(tile_depths[tile].x, fragment.x);
    }
    if (behind.z == 0) {
        if (option(OPTION_LIGHT_BINS)) atomicMax(tile_depths[tile].y, ~fragment.x);
        atomicAdd(work[work_cell(vec2(pixel))].fragments, in_front + 1);
    }
}
