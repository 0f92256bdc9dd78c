//! The growing list of texels that a scene is packed into.

use anyhow::{Result, ensure};
use bytemuck::Pod;
use rayon::prelude::*;

pub type Texel = [u32; 4];

pub const TEXEL_BYTES: u64 = size_of::<Texel>() as u64;
/// Eight pages of 2 GiB.
const MAX_TEXELS: usize = 1 << 30;

pub(super) struct Heap(Vec<Texel>);

/// How many texels one `T` takes.
pub(super) const fn texels_of<T>() -> u32 {
    (size_of::<T>() / size_of::<Texel>()) as u32
}

impl Heap {
    /// Keeps address 0 free to mean "none".
    pub fn new() -> Self {
        Self(vec![Texel::default()])
    }

    pub fn end(&self) -> u32 {
        self.0.len() as u32
    }

    /// Appends zeroed texels, and returns their address.
    pub fn reserve(&mut self, count: usize) -> Result<u32> {
        let address = self.end_with_room_for(count)?;
        self.0.resize(self.0.len() + count, Texel::default());
        Ok(address)
    }

    pub fn push<T: Pod>(&mut self, items: &[T]) -> Result<u32> {
        let address = self.reserve(size_of_val(items).div_ceil(size_of::<Texel>()))?;
        self.write(address, items);
        Ok(address)
    }

    /// Appends `count` texels, made on all cores if there are many.
    pub fn generate(
        &mut self,
        count: usize,
        texel: impl Fn(usize) -> Texel + Send + Sync,
    ) -> Result<u32> {
        let address = self.end_with_room_for(count)?;
        self.0.par_extend((0..count).into_par_iter().with_min_len(1 << 14).map(texel));
        Ok(address)
    }

    pub fn write<T: Pod>(&mut self, address: u32, items: &[T]) {
        let words: &[u32] = bytemuck::cast_slice(items);
        self.0[address as usize..].as_flattened_mut()[..words.len()].copy_from_slice(words);
    }

    pub fn duplicate(&mut self, source: u32, count: u32, target: u32) {
        self.0.copy_within(source as usize..(source + count) as usize, target as usize);
    }

    pub fn end_with_room_for(&self, count: usize) -> Result<u32> {
        let needed = indicatif::HumanBytes((self.0.len() + count) as u64 * TEXEL_BYTES);
        ensure!(
            self.0.len() + count <= MAX_TEXELS,
            "the scene needs {needed} or more on each GPU, and the limit is 16 GiB"
        );
        Ok(self.end())
    }

    pub fn into_texels(self) -> Vec<Texel> {
        self.0
    }
}
