//! Brings one GPU's heap and textures to a snapshot, and binds them.

use std::{
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use anyhow::{Result, ensure};
use indicatif::HumanBytes;

use super::{
    banks::{Banks, check_reach},
    pages::HeldPages,
    textures::{ResidentTextures, SharedTextures, fits_a_table},
    uploader::Uploader,
};
use crate::{
    error::too_large,
    gpu::{Buffer, Commands, Gpu, Purpose},
    layout::{SceneHeader, TEXEL_BYTES},
    render::{
        graph::{Graph, ImageTableHandle, shaders},
        primitives::PrimitiveState,
        scene::{PackedScene, SceneSnapshot},
        tuning::{Emulation, Tuning},
    },
};

/// Changes up to this size go in the frame's own submission. Larger ones go before it, in pieces.
const MAX_INLINE_BYTES: usize = 64 << 20;

/// The memory of one scene on one device, which may be a linked group of GPUs.
#[derive(Default)]
pub struct SharedMemory {
    banks: Mutex<Vec<Buffer>>,
    textures: SharedTextures,
}

pub struct ResidentScene {
    pub(in crate::render) gpu: Gpu,
    pub(in crate::render) tuning: Tuning,
    timeout: Option<Duration>,
    shared: Arc<SharedMemory>,
    held: Weak<SceneSnapshot>,
    heap: Banks,
    pages: HeldPages,
    textures: ResidentTextures,
}

impl ResidentScene {
    /// Says why a scene cannot fit a GPU, with the sizes, without allocating anything.
    pub fn check_fit(gpu: &Gpu, packed: &PackedScene, emulation: Emulation) -> Result<()> {
        let (tuning, textures) = (Tuning::new(gpu, emulation), &packed.contents.textures);
        let [needed, room] = [packed.bytes(), gpu.adapter().memory].map(HumanBytes);
        // A software device's heap is the host's memory, whatever size it claims.
        ensure!(
            gpu.is_software() || needed.0 <= room.0,
            too_large!("the scene needs {needed}, and it has room for {room}")
        );
        check_reach(packed.heap.pages.end(), tuning.bank_bytes)?;
        check_reach(
            if fits_a_table(textures, tuning) { 0 } else { textures.space.end() },
            tuning.bank_bytes,
        )?;
        PrimitiveState::check_fit(&packed.source, gpu, tuning, needed.0)
    }

    /// It holds nothing yet.
    pub fn new(
        gpu: &Gpu,
        shared: Arc<SharedMemory>,
        emulation: Emulation,
        timeout: Option<Duration>,
    ) -> Self {
        let tuning = Tuning::new(gpu, emulation);
        let (heap, textures) = (Banks::new(tuning.bank_bytes), ResidentTextures::new(tuning));
        Self {
            gpu: gpu.clone(),
            tuning,
            timeout,
            shared,
            held: Weak::new(),
            heap,
            pages: HeldPages::default(),
            textures,
        }
    }

    /// Makes room for a snapshot that is yet to come.
    pub fn reserve(&mut self, scene: &SceneSnapshot) -> Result<()> {
        self.heap.reserve(&self.gpu, &self.shared.banks, scene.pages.end(), self.timeout)
    }

    /// Uploads what it lacks of a snapshot, in `frame` if that is given and it is little. Call
    /// [`Self::confirm`] once `frame` is submitted.
    pub fn update(
        &mut self,
        scene: &Arc<SceneSnapshot>,
        frame: Option<&mut Commands>,
    ) -> Result<()> {
        if self.held.as_ptr() == Arc::as_ptr(scene) {
            return Ok(());
        }
        self.held = Weak::new();
        self.reserve(scene)?;
        self.textures.update(
            &self.gpu,
            self.tuning,
            &self.shared.textures,
            &scene.textures,
            self.timeout,
        )?;
        let changes = self.pages.changes(&scene.pages);
        let mut writes = changes
            .iter()
            .map(|&(address, texels)| (address, bytemuck::cast_slice::<_, u8>(texels)));
        if let Some(commands) = frame.filter(|_| {
            writes.clone().map(|(_, bytes)| bytes.len()).sum::<usize>() <= MAX_INLINE_BYTES
        }) {
            return writes
                .try_for_each(|(address, bytes)| self.heap.write(commands, address, bytes));
        }
        Uploader::run(&self.gpu, Purpose::Upload, self.timeout, |uploader| {
            writes.try_for_each(|(address, bytes)| {
                self.heap.write(uploader.with_room_for(bytes.len())?, address, bytes)
            })
        })?;
        self.confirm(scene);
        Ok(())
    }

    pub fn confirm(&mut self, scene: &Arc<SceneSnapshot>) {
        if self.held.as_ptr() != Arc::as_ptr(scene) {
            self.held = Arc::downgrade(scene);
            self.pages.confirm(&scene.pages);
        }
    }

    pub(in crate::render) fn bind(
        &self,
        graph: &mut Graph,
        scene: &SceneSnapshot,
    ) -> (shaders::Heap, shaders::Texture) {
        // Banks that only another snapshot needs must not change this one's pipelines.
        let bank_shift = (self.tuning.bank_bytes / TEXEL_BYTES).ilog2();
        let in_use = |texels: u32| ..texels.div_ceil(1 << bank_shift) as usize;
        let banks = &self.heap.buffers[in_use(scene.pages.end())];
        let texture_banks = match scene.textures.space.end() {
            texels @ 1.. if self.textures.table.is_none() => {
                &self.textures.heap.buffers[in_use(texels)]
            }
            _ => &banks[..1],
        };
        let has_several_banks = banks.len().max(texture_banks.len()) > 1;
        graph.image_table = self.textures.table.clone();
        let heap = shaders::Heap {
            scene: graph.upload(&[SceneHeader { bank_shift, ..scene.header }]),
            has_several_banks,
            heap: graph.import_banks(banks, has_several_banks),
        };
        let texture_heap = graph.import_banks(texture_banks, has_several_banks);
        (
            heap,
            shaders::Texture {
                has_image_table: graph.image_table.is_some(),
                images: ImageTableHandle,
                texture_heap,
            },
        )
    }
}
