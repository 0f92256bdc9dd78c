// Lays each pixel's transparent fragments over its opaque colour, from the front.

#include "view/color.glsl"
#include "passes/tile_list.glsl"

READS(uint, fragment_counts);
READS(uint, fragment_starts);
READS(uvec4, layers);
PUSH(uint, max_layers);
WRITES_IMAGE(color);

vec3 unpack_channels(uvec3 bits) {
    if (is_linear) return vec3(unpackHalf2x16(bits.r).x, unpackHalf2x16(bits.g).x, unpackHalf2x16(bits.b).x);
    return vec3(ivec3(bits)) * (1.0 / 65535.0);
}

void main() {
    ivec2 pixel;
    if (!listed_pixel(view.shaded, pixel)) return;
    int index = index_in(color_rect, pixel);
    uint count = min(texelFetch(fragment_counts, index).x, max_layers);
    if (count == 0) return;

    vec3 added = vec3(0.0), passed = vec3(1.0);
    uint start = texelFetch(fragment_starts, index).x;
    for (uint slot = start; slot < start + count; slot++) {
        uvec4 layer = texelFetch(layers, int(slot));
        added += passed * unpack_channels(layer.rgb & 0xffff);
        passed *= unpack_channels(layer.rgb >> 16);
    }
    vec4 behind = decode_pixel(load_pixel(color, index));
    float alpha = 1.0 - dot(passed, vec3(1.0 / 3.0)) * (1.0 - behind.a);
    // With straight alpha, reflections on clear glass need some coverage to show at all.
    if (!is_linear) alpha = max(alpha, largest(added));
    store_pixel(color, index, encode_pixel(vec4(added + passed * behind.rgb, saturate(alpha))));
}
