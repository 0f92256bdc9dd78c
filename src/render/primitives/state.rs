//! What the host keeps for the kinds of primitive that do not lie in the scene's heap.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::{
    particles::{self, PosedParticles, Timeline},
    symbols::{SymbolLayer, SymbolSnapshot},
};
use crate::{
    error::too_large,
    gpu::Gpu,
    render::tuning::Tuning,
    scene::{Pose, Scene},
};

#[derive(Clone)]
pub struct PrimitiveState {
    pub(super) particles: Timeline,
    pub symbols: Option<SymbolLayer>,
}

/// Their state in one frame.
#[derive(Clone)]
pub struct PrimitiveSnapshot {
    pub(super) particles: Arc<PosedParticles>,
    pub(super) symbols: Option<Arc<SymbolSnapshot>>,
    pub(super) first_symbol_id: u32,
}

impl PrimitiveState {
    /// Takes the scene's targets.
    pub fn new(scene: &mut Scene) -> Result<Self> {
        let symbols =
            scene.tracks.take().map(|it| SymbolLayer::new(it, scene.up_direction())).transpose()?;
        Ok(Self { particles: Timeline::default(), symbols })
    }

    /// Whether they make the scene's nodes move with time.
    pub fn animates_nodes(scene: &Scene) -> bool {
        !scene.particles.is_empty()
    }

    /// Their ids follow those of the meshes, which end at `id_end`.
    pub fn check_ids(&self, scene: &Scene, id_end: u32) -> Result<()> {
        let (room, needed) = (u64::from(u32::MAX - id_end), particles::id_count(&scene.particles));
        ensure!(
            needed <= room,
            too_large!(
                "the scene's meshes leave ids for {room} particles, not {needed}; lower their count"
            )
        );
        ensure!(
            self.symbols.is_none() || needed + u64::from(SymbolLayer::ID_COUNT) <= room,
            too_large!("the scene's meshes and particles leave no ids for targets; draw fewer")
        );
        Ok(())
    }

    /// Refuses what cannot fit a GPU beside the `taken` bytes of the rest of the scene.
    pub fn check_fit(scene: &Scene, gpu: &Gpu, tuning: Tuning, taken: u64) -> Result<()> {
        particles::check_fit(
            &scene.particles,
            gpu.adapter().memory.saturating_sub(taken),
            tuning.bank_bytes,
        )
    }

    pub fn frame(
        &mut self,
        scene: &Scene,
        pose: &Arc<Pose>,
        time: f64,
        id_end: u32,
    ) -> PrimitiveSnapshot {
        PrimitiveSnapshot {
            particles: self.particles.posed(&scene.particles, pose, time),
            symbols: self.symbols.as_ref().map(|layer| layer.snapshot(time)),
            first_symbol_id: id_end + particles::id_count(&scene.particles) as u32,
        }
    }
}

impl PrimitiveSnapshot {
    pub fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.particles, &other.particles)
            && self.symbols.as_ref().map(Arc::as_ptr) == other.symbols.as_ref().map(Arc::as_ptr)
    }
}
