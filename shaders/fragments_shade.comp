// Lights each transparent fragment as opaque pixels are lit.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/lists.glsl"
#include "shared/lighting.glsl"

READS(fragments);
// For each channel, the light added and the share passed.
WRITES(uvec4, spare_fragments);

void main() {
    uint index = thread_index();
    if (index >= list_length(LIST_FRAGMENTS)) return;
    uvec4 fragment = texelFetch(fragments, int(index));
    if (index - fragment.w >= frame.transparent_layers) return;
    Shaded s = shade(unpack_pixel(fragment.z), fragment.x, fragment.y, 1.0);
    uvec3 channels;
    for (int i = 0; i < 3; i++) {
        vec2 pair = vec2(s.added[i], s.passed[i]);
        channels[i] = option(OPTION_LINEAR) ? packHalf2x16(pair) : packUnorm2x16(pair);
    }
    spare_fragments[index] = uvec4(channels, 0);
}
