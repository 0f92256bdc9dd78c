// Lays each pixel's transparent fragments over its opaque colour, from the front.

#include "shared/frame.glsl"
#include "shared/tile_list.glsl"
#include "shared/color.glsl"

READS(fragment_counts);
READS(fragment_starts);
// By now it holds their colours.
READS(spare_fragments);
WRITES(uint, color);

vec3 unpack_channels(uvec3 bits) {
    if (option(OPTION_LINEAR)) return vec3(unpackHalf2x16(bits.r).x, unpackHalf2x16(bits.g).x, unpackHalf2x16(bits.b).x);
    return vec3(ivec3(bits)) * (1.0 / 65535.0);
}

void main() {
    ivec2 pixel;
    if (!listed_pixel(frame.shaded, pixel)) return;
    int index = index_in(frame.shaded, pixel);
    uint count = min(texelFetch(fragment_counts, index).x, frame.transparent_layers);
    if (count == 0) return;

    vec3 added = vec3(0.0), passed = vec3(1.0);
    uint start = texelFetch(fragment_starts, index).x;
    for (uint slot = start; slot < start + count; slot++) {
        uvec4 layer = texelFetch(spare_fragments, int(slot));
        added += passed * unpack_channels(layer.rgb & 0xffff);
        passed *= unpack_channels(layer.rgb >> 16);
    }
    vec4 behind = decode_pixel(load_pixel(color, index));
    float alpha = 1.0 - dot(passed, vec3(1.0 / 3.0)) * (1.0 - behind.a);
    // With straight alpha, reflections on clear glass need some coverage to show at all.
    if (!option(OPTION_LINEAR)) alpha = max(alpha, largest(added));
    store_pixel(color, index, encode_pixel(vec4(added + passed * behind.rgb, saturate(alpha))));
}
