// Samples a material's textures, at their full size on any device.

GLOBAL;
SWITCH(HAS_IMAGE_TABLE);

#if !IS_TEXTURED

vec4 filter_image(Texture texture, Coordinates uv) { return vec4(1.0); }
vec4 filter_finest(Texture texture, vec2 uv) { return vec4(1.0); }

#elif HAS_IMAGE_TABLE

#extension GL_EXT_nonuniform_qualifier : require
IMAGE_TABLE(images);

vec4 filter_image(Texture texture, Coordinates uv) {
    return textureGrad(images[nonuniformEXT(texture.descriptor)], uv.at, uv.dx, uv.dy);
}

vec4 filter_finest(Texture texture, vec2 uv) { return textureLod(images[nonuniformEXT(texture.descriptor)], uv, 0.0); }

#else

// Without descriptor indexing, images lie in a heap of their own and are filtered here.
READS_BANKS(texture_heap);

uvec4 texture_heap_texel(uint address) { IN_BANK(texture_heap, FETCH); }

// Takes positions within one texel of the image, where mirroring and clamping agree.
uvec2 wrap_texel(ivec2 texel, ivec2 size, uvec2 wrap) {
    ivec2 repeated = mix(mix(texel, ivec2(0), greaterThanEqual(texel, size)), size - 1, lessThan(texel, ivec2(0)));
    return uvec2(mix(clamp(texel, ivec2(0), size - 1), repeated, equal(wrap, uvec2(WRAP_REPEAT))));
}

vec4 image_texel(Texture texture, Level level, uint x, uint y) {
    uint index = y * level.size.x + x;
    vec4 color = unpack_bytes(word_of(texture_heap_texel(level.texels + (index >> 2)), index));
    return mix(color, linear_from_srgb(color), bvec4((texture.flags & SAMPLE_SRGB) != 0));
}

vec4 filter_level(Texture texture, uint index, vec2 uv, bool nearest) {
    Level level = load_Level(texture.levels + index);
    vec2 position = uv * vec2(level.size) - 0.5;
    vec2 corner = floor(position);
    vec2 t = mix(position - corner, step(0.5, position - corner), bvec2(nearest));
    uvec2 a = wrap_texel(ivec2(corner), ivec2(level.size), texture.wrap);
    uvec2 b = wrap_texel(ivec2(corner) + 1, ivec2(level.size), texture.wrap);
    vec4 top = mix(image_texel(texture, level, a.x, a.y), image_texel(texture, level, b.x, a.y), t.x);
    vec4 bottom = mix(image_texel(texture, level, a.x, b.y), image_texel(texture, level, b.x, b.y), t.x);
    return mix(top, bottom, t.y);
}

vec2 wrapped(Texture texture, vec2 uv) {
    vec2 at = mix(fract(uv), clamp(uv, 0.0, 1.0), equal(texture.wrap, uvec2(WRAP_CLAMP)));
    return mix(at, 1.0 - abs(2.0 * fract(0.5 * uv) - 1.0), equal(texture.wrap, uvec2(WRAP_MIRROR)));
}

vec4 filter_finest(Texture texture, vec2 uv) {
    return filter_level(texture, 0, wrapped(texture, uv), (texture.flags & SAMPLE_MAGNIFY_NEAREST) != 0);
}

vec4 filter_image(Texture texture, Coordinates uv) {
    vec2 size = vec2(load_Level(texture.levels).size);
    vec2 dx = uv.dx * size, dy = uv.dy * size;
    float lod = 0.5 * log2(max(max(dot(dx, dx), dot(dy, dy)), 1e-12));
    bool nearest = (texture.flags & (lod > 0.0 ? SAMPLE_MINIFY_NEAREST : SAMPLE_MAGNIFY_NEAREST)) != 0;
    lod = clamp(lod, 0.0, float(texture.last_level));
    lod = (texture.flags & SAMPLE_NEAREST_LEVEL) != 0 ? roundEven(lod) : lod;

    vec2 at = wrapped(texture, uv.at);
    uint fine = min(uint(lod), texture.last_level), coarse = min(fine + 1, texture.last_level);
    return mix(filter_level(texture, fine, at, nearest), filter_level(texture, coarse, at, nearest), fract(lod));
}

#endif

// The set that a texture uses, before its transform.
Coordinates coordinates_for(Surface surface, Texture texture) {
    Coordinates uv = surface.uvs[0];
    if ((used_features & FEATURE_SECOND_UV) != 0 && (texture.flags & SAMPLE_SECOND_UV) != 0) uv = surface.uvs[1];
    return uv;
}

Coordinates place_in_image(Surface surface, Texture texture) {
    Coordinates uv = coordinates_for(surface, texture);
    mat2 m = mat2(texture.uv_matrix);
    return Coordinates(m * uv.at + texture.uv_offset, m * uv.dx, m * uv.dy);
}

vec4 sample_texture(Surface surface, Texture texture) { return filter_image(texture, place_in_image(surface, texture)); }

// White where the material has no texture in that slot.
vec4 sample_texture(Surface surface, Material material, uint slot) {
    if (!uses(surface.features, 1u << slot)) return vec4(1.0);
    return sample_texture(surface, load_Texture(material.textures[slot]));
}
