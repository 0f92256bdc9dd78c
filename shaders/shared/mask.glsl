// Alpha masks. A rasteriser loads one for each primitive, and asks it about each pixel.

#include "material.glsl"

struct Mask {
    Facet facet;
    Texture texture;
    float alpha;
    float cutoff;
};

Mask mask_of(uint id) {
    Facet facet = facet_of(id);
    Material material = load_Material(facet.placed.instance.material);
    // The second round may round differently, and must not lose a sample that the first kept.
    float cutoff = material.alpha_cutoff - (option(OPTION_SECOND_ROUND) ? 1e-3 : 0.0);
    return Mask(facet, load_Texture(material.textures[TEXTURE_BASE_COLOR]), material.base_color.a, cutoff);
}

bool is_cut_out(Mask mask, ivec2 pixel) {
    Surface surface = surface_at(mask.facet, pixel);
    float texture_alpha = uses(surface.features, 1 << TEXTURE_BASE_COLOR) ? sample_texture(surface, mask.texture).a : 1.0;
    return uses(surface.features, FEATURE_MASK) && mask.alpha * surface.color.a * texture_alpha < mask.cutoff;
}
