// Alpha masks. A rasteriser loads one for each primitive, and asks it about each pixel.

#include "scene/material.glsl"
#include "view/visibility.glsl"

struct Mask {
    LoadedPrimitive loaded;
    Texture texture;
    float alpha;
    float cutoff;
};

Mask mask_of(uint id) {
    LoadedPrimitive loaded = load_with_attributes(id);
    Material material = load_Material(loaded.placed.instance.material);
    // The round that writes ids may round differently, and must not lose a sample that the first kept.
    float cutoff = material.alpha_cutoff - (writes_ids ? 1e-3 : 0.0);
    return Mask(loaded, load_Texture(material.textures[TEXTURE_BASE_COLOR]), material.base_color.a, cutoff);
}

// Two numbers from -0.5 to 0.5, for one sample of one pixel.
vec2 scatter_at(ivec2 pixel) {
    uint hash = hash_of(pack_pixel(pixel), view.sample_index);
    return vec2(unpack_pixel((hash ^ hash >> 13) * 0xc2b2ae35u)) * (1.0 / 65536.0) - 0.5;
}

// Averaged alpha would thin or fatten a cutout with distance, so masks never use mipmaps. Once its
// holes or bars are smaller than a pixel, each pixel looks at a random point within itself, which
// keeps the share that is covered and leaves no moiré.
float masking_alpha(Surface surface, Texture texture, ivec2 pixel) {
    Coordinates uv = place_in_image(surface, texture);
    vec2 across = uv.dx * texture.cutout_frequency, down = uv.dy * texture.cutout_frequency;
    vec2 scatter = scatter_at(pixel) * clamp(vec2(dot(across, across), dot(down, down)) - 0.5, 0.0, 1.0);
    return filter_finest(texture, uv.at + uv.dx * scatter.x + uv.dy * scatter.y).a;
}

bool is_cut_out(Mask mask, ivec2 pixel) {
    Surface surface = surface_at(mask.loaded, pixel);
    float texture_alpha = uses(surface.features, 1 << TEXTURE_BASE_COLOR) ? masking_alpha(surface, mask.texture, pixel) : 1.0;
    return uses(surface.features, FEATURE_MASK) && mask.alpha * surface.color.a * texture_alpha < mask.cutoff;
}
