//! The mip chains and samplers that the scene's materials need.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
    sync::{Arc, OnceLock},
};

use anyhow::Result;
use image::RgbaImage;
use rayon::prelude::*;

use super::{
    free_list::FreeList,
    heap::{Heap, check_room},
    table::{Table, unique_number},
};
use crate::{
    bake::{Content, MipChain},
    layout::{self, *},
    scene::{Alpha, Filter, Material, Sampler, Slot, Texture, Wrap},
};

#[derive(Clone)]
pub struct SourceImage {
    pixels: Arc<RgbaImage>,
    is_opaque: OnceLock<bool>,
}

impl From<RgbaImage> for SourceImage {
    fn from(pixels: RgbaImage) -> Self {
        Self { pixels: Arc::new(pixels), is_opaque: OnceLock::new() }
    }
}

/// An image's id, and what its channels mean.
type Use = (usize, Content);

#[derive(Clone, Default)]
pub struct TextureSet {
    pub chains: BTreeMap<Use, PlacedChain>,
    /// Each with its index in a GPU's image table.
    pub descriptors: HashMap<(Use, Sampler), u32>,
    /// A GPU without an image table keeps the texels in a second heap, with these addresses.
    pub space: FreeList,
}

#[derive(Clone)]
pub struct PlacedChain {
    /// Tells a GPU whether it holds this chain already.
    pub serial: u64,
    pub mips: Arc<MipChain>,
    pub texels: Range<u32>,
    cutoff: u8,
    level_table: Range<u32>,
}

/// All that a material asks of the textures.
pub fn demands_of(material: &Material) -> impl Iterator<Item = (Use, Sampler, u8)> {
    material.textures.iter().map(|&(slot, Texture { image, sampler, .. })| {
        let (content, cutoff) = match (slot, material.alpha) {
            (Slot::BaseColor, Alpha::Blend) => (Content::Translucent, 0),
            (Slot::BaseColor, Alpha::Mask { cutoff }) if cutoff > 0.0 => {
                (Content::Translucent, (255.0 * cutoff / material.base_color.w).ceil() as u8)
            }
            _ => (if slot.is_srgb() { Content::Color } else { Content::Data }, 0),
        };
        ((image, content), sampler, cutoff)
    })
}

impl TextureSet {
    /// The set that `materials` need. Chains that this one has are kept, and the others baked.
    pub fn updated<'a>(
        &self,
        heap: &mut Heap,
        images: &Table<SourceImage>,
        materials: impl Iterator<Item = &'a Material>,
    ) -> Result<Self> {
        // Each chain is baked for the least alpha at which any material shows it.
        let (mut cutoffs, mut descriptors) = (BTreeMap::new(), HashMap::new());
        for ((image, content), sampler, cutoff) in materials.flat_map(demands_of) {
            let SourceImage { pixels, is_opaque } = &images.items[&image];
            let is_opaque =
                || *is_opaque.get_or_init(|| pixels.pixels().all(|pixel| pixel[3] == u8::MAX));
            let (content, cutoff) = if content == Content::Translucent && is_opaque() {
                (Content::Color, 0)
            } else {
                (content, cutoff)
            };
            let least = cutoffs.entry((image, content)).or_insert(cutoff);
            *least = cutoff.min(*least);
            let next = descriptors.len() as u32;
            descriptors.entry(((image, content), sampler)).or_insert(next);
        }
        let (mut chains, mut space) = (self.chains.clone(), self.space.clone());
        let unused = Vec::from_iter(
            chains.extract_if(.., |key, chain| cutoffs.get(key) != Some(&chain.cutoff)),
        );
        cutoffs.retain(|key, _| !chains.contains_key(key));
        let bake = |(key @ (image, content), cutoff): (Use, u8)| {
            (key, cutoff, MipChain::new(images.items[&image].pixels.clone(), content, cutoff))
        };
        let baked: Vec<_> = cutoffs.into_par_iter().map(bake).collect();
        unused.iter().for_each(|(_, chain)| space.free(chain.texels.clone()));
        check_room(space.end(), baked.iter().map(|(.., mips)| mips.texel_count()).sum())?;

        unused.into_iter().for_each(|(_, chain)| heap.free(chain.level_table));
        for (key, cutoff, mips) in baked {
            let texels = space.allocate(mips.texel_count() as u32);
            let level = |(texels, level): (u32, &RgbaImage)| Level {
                size: level.dimensions().into(),
                texels,
                unused: 0,
            };
            let level_table = heap.push(&Vec::from_iter(mips.levels_from(texels.start).map(level)));
            chains.insert(
                key,
                PlacedChain {
                    serial: unique_number(),
                    mips: Arc::new(mips),
                    texels,
                    cutoff,
                    level_table,
                },
            );
        }
        Ok(Self { chains, descriptors, space })
    }

    /// The same without any pixels, for GPUs that hold them all.
    pub fn without_pixels(&self) -> Self {
        let mut set = self.clone();
        set.chains.values_mut().for_each(|chain| chain.mips = Arc::default());
        set
    }

    /// One for each of a material's textures, whose demands the set must meet.
    pub fn records<'a>(&'a self, material: &'a Material) -> impl Iterator<Item = layout::Texture> {
        material.textures.iter().zip(demands_of(material)).map(
            |((_, texture), (wanted, sampler, _))| {
                // An image with no transparency is never translucent, and then the chain before is the one.
                let (&key, PlacedChain { mips, level_table, .. }) =
                    self.chains.range(..=wanted).next_back().expect("a baked chain");
                layout::Texture {
                    uv_matrix: texture.uv_transform.matrix2.to_cols_array(),
                    uv_offset: texture.uv_transform.translation.into(),
                    descriptor: self.descriptors[&(key, sampler)],
                    flags: flag(mips.srgb, SAMPLE_SRGB)
                        | flag(texture.uv_set == 1, SAMPLE_SECOND_UV)
                        | flag(sampler.magnify == Filter::Nearest, SAMPLE_MAGNIFY_NEAREST)
                        | flag(sampler.minify == Filter::Nearest, SAMPLE_MINIFY_NEAREST)
                        | flag(sampler.mipmap == Some(Filter::Nearest), SAMPLE_NEAREST_LEVEL),
                    wrap: sampler.wrap.map(|wrap| match wrap {
                        Wrap::Repeat => WRAP_REPEAT,
                        Wrap::Mirror => WRAP_MIRROR,
                        Wrap::Clamp => WRAP_CLAMP,
                    }),
                    levels: level_table.start,
                    last_level: sampler.mipmap.map_or(0, |_| mips.levels.len() as u32 - 1),
                    cutout_frequency: mips.cutout_frequency.into(),
                    unused: [0; _],
                }
            },
        )
    }
}
