//! Particle systems as their shaders take them: what never changes, and one step of the rest.

use std::sync::{Arc, Weak};

use glam::{DAffine3, DVec3};

use crate::{
    layout::*,
    render::scene::rows_of,
    scene::{
        Pose,
        particles::{History, Moment, ParticleSystem, Quantity, STEP_SECONDS, step_at},
    },
};

const BLOCK: i64 = PARTICLE_BLOCK_SIZE as i64;

/// The live particles start anywhere in a block, so the ring has one to spare.
pub fn pool_blocks(system: &ParticleSystem) -> u32 {
    system.count.div_ceil(BLOCK as u64) as u32 + 1
}

/// Each slot of every pool has an id.
pub fn id_count(systems: &[ParticleSystem]) -> u64 {
    systems.iter().map(|system| u64::from(pool_blocks(system)) * BLOCK as u64).sum()
}

/// Follows which steps have been shown, to tell when a change rewrites the past.
#[derive(Clone, Default)]
pub struct Timeline {
    latest_step: Option<i64>,
    revision: u64,
    /// The last result, and the pose that it came from.
    last: (Weak<Pose>, Arc<PosedParticles>),
}

/// Every system at one step.
#[derive(Default)]
pub struct PosedParticles {
    pub systems: Vec<PosedSystem>,
    /// Particles that were stepped for another revision had a different past.
    pub revision: u64,
}

impl Timeline {
    pub fn posed(
        &mut self,
        systems: &[ParticleSystem],
        pose: &Arc<Pose>,
        time: f64,
    ) -> Arc<PosedParticles> {
        let step = step_at(time);
        self.latest_step = self.latest_step.max(Some(step));
        if self.last.0.as_ptr() != Arc::as_ptr(pose) {
            let systems = systems
                .iter()
                .map(|it| PosedSystem::new(it, pose.world_from_node[it.node], step))
                .collect();
            self.last = (
                Arc::downgrade(pose),
                Arc::new(PosedParticles { systems, revision: self.revision }),
            );
        }
        self.last.1.clone()
    }

    /// Notes a change from `step` on, and says whether that step has been shown already.
    pub fn note_change(&mut self, step: i64) -> bool {
        let is_past = Some(step) <= self.latest_step;
        if is_past {
            (self.latest_step, self.revision) = (Some(step - 1), self.revision + 1);
        }
        is_past
    }
}

/// One system at one step.
pub struct PosedSystem {
    /// Without what depends on the camera or on other systems.
    constants: ParticleFrame,
    world_from_system: DAffine3,
    pub moments: Vec<ParticleMoment>,
    pub wall_count: u32,
    pub has_turbulence: bool,
    pub is_pumped: bool,
}

impl PosedSystem {
    fn new(system: &ParticleSystem, world_from_system: DAffine3, step: i64) -> Self {
        let History { live, moments, .. } = system.history(step);
        let (first_block, pool_blocks) = (live.start.div_euclid(BLOCK), pool_blocks(system));
        let end_block =
            if live.is_empty() { first_block } else { (live.end - 1).div_euclid(BLOCK) + 1 };
        let scale = world_from_system.matrix3.determinant().abs().cbrt();
        let constants = ParticleFrame {
            step: step as u32,
            moment_count: moments.len() as u32,
            dead: live.start as u32,
            born: live.end as u32,
            first_block: first_block.rem_euclid(pool_blocks.into()) as u32,
            block_count: (end_block - first_block) as u32,
            pool_blocks,
            world_radius: system.look.radius * scale as f32,
            ..fixed_constants(system)
        };
        Self {
            constants,
            world_from_system,
            moments: moments.iter().map(pack_moment).collect(),
            wall_count: system.walls.len() as u32,
            has_turbulence: system.forces.turbulence > 0.0,
            is_pumped: system.pump().is_some(),
        }
    }

    pub fn id_count(&self) -> u32 {
        self.constants.pool_blocks * PARTICLE_BLOCK_SIZE
    }

    pub fn constants(&self, viewpoint: DVec3, first_id: u32) -> ParticleFrame {
        let world_from_system =
            rows_of(DAffine3::from_translation(-viewpoint) * self.world_from_system);
        ParticleFrame { world_from_system, first_id, ..self.constants }
    }
}

fn fixed_constants(system: &ParticleSystem) -> ParticleFrame {
    let ParticleSystem { emitter, forces, look, .. } = system;
    let mut constants = ParticleFrame {
        emitter_axes: emitter.shape.half_axes().map(|axis| axis.extend(0.0).into()),
        velocity: emitter.velocity.into(),
        scatter: emitter.scatter,
        gravity: forces.gravity.into(),
        drag: forces.drag,
        thrust: forces.thrust.into(),
        pressure: forces.pressure,
        reach: forces.reach,
        turbulence: forces.turbulence,
        max_speed: forces.max_speed,
        step_seconds: STEP_SECONDS as f32,
        inlet_radius: system.pump().map_or(0.0, |pump| pump.parts.inlet_radius),
        column_radius: system.pump().map_or(0.0, |pump| pump.parts.column_radius),
        has_round_emitter: emitter.shape.is_round().into(),
        seed: system.seed,
        roughness: look.roughness,
        color_range: look.range,
        color_by: match look.quantity {
            Quantity::Speed => COLOR_BY_SPEED,
            Quantity::Age => COLOR_BY_AGE,
            Quantity::Pressure => COLOR_BY_PRESSURE,
        },
        last_color: look.colors.len() as u32 - 1,
        ..ParticleFrame::default()
    };
    for (packed, color) in constants.colors.iter_mut().zip(&look.colors) {
        *packed = color.extend(1.0).into();
    }
    for (index, wall) in system.inner_walls().enumerate() {
        constants.wall_places[index] = wall.point.extend(wall.radius.unwrap_or(0.0)).into();
        constants.wall_directions[index] = wall.direction.extend(wall.absorbs.into()).into();
        constants.wall_surfaces[index] = [wall.friction, wall.bounce, 0.0, 0.0];
    }
    constants
}

fn pack_moment(moment: &Moment) -> ParticleMoment {
    let column = moment.column.unwrap_or_default();
    ParticleMoment {
        born: moment.born as u32,
        rise: column.rise,
        level: column.level,
        ceiling: column.ceiling,
        inflow: column.inflow,
        discharge: column.discharge,
        unused: [0; 2],
    }
}
