//! A heap's buffers on one GPU. One binding reaches only so far, so a large heap takes several.

use std::{sync::Mutex, time::Duration};

use anyhow::{Result, ensure};
use indicatif::HumanBytes;

use super::uploader::Uploader;
use crate::{
    error::too_large,
    gpu::{Buffer, Commands, Gpu, Memory, Purpose, lock},
    layout::{MAX_BANKS, TEXEL_BYTES},
};

pub struct Banks {
    pub buffers: Vec<Buffer>,
    bank_bytes: u64,
}

pub fn check_reach(texels: u32, bank_bytes: u64) -> Result<()> {
    let [needed, room] =
        [u64::from(texels) * TEXEL_BYTES, bank_bytes * u64::from(MAX_BANKS)].map(HumanBytes);
    ensure!(
        needed.0 <= room.0,
        too_large!("the scene's buffers need {needed}, and it has room for {room}")
    );
    Ok(())
}

impl Banks {
    pub fn new(bank_bytes: u64) -> Self {
        Self { buffers: Vec::new(), bank_bytes }
    }

    /// Grows to hold `texels`. The GPU itself copies a bank that it outgrows, so nothing is uploaded again.
    ///
    /// In a linked group every buffer has an instance on each GPU, so they all use those in `shared`.
    pub fn reserve(
        &mut self,
        gpu: &Gpu,
        shared: &Mutex<Vec<Buffer>>,
        texels: u32,
        timeout: Option<Duration>,
    ) -> Result<()> {
        check_reach(texels, self.bank_bytes)?;
        let bytes = u64::from(texels) * TEXEL_BYTES;
        for (index, start) in (0..bytes).step_by(self.bank_bytes as usize).enumerate() {
            let (needed, old) = (self.bank_bytes.min(bytes - start), self.buffers.get(index));
            if old.is_some_and(|old| old.size() >= needed) {
                continue;
            }
            let mut shared = lock(shared);
            if shared.get(index).is_none_or(|it| it.size() < needed) {
                // Room to spare keeps a run of small additions from copying the bank each time.
                let size = old.map_or(0, |old| old.size() / 4 * 5).clamp(needed, self.bank_bytes);
                set(&mut shared, index, Buffer::new(gpu, size, Memory::Shader { texel_words: 4 })?);
            }
            let new = shared[index].clone();
            drop(shared);
            if let Some(old) = old {
                Uploader::run(gpu, Purpose::Upload, timeout, |it| {
                    it.with_room_for(0).map(|it| it.copy(old, 0..old.size(), &new, 0))
                })?;
            }
            set(&mut self.buffers, index, new);
        }
        Ok(())
    }

    pub fn write(&self, commands: &mut Commands, address: u32, mut bytes: &[u8]) -> Result<()> {
        let mut at = u64::from(address) * TEXEL_BYTES;
        while !bytes.is_empty() {
            let offset = at % self.bank_bytes;
            let (part, rest) = bytes.split_at(bytes.len().min((self.bank_bytes - offset) as usize));
            commands.upload(part, &self.buffers[(at / self.bank_bytes) as usize], offset)?;
            (at, bytes) = (at + part.len() as u64, rest);
        }
        Ok(())
    }
}

/// Replaces a bank, or adds the next.
fn set(banks: &mut Vec<Buffer>, index: usize, buffer: Buffer) {
    banks.splice(index..banks.len().min(index + 1), [buffer]);
}
