//! glTF's metallic-roughness material, with its extensions. All colours are linear.

use glam::{Affine2, Vec3, Vec4};

#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    pub base_color: Vec4,
    pub metallic: f32,
    pub roughness: f32,
    /// Already multiplied by any emissive strength.
    pub emissive: Vec3,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub alpha: Alpha,
    pub double_sided: bool,
    pub workflow: Workflow,
    pub ior: f32,
    pub specular: f32,
    pub specular_color: Vec3,
    pub clearcoat: f32,
    pub clearcoat_roughness: f32,
    pub clearcoat_normal_scale: f32,
    pub sheen_color: Vec3,
    pub sheen_roughness: f32,
    /// Drawn as transparency tinted by the base colour, without refraction.
    pub transmission: f32,
    /// What the volume behind a transmissive surface leaves of white light.
    pub transmission_tint: Vec3,
    /// At most one texture for each slot.
    pub textures: Vec<(Slot, Texture)>,
}

/// A white, half-rough dielectric.
impl Default for Material {
    fn default() -> Self {
        Self {
            base_color: Vec4::ONE,
            metallic: 0.0,
            roughness: 0.5,
            emissive: Vec3::ZERO,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            alpha: Alpha::Opaque,
            double_sided: false,
            workflow: Workflow::MetallicRoughness,
            ior: 1.5,
            specular: 1.0,
            specular_color: Vec3::ONE,
            clearcoat: 0.0,
            clearcoat_roughness: 0.0,
            clearcoat_normal_scale: 1.0,
            sheen_color: Vec3::ZERO,
            sheen_roughness: 0.0,
            transmission: 0.0,
            transmission_tint: Vec3::ONE,
            textures: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    Opaque,
    /// Drawn only where alpha reaches the cutoff.
    Mask {
        cutoff: f32,
    },
    Blend,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workflow {
    MetallicRoughness,
    /// `base_color` is the diffuse colour, `specular_color` the reflectance, and `roughness` one
    /// minus the glossiness. [`Slot::SpecularColor`] carries glossiness in its alpha.
    SpecularGlossiness,
    /// Shows the base colour as it is.
    Unlit,
}

/// What a texture varies. Channels and colour spaces are those of glTF.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    BaseColor,
    MetallicRoughness,
    Normal,
    Occlusion,
    Emissive,
    Specular,
    SpecularColor,
    Clearcoat,
    ClearcoatRoughness,
    ClearcoatNormal,
    SheenColor,
    SheenRoughness,
    Transmission,
}

impl Slot {
    pub const COUNT: usize = Self::Transmission as usize + 1;

    pub fn is_srgb(self) -> bool {
        matches!(self, Self::BaseColor | Self::Emissive | Self::SpecularColor | Self::SheenColor)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Texture {
    pub image: usize,
    pub sampler: Sampler,
    /// Which of a mesh's two sets of coordinates it uses.
    pub uv_set: usize,
    pub uv_transform: Affine2,
}

impl Texture {
    /// A repeating, smoothly filtered image on the first set of coordinates.
    pub fn of(image: usize) -> Self {
        Self { image, sampler: Sampler::default(), uv_set: 0, uv_transform: Affine2::IDENTITY }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    pub wrap: [Wrap; 2],
    pub magnify: Filter,
    pub minify: Filter,
    /// `None` samples the full-size image alone.
    pub mipmap: Option<Filter>,
}

impl Default for Sampler {
    fn default() -> Self {
        let linear = Filter::Linear;
        Self { wrap: [Wrap::Repeat; 2], magnify: linear, minify: linear, mipmap: Some(linear) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    Repeat,
    Mirror,
    Clamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    Nearest,
    Linear,
}

/// Decodes one sRGB channel; both sides run from 0 to 1.
pub fn linear_from_srgb(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

/// Encodes one linear channel as an sRGB byte.
pub fn srgb_byte(linear: f32) -> u8 {
    let encoded =
        if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
    (encoded * 255.0).round() as u8
}
