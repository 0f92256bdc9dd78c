//! A scene's textures on one GPU: in a table of images where it has one that is large enough, or
//! else in a heap that shaders filter themselves.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use anyhow::Result;

use super::{
    banks::Banks,
    uploader::{UPLOAD_BYTES, Uploader},
};
use crate::{
    bake::MipChain,
    gpu::{Buffer, Gpu, Image, ImageTable, Purpose, lock},
    layout::TEXEL_BYTES,
    render::{
        scene::textures::{PlacedChain, TextureSet},
        tuning::Tuning,
    },
    view::Rect,
};

/// What the GPUs of a linked group have in common.
#[derive(Default)]
pub struct SharedTextures {
    banks: Mutex<Vec<Buffer>>,
    /// By the serial numbers of their chains.
    images: Mutex<HashMap<u64, Image>>,
}

pub struct ResidentTextures {
    held: Weak<TextureSet>,
    pub table: Option<ImageTable>,
    images: HashMap<u64, Image>,
    pub heap: Banks,
    chains_in_heap: HashSet<u64>,
}

pub fn fits_a_table(set: &TextureSet, tuning: Tuning) -> bool {
    (1..=tuning.image_table_capacity).contains(&set.descriptors.len())
}

impl ResidentTextures {
    pub fn new(tuning: Tuning) -> Self {
        let (held, table, images, chains_in_heap) = Default::default();
        Self { held, table, images, heap: Banks::new(tuning.bank_bytes), chains_in_heap }
    }

    /// Uploads the chains that it lacks, waits for that, and lets go of those that `set` lacks.
    pub fn update(
        &mut self,
        gpu: &Gpu,
        tuning: Tuning,
        shared: &SharedTextures,
        set: &Arc<TextureSet>,
        timeout: Option<Duration>,
    ) -> Result<()> {
        if self.held.as_ptr() == Arc::as_ptr(set) {
            return Ok(());
        }
        let wanted = HashSet::<u64>::from_iter(set.chains.values().map(|chain| chain.serial));
        (self.held, self.table) = (Weak::new(), None);
        self.images.retain(|serial, _| wanted.contains(serial));
        self.chains_in_heap.retain(|serial| wanted.contains(serial));
        if fits_a_table(set, tuning) {
            // An image's layout is set once for all its instances, so one upload serves the whole group.
            let mut shared = lock(&shared.images);
            shared.retain(|serial, _| wanted.contains(serial));
            shared.extend(self.images.drain());
            let missing = Vec::from_iter(
                set.chains.values().filter(|chain| !shared.contains_key(&chain.serial)),
            );
            let upload = |uploader: &mut _| {
                missing
                    .iter()
                    .map(|it| Ok((it.serial, upload_image(gpu, uploader, &it.mips)?)))
                    .collect()
            };
            shared.extend::<Vec<_>>(Uploader::run(gpu, Purpose::Broadcast, timeout, upload)?);
            self.images.clone_from(&shared);
            let mut descriptors = Vec::from_iter(&set.descriptors);
            descriptors.sort_unstable_by_key(|(_, index)| **index);
            let entries = descriptors
                .iter()
                .map(|((key, sampler), _)| (shared[&set.chains[key].serial].clone(), *sampler));
            self.table = Some(ImageTable::new(gpu, entries.collect())?);
        } else if self.chains_in_heap.len() < wanted.len() {
            self.heap.reserve(gpu, &shared.banks, set.space.end(), timeout)?;
            let mut missing =
                set.chains.values().filter(|chain| !self.chains_in_heap.contains(&chain.serial));
            Uploader::run(gpu, Purpose::Upload, timeout, |uploader| {
                missing.try_for_each(|chain| upload_texels(&self.heap, uploader, chain))
            })?;
            self.chains_in_heap = wanted;
        }
        self.held = Arc::downgrade(set);
        Ok(())
    }
}

fn upload_texels(heap: &Banks, uploader: &mut Uploader, chain: &PlacedChain) -> Result<()> {
    for (address, level) in chain.mips.levels_from(chain.texels.start) {
        let addresses = (address..).step_by(UPLOAD_BYTES / TEXEL_BYTES as usize);
        for (part, address) in level.chunks(UPLOAD_BYTES).zip(addresses) {
            heap.write(uploader.with_room_for(part.len())?, address, part)?;
        }
    }
    Ok(())
}

fn upload_image(gpu: &Gpu, uploader: &mut Uploader, chain: &MipChain) -> Result<Image> {
    let image = Image::texture(gpu, chain.size(), chain.levels.len() as u32, chain.srgb)?;
    for (index, level) in (0..).zip(&chain.levels) {
        let (width, row_bytes) = (level.width(), 4 * level.width() as usize);
        let rows = UPLOAD_BYTES / row_bytes;
        for (part, y) in level.chunks(rows * row_bytes).zip((0..).step_by(rows)) {
            let rect = Rect { x: 0, y, width, height: (part.len() / row_bytes) as u32 };
            uploader.with_room_for(part.len())?.upload_image(part, &image, index, rect)?;
        }
    }
    Ok(image)
}
