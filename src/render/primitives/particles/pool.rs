//! One particle system's state in one GPU's memory.

use anyhow::{Result, ensure};
use indicatif::HumanBytes;

use super::posed::pool_blocks;
use crate::{
    error::too_large,
    gpu::{Buffer, Gpu, Memory},
    layout::{PARTICLE_BLOCK_SIZE, ParticleBlock, TEXEL_BYTES},
    scene::particles::ParticleSystem,
};

/// What a block takes of the positions, and again of the velocities.
const BLOCK_BYTES: u64 = PARTICLE_BLOCK_SIZE as u64 * TEXEL_BYTES;

pub struct Pool {
    pub boxes: Buffer,
    pub positions: Buffer,
    pub velocities: Buffer,
}

impl Pool {
    pub fn new(gpu: &Gpu, blocks: u32) -> Result<Self> {
        let buffer = |block_bytes| {
            Buffer::new(gpu, u64::from(blocks) * block_bytes, Memory::Shader { texel_words: 4 })
        };
        Ok(Self {
            boxes: buffer(size_of::<ParticleBlock>() as u64)?,
            positions: buffer(BLOCK_BYTES)?,
            velocities: buffer(BLOCK_BYTES)?,
        })
    }
}

/// Refuses pools that need more than `room`. Even a software device is held to the memory that it
/// claims, since a pool's size is not bounded by that of any file.
pub fn check_fit(systems: &[ParticleSystem], mut room: u64, buffer_limit: u64) -> Result<()> {
    systems.iter().try_for_each(|system| {
        let block_bytes = 2 * BLOCK_BYTES + size_of::<ParticleBlock>() as u64;
        let needed = u64::from(pool_blocks(system)) * block_bytes;
        let usable = room.min(buffer_limit / BLOCK_BYTES * block_bytes);
        ensure!(
            needed <= usable,
            too_large!(
                "the {} particles of `{}` need {}, and it has room for {}; lower their count",
                system.count,
                system.name,
                HumanBytes(needed),
                HumanBytes(usable)
            )
        );
        room -= needed;
        Ok(())
    })
}
