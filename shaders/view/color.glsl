// Colour encodings and tone mapping.

#include "view/view.glsl"

vec4 unpack_bytes(uint word) {
    return vec4(ivec4(uvec4(word, word >> 8, word >> 16, word >> 24) & 0xff)) * (1.0 / 255.0);
}

vec4 linear_from_srgb(vec4 encoded) {
    vec3 x = encoded.rgb;
    // A polynomial fit of the power curve, within 0.05 of a byte's step.
    vec3 curve = ((((0.08393113 * x - 0.29789792) * x + 0.65765394) * x + 0.52319988) * x + 0.03217174) * x + 0.00094122;
    return vec4(mix(curve, x * (1.0 / 12.92), lessThanEqual(x, vec3(0.04045))), encoded.a);
}

vec4 decode_srgb(uint word) { return linear_from_srgb(unpack_bytes(word)); }

vec4 premultiply(vec4 color) { return vec4(color.rgb * color.a, color.a); }

uint encode_srgb(vec4 premultiplied) {
    vec3 x = clamp(premultiplied.rgb / max(premultiplied.a, 1e-6), 0.0, 1.0);
    vec3 curve = 1.055 * pow(max(x, 0.003), vec3(1.0 / 2.4)) - 0.055;
    return packUnorm4x8(vec4(mix(curve, x * 12.92, lessThanEqual(x, vec3(0.0031308))), premultiplied.a));
}

// Pixels are mixed premultiplied, and stored as files want them: in one word, as sRGB with straight
// alpha, or under `is_linear` in two, as premultiplied halves.
#define Pixel uvec2
const float LARGEST_HALF = 65504.0;

vec4 decode_pixel(Pixel pixel) {
    if (is_linear) return vec4(unpackHalf2x16(pixel.x), unpackHalf2x16(pixel.y));
    return premultiply(decode_srgb(pixel.x));
}

Pixel encode_pixel(vec4 premultiplied) {
    if (!is_linear) return Pixel(encode_srgb(premultiplied), 0);
    vec4 finite = min(premultiplied, LARGEST_HALF);
    return Pixel(packHalf2x16(finite.rg), packHalf2x16(finite.ba));
}

Pixel pixel_from_srgb(uint word) { return is_linear ? encode_pixel(premultiply(decode_srgb(word))) : Pixel(word, 0); }
uint srgb_from_pixel(Pixel pixel) { return is_linear ? encode_srgb(decode_pixel(pixel)) : pixel.x; }

// For an image that the shader reads, and then for one that it writes.
#define fetch_pixel(name, index) (is_linear \
    ? Pixel(texelFetch(name, 2 * (index)).x, texelFetch(name, 2 * (index) + 1).x) : Pixel(texelFetch(name, index).x, 0))
#define load_pixel(name, index) (is_linear ? Pixel(name[2 * (index)], name[2 * (index) + 1]) : Pixel(name[index], 0))
#define store_pixel(name, index, value) { \
    Pixel stored = value; \
    if (is_linear) { name[2 * (index)] = stored.x; name[2 * (index) + 1] = stored.y; } \
    else name[index] = stored.x; }

// Khronos PBR Neutral: colours below the knee pass unchanged but for the Fresnel offset.
vec3 neutral_tone_map(vec3 color) {
    const float FRESNEL = 0.04, KNEE = 0.8 - FRESNEL, DESATURATION = 0.15;
    float darkest = min(min(color.r, min(color.g, color.b)), 2.0 * FRESNEL);
    color -= darkest - square(darkest) / (4.0 * FRESNEL);
    float peak = max(largest(color), KNEE);
    float compressed = 1.0 - square(1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    float saturation = 1.0 / (DESATURATION * (peak - compressed) + 1.0);
    return mix(vec3(compressed), color * (compressed / peak), saturation);
}

vec3 display_from_radiance(vec3 radiance) {
    vec3 exposed = clamp(radiance * view.exposure, 0.0, LARGEST_HALF);
    if (is_linear) return exposed;
    return mix(min(exposed, 1.0), neutral_tone_map(exposed), bvec3(view.tone_mapping != 0));
}
