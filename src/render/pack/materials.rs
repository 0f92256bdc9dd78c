//! Packs materials, and the textures that they use.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use glam::Vec3;
use rayon::prelude::*;

use super::{heap::Heap, mipmaps::MipChain};
use crate::{
    render::{
        layout::{self, *},
        recording::flag,
    },
    scene::{self, Alpha, Filter, Sampler, Scene, Slot, Workflow, Wrap},
};

// Shaders name slots by number.
const _: () = assert!(
    Slot::Normal as u32 == TEXTURE_NORMAL
        && Slot::SpecularColor as u32 == TEXTURE_SPECULAR_COLOR
        && Slot::Transmission as u32 == TEXTURE_TRANSMISSION
        && FEATURE_TEXTURES == (1 << Slot::COUNT) - 1
);

/// A mip chain, by its index, and how to sample it.
pub type Descriptor = (usize, Sampler);

pub(super) struct PackedMaterial {
    pub address: u32,
    pub features: u32,
}

pub(super) struct Textures {
    /// Each image in use, and whether as sRGB, in the order of `chains`.
    uses: Vec<(usize, bool)>,
    chains: Vec<MipChain>,
    level_tables: Vec<u32>,
    /// Each with its index in the image table.
    descriptors: HashMap<Descriptor, u32>,
}

impl Textures {
    /// Takes the scene's images.
    pub fn new(heap: &mut Heap, scene: &mut Scene) -> Result<Self> {
        let textures = scene.materials.iter().flat_map(|material| &material.textures);
        let uses: BTreeSet<_> =
            textures.map(|(slot, texture)| (texture.image, slot.is_srgb())).collect();
        let mut images = std::mem::take(&mut scene.images);
        let take = |&(image, srgb): &(usize, bool)| {
            let is_used_again = !srgb && uses.contains(&(image, true));
            (
                if is_used_again {
                    images[image].clone()
                } else {
                    std::mem::take(&mut images[image])
                },
                srgb,
            )
        };
        let sources: Vec<_> = uses.iter().map(take).collect();
        let chains: Vec<_> =
            sources.into_par_iter().map(|(image, srgb)| MipChain::new(image, srgb)).collect();
        let level_tables =
            chains.iter().map(|chain| heap.reserve(chain.levels.len())).collect::<Result<_>>()?;
        Ok(Self { uses: Vec::from_iter(uses), chains, level_tables, descriptors: HashMap::new() })
    }

    pub fn pack_material(
        &mut self,
        heap: &mut Heap,
        material: &scene::Material,
    ) -> Result<PackedMaterial> {
        let (mut features, mut textures) = (features_of(material), [0; _]);
        for (slot, texture) in &material.textures {
            features |= 1 << *slot as u32;
            textures[*slot as usize] = heap.push(&[self.pack_texture(texture, slot.is_srgb())])?;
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
        Ok(PackedMaterial { address: heap.push(&[record])?, features })
    }

    pub fn finish(self, heap: &mut Heap) -> Result<(Vec<MipChain>, Vec<Descriptor>)> {
        let mut offset = 0;
        for (chain, &table) in self.chains.iter().zip(&self.level_tables) {
            for (address, level) in (table..).zip(&chain.levels) {
                let (texels, end) = (offset as u32, offset + MipChain::texels_in(level));
                heap.end_with_room_for(end)?;
                heap.write(
                    address,
                    &[Level { size: level.dimensions().into(), texels, unused: 0 }],
                );
                offset = end;
            }
        }
        let mut descriptors = Vec::from_iter(self.descriptors);
        descriptors.sort_unstable_by_key(|&(_, index)| index);
        Ok((self.chains, descriptors.into_iter().map(|(entry, _)| entry).collect()))
    }

    fn pack_texture(&mut self, texture: &scene::Texture, srgb: bool) -> layout::Texture {
        let chain = self.uses.partition_point(|&known| known < (texture.image, srgb));
        let (sampler, next_descriptor) = (texture.sampler, self.descriptors.len() as u32);
        layout::Texture {
            uv_matrix: texture.uv_transform.matrix2.to_cols_array(),
            uv_offset: texture.uv_transform.translation.into(),
            descriptor: *self.descriptors.entry((chain, sampler)).or_insert(next_descriptor),
            flags: flag(srgb, SAMPLE_SRGB)
                | flag(texture.uv_set == 1, SAMPLE_SECOND_UV)
                | flag(sampler.magnify == Filter::Nearest, SAMPLE_MAGNIFY_NEAREST)
                | flag(sampler.minify == Filter::Nearest, SAMPLE_MINIFY_NEAREST)
                | flag(sampler.mipmap == Some(Filter::Nearest), SAMPLE_NEAREST_LEVEL),
            wrap: sampler.wrap.map(|wrap| match wrap {
                Wrap::Repeat => WRAP_REPEAT,
                Wrap::Mirror => WRAP_MIRROR,
                Wrap::Clamp => WRAP_CLAMP,
            }),
            levels: self.level_tables[chain],
            last_level: sampler.mipmap.map_or(0, |_| self.chains[chain].levels.len() as u32 - 1),
        }
    }
}

fn features_of(material: &scene::Material) -> u32 {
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
    workflow
        | flag(material.double_sided, FEATURE_DOUBLE_SIDED)
        | flag(material.emissive != Vec3::ZERO, FEATURE_EMISSIVE)
        | flag(material.clearcoat > 0.0, FEATURE_CLEARCOAT)
        | flag(material.sheen_color != Vec3::ZERO, FEATURE_SHEEN)
        | flag(material.transmission > 0.0, FEATURE_TRANSMISSION)
        | flag(matches!(material.alpha, Alpha::Mask { .. }), FEATURE_MASK)
        | flag(material.alpha == Alpha::Blend, FEATURE_BLEND)
}
