// Lights each transparent fragment as opaque pixels are lit.

#include "graph/dispatch.glsl"
#include "graph/lists.glsl"
#include "passes/lighting.glsl"

READS_LIST(Fragment, fragments);
PUSH(uint, max_layers);
// For each channel, the light added and the share passed.
WRITES(uvec4, layers);

void main() {
    if (thread_index() >= list_length(fragments)) return;
    uint index = list_start(fragments) + thread_index();
    uvec4 fragment = texelFetch(fragments, int(index));
    if (index - fragment.w >= max_layers) return;
    Shaded s = shade(unpack_pixel(fragment.z), fragment.x, fragment.y, 1.0);
    uvec3 channels;
    for (int i = 0; i < 3; i++) {
        vec2 pair = vec2(s.added[i], s.passed[i]);
        channels[i] = is_linear ? packHalf2x16(pair) : packUnorm2x16(pair);
    }
    layers[index] = uvec4(channels, 0);
}
