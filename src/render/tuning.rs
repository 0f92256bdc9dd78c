//! How the renderer suits itself to a GPU.

use crate::{
    gpu::{Adapter, Gpu},
    layout::{GROUP_SIZE, SOFTWARE_LANES},
};

/// Which rasteriser draws triangles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Raster {
    Compute,
    Hardware,
    /// Hardware for meshlets that are large on screen, and compute for the rest.
    Mixed,
}

impl Raster {
    /// One choice for all GPUs of a run, so that their pixels agree.
    pub fn best_for<'a>(adapters: impl IntoIterator<Item = &'a Adapter>) -> Self {
        if adapters.into_iter().any(Adapter::prefers_compute) { Self::Compute } else { Self::Mixed }
    }
}

/// Makes a GPU act as another would, so that tests reach every path on one driver.
#[derive(Clone, Copy, Debug, Default)]
pub struct Emulation {
    pub without_64_bit_atomics: bool,
    pub without_descriptor_indexing: bool,
    /// A software device shares work among threads, and batches views, as a real GPU does.
    pub as_hardware: bool,
    /// Hi-Z culling runs even where it would not pay.
    pub always_uses_hiz: bool,
    pub max_bank_bytes: Option<u64>,
    pub max_buffer_bytes: Option<u64>,
    /// How far one submission may catch up, in steps of one particle.
    pub max_particle_steps: Option<u32>,
}

/// What one GPU can do, or pretends that it can.
#[derive(Clone, Copy)]
pub struct Tuning {
    pub has_64_bit_atomics: bool,
    pub is_software: bool,
    pub image_table_capacity: usize,
    /// The size of a full bank of the heap, which is a power of two.
    pub bank_bytes: u64,
    /// The most in any buffer that passes write.
    pub max_buffer_bytes: u64,
    pub emulation: Emulation,
}

impl Tuning {
    pub fn new(gpu: &Gpu, emulation: Emulation) -> Self {
        Self {
            has_64_bit_atomics: gpu.has_64_bit_atomics() && !emulation.without_64_bit_atomics,
            is_software: gpu.is_software() && !emulation.as_hardware,
            image_table_capacity: if emulation.without_descriptor_indexing {
                0
            } else {
                gpu.image_table_capacity()
            },
            bank_bytes: 1
                << gpu.max_texel_bytes().min(emulation.max_bank_bytes.unwrap_or(u64::MAX)).ilog2(),
            max_buffer_bytes: gpu
                .max_storage_bytes()
                .min(emulation.max_buffer_bytes.unwrap_or(u64::MAX)),
            emulation,
        }
    }

    /// How many threads share a meshlet or a band. A software device gains nothing from more than
    /// it runs at once.
    pub fn threads_sharing_an_item(&self) -> u32 {
        if self.is_software { SOFTWARE_LANES } else { GROUP_SIZE }
    }
}
