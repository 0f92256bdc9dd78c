// Lights each transparent fragment as opaque pixels are lit.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/lists.glsl"
#include "shared/lighting.glsl"

READS(fragments);
READS(fragment_order);
// For each channel, the light added and the share passed; then the link to the fragment behind.
WRITES(uvec4, fragment_colors);

void main() {
    uint index = thread_index();
    if (index >= list_length(LIST_FRAGMENTS)) return;
    uvec2 order = texelFetch(fragment_order, int(index)).xy;
    if (order.x >= frame.transparent_layers) return;
    uvec4 fragment = texelFetch(fragments, int(index));
    Shaded s = shade(unpack_pixel(fragment.z), fragment.x, fragment.y, 1.0);
    uvec3 channels;
    for (int i = 0; i < 3; i++) {
        vec2 pair = vec2(s.added[i], s.passed[i]);
        channels[i] = option(OPTION_LINEAR) ? packHalf2x16(pair) : packUnorm2x16(pair);
    }
    fragment_colors[index] = uvec4(channels, order.y);
}
