//! A material's record, which those of its textures follow.

use std::ops::Range;

use glam::Vec3;

use super::{heap::Heap, textures::TextureSet};
use crate::{
    layout::{self, *},
    scene::{self, Alpha, Slot, Workflow},
};

// Shaders name slots by number.
const _: () = assert!(
    Slot::Normal as u32 == TEXTURE_NORMAL
        && Slot::SpecularColor as u32 == TEXTURE_SPECULAR_COLOR
        && Slot::Transmission as u32 == TEXTURE_TRANSMISSION
        && FEATURE_TEXTURES == (1 << Slot::COUNT) - 1
);

#[derive(Clone)]
pub struct PlacedMaterial {
    pub source: scene::Material,
    pub features: u32,
    pub range: Range<u32>,
}

impl PlacedMaterial {
    /// It is not written yet.
    pub fn new(heap: &mut Heap, source: scene::Material) -> Self {
        let texels = texels_of::<layout::Material>()
            + source.textures.len() as u32 * texels_of::<layout::Texture>();
        Self { features: features_of(&source), range: heap.allocate(texels), source }
    }

    pub fn write(&self, heap: &mut Heap, set: &TextureSet) {
        let (material, first_texture) =
            (&self.source, self.range.start + texels_of::<layout::Material>());
        let mut textures = [0; _];
        for (index, (slot, _)) in (0..).zip(&material.textures) {
            textures[*slot as usize] = first_texture + index * texels_of::<layout::Texture>();
        }
        let record = layout::Material {
            base_color: material.base_color.into(),
            metallic: material.metallic,
            roughness: material.roughness,
            reflectance: ((material.ior - 1.0) / (material.ior + 1.0)).powi(2),
            alpha_cutoff: if let Alpha::Mask { cutoff } = material.alpha { cutoff } else { 0.0 },
            emissive: material.emissive.into(),
            normal_scale: material.normal_scale,
            specular_color: material.specular_color.into(),
            specular: material.specular,
            sheen_color: material.sheen_color.into(),
            sheen_roughness: material.sheen_roughness,
            transmission_tint: material.transmission_tint.into(),
            transmission: material.transmission,
            clearcoat: material.clearcoat,
            clearcoat_roughness: material.clearcoat_roughness,
            clearcoat_normal_scale: material.clearcoat_normal_scale,
            occlusion_strength: material.occlusion_strength,
            textures,
        };
        heap.write(self.range.start, &[record]);
        heap.write(first_texture, &Vec::from_iter(set.records(material)));
    }
}

pub fn features_of(material: &scene::Material) -> u32 {
    let has = |slot| material.textures.iter().any(|&(used, _)| used == slot);
    let has_specular = material.specular != 1.0
        || material.specular_color != Vec3::ONE
        || has(Slot::Specular)
        || has(Slot::SpecularColor);
    let workflow = match material.workflow {
        Workflow::MetallicRoughness => flag(has_specular, FEATURE_SPECULAR),
        Workflow::SpecularGlossiness => FEATURE_GLOSSINESS,
        Workflow::Unlit => FEATURE_UNLIT,
    };
    material.textures.iter().fold(workflow, |features, &(slot, _)| features | 1 << slot as u32)
        | flag(material.double_sided, FEATURE_DOUBLE_SIDED)
        | flag(material.emissive != Vec3::ZERO, FEATURE_EMISSIVE)
        | flag(material.clearcoat > 0.0, FEATURE_CLEARCOAT)
        | flag(material.sheen_color != Vec3::ZERO, FEATURE_SHEEN)
        | flag(material.transmission > 0.0, FEATURE_TRANSMISSION)
        | flag(matches!(material.alpha, Alpha::Mask { .. }), FEATURE_MASK)
        | flag(material.alpha == Alpha::Blend, FEATURE_BLEND)
}
