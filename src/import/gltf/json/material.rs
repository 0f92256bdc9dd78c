//! The JSON of materials, their extensions and their textures.

use super::{BufferView, Id, Whole, objects};

objects! {
    #[derive(PartialEq, Eq, Hash)]
    Image {
        uri: Option<String>,
        buffer_view: Option<Id<BufferView>>,
    }
    Sampler {
        mag_filter: Whole,
        min_filter: Whole,
        wrap_s: Whole,
        wrap_t: Whole,
    }
    Texture {
        sampler: Option<Id<Sampler>>,
        source: Option<Id<Image>>,
        extensions: TextureExtensions,
    }
    TextureExtensions {
        #[serde(rename = "KHR_texture_basisu")]
        basis: Source,
        #[serde(rename = "EXT_texture_webp")]
        webp: Source,
    }
    Source {
        source: Option<Id<Image>>,
    }
    /// A material's use of a texture; without an index, there is none.
    Map {
        /// Signed, because some exporters write -1 for none.
        index: f64 = -1.0,
        tex_coord: Whole,
        scale: f32 = 1.0,
        strength: f32 = 1.0,
        extensions: MapExtensions,
    }
    MapExtensions {
        #[serde(rename = "KHR_texture_transform")]
        transform: UvTransform,
    }
    UvTransform {
        offset: [f32; 2],
        rotation: f32,
        scale: [f32; 2] = [1.0; 2],
        tex_coord: Option<Whole>,
    }
    Material {
        pbr_metallic_roughness: MetallicRoughness,
        normal_texture: Map,
        occlusion_texture: Map,
        emissive_texture: Map,
        emissive_factor: [f32; 3],
        alpha_mode: String,
        alpha_cutoff: f32 = 0.5,
        double_sided: bool,
        extensions: MaterialExtensions,
    }
    MetallicRoughness {
        base_color_factor: [f32; 4] = [1.0; 4],
        base_color_texture: Map,
        metallic_factor: f32 = 1.0,
        roughness_factor: f32 = 1.0,
        metallic_roughness_texture: Map,
    }
    MaterialExtensions {
        #[serde(rename = "KHR_materials_unlit")]
        unlit: Option<serde::de::IgnoredAny>,
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
        glossy: Option<SpecularGlossiness>,
        #[serde(rename = "KHR_materials_emissive_strength")]
        emission: Emission,
        #[serde(rename = "KHR_materials_ior")]
        refraction: Refraction,
        #[serde(rename = "KHR_materials_specular")]
        specular: Specular,
        #[serde(rename = "KHR_materials_clearcoat")]
        clearcoat: Clearcoat,
        #[serde(rename = "KHR_materials_sheen")]
        sheen: Sheen,
        #[serde(rename = "KHR_materials_transmission")]
        transmission: Transmission,
        #[serde(rename = "KHR_materials_volume")]
        volume: Volume,
    }
    SpecularGlossiness {
        diffuse_factor: [f32; 4] = [1.0; 4],
        diffuse_texture: Map,
        specular_factor: [f32; 3] = [1.0; 3],
        glossiness_factor: f32 = 1.0,
        specular_glossiness_texture: Map,
    }
    Emission {
        emissive_strength: f32 = 1.0,
    }
    Refraction {
        ior: f32 = 1.5,
    }
    Specular {
        specular_factor: f32 = 1.0,
        specular_texture: Map,
        specular_color_factor: [f32; 3] = [1.0; 3],
        specular_color_texture: Map,
    }
    Clearcoat {
        clearcoat_factor: f32,
        clearcoat_texture: Map,
        clearcoat_roughness_factor: f32,
        clearcoat_roughness_texture: Map,
        clearcoat_normal_texture: Map,
    }
    Sheen {
        sheen_color_factor: [f32; 3],
        sheen_color_texture: Map,
        sheen_roughness_factor: f32,
        sheen_roughness_texture: Map,
    }
    Transmission {
        transmission_factor: f32,
        transmission_texture: Map,
    }
    Volume {
        thickness_factor: f32,
        attenuation_distance: Option<f32>,
        attenuation_color: [f32; 3] = [1.0; 3],
    }
}
