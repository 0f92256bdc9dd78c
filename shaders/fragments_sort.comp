// Links each transparent fragment to the next one behind it. Every fragment walks its pixel's list
// by itself, so the order they arrived in does not matter.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/lists.glsl"

READS(fragments);
READS(fragment_heads);
// How many fragments lie in front, and the link to the one behind.
WRITES(uvec2, fragment_order);
WRITES(uint, nearest_fragments);
WRITES(uvec2, tile_depths);

// By depth, then id, then link.
bool is_nearer(uvec3 a, uvec3 b) { return a.x != b.x ? a.x > b.x : a.y != b.y ? a.y > b.y : a.z > b.z; }

void main() {
    uint index = thread_index();
    if (index >= list_length(LIST_FRAGMENTS)) return;
    uvec4 fragment = texelFetch(fragments, int(index));
    ivec2 pixel = unpack_pixel(fragment.z);
    uvec3 key = uvec3(fragment.xy, index + 1), behind = uvec3(0);
    uint in_front = 0;
    for (uint link = texelFetch(fragment_heads, index_in(frame.shaded, pixel)).x; link != 0;) {
        uvec4 other = texelFetch(fragments, int(link - 1));
        uvec3 other_key = uvec3(other.xy, link);
        in_front += uint(is_nearer(other_key, key));
        if (is_nearer(key, other_key) && is_nearer(other_key, behind)) behind = other_key;
        link = other.w;
    }
    fragment_order[index] = uvec2(in_front, behind.z);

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
