// Moves each transparent fragment into its pixel's stretch of slots.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/lists.glsl"

READS(fragments);
READS(fragment_starts);
WRITES(uvec4, spare_fragments);

void main() {
    if (thread_index() >= list_length(LIST_FRAGMENTS)) return;
    uvec4 fragment = texelFetch(fragments, int(thread_index()));
    uint start = texelFetch(fragment_starts, index_in(frame.shaded, unpack_pixel(fragment.z))).x;
    spare_fragments[start + fragment.w] = uvec4(fragment.xyz, start);
}
