//! Reads particles back, for tests to compare with the CPU's reference.

use std::any::Any;

use anyhow::{Context, Result};
use glam::Vec3;

use super::{Particles, pool::Pool};
use crate::{
    gpu::{Buffer, Commands, Memory, Purpose},
    layout::{PARTICLE_BLOCK_SIZE, TEXEL_BYTES},
    render::Renderer,
    scene::particles::Particle,
};

impl Renderer {
    /// One system's live particles, oldest first. They are up to date wherever they could reach the
    /// region that was last drawn.
    pub fn particles(&self, system: usize) -> Result<Vec<Particle>> {
        let kind =
            self.kinds.iter().find_map(|kind| (&**kind as &dyn Any).downcast_ref::<Particles>());
        let kind = kind.context("particles are not among the kinds")?;
        let (Pool { positions, velocities, .. }, constants) =
            (&kind.pools[system], kind.bound[system].constants);
        let (bytes, slots) = (positions.size(), (positions.size() / TEXEL_BYTES) as usize);
        let readback = Buffer::new(&self.gpu, 2 * bytes, Memory::Readback)?;
        let mut commands = Commands::new(&self.gpu, Purpose::Draw)?;
        commands.begin()?;
        commands.copy(positions, 0..bytes, &readback, 0);
        commands.copy(velocities, 0..bytes, &readback, bytes);
        commands.finish(None)?;

        let texels: Vec<[u32; 4]> = readback.read(2 * slots);
        let vector = |[x, y, z, _]: [u32; 4]| Vec3::from([x, y, z].map(f32::from_bits));
        let first =
            constants.first_block * PARTICLE_BLOCK_SIZE + constants.dead % PARTICLE_BLOCK_SIZE;
        let particle = |index: u32| {
            let slot = (first + index) as usize % slots;
            let (position, velocity) = (texels[slot], texels[slots + slot]);
            Particle {
                position: vector(position),
                velocity: vector(velocity),
                age: constants.step.wrapping_sub(velocity[3]),
                is_absorbed: position[3] != 0,
            }
        };
        Ok((0..constants.born.wrapping_sub(constants.dead)).map(particle).collect())
    }
}
