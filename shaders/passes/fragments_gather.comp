// Moves each transparent fragment into its pixel's stretch of slots.

#include "graph/dispatch.glsl"
#include "graph/lists.glsl"
#include "view/view.glsl"

READS_LIST(Fragment, fragments);
READS(uint, fragment_starts);
WRITES(Fragment, gathered);

void main() {
    if (thread_index() >= list_length(fragments)) return;
    uvec4 fragment = list_item(fragments, thread_index());
    uint start = texelFetch(fragment_starts, index_in(view.shaded, unpack_pixel(fragment.z))).x;
    gathered[start + fragment.w] = uvec4(fragment.xyz, start);
}
