//! Looks at a packed scene's particle systems, and changes its pumps.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::{
    error::{invalid, or_invalid},
    render::{PackedScene, SceneEditor},
    scene::particles::{ParticleSystem, PumpSettings, step_at},
};

impl PackedScene {
    pub fn particle_systems(&self) -> &[ParticleSystem] {
        &self.source.particles
    }
}

impl SceneEditor<'_> {
    /// Changes a pump's settings from the step after `time`. Frames up to then stay as they were.
    pub fn change_pump(&mut self, system: usize, time: f64, settings: PumpSettings) -> Result<()> {
        ensure!(
            time.is_finite(),
            invalid!("the time is {time}; it must be a finite number of seconds")
        );
        let (scene, step) = (&mut *self.scene, step_at(time) + 1);
        let systems = &mut Arc::make_mut(&mut scene.source).particles;
        let system = systems
            .get_mut(system)
            .with_context(|| invalid!("there is no particle system {system}"))?;
        system.change_pump(step, settings).map_err(or_invalid)?;
        if scene.primitives.particles.note_change(step) {
            scene.forget_pose();
        }
        Ok(())
    }
}
