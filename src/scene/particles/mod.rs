//! Particle systems. `docs/particles.md` gives their equations.
//!
//! Particles are numbered in order of birth and die in the same order, so two counts say which are
//! live at any step. A particle's path depends only on its number and on the steps since its birth.
//! Any state can therefore be rebuilt from one lifetime, and a stored state is only a cache.

mod check;
mod pump;
mod reference;
mod schedule;
#[cfg(test)]
mod tests;

use anyhow::{Result, bail};
use glam::{DVec3, Vec3};

pub use self::{
    check::{LARGEST_VALUE, MAX_COLORS, MAX_PARTICLES, MAX_SYSTEMS, MAX_WALLS},
    pump::{Parameter, Pump, PumpParts, PumpSettings},
    reference::{Particle, Reference, Survey},
    schedule::{Column, History, MAX_LIFETIME_STEPS, Moment, STEP_SECONDS, step_at},
};
use super::{Pose, Scene, summary::transformed};
use crate::view::Bounds;

/// A pool of particles that move in a node's space, from an emitter at its origin.
#[derive(Clone, Debug, PartialEq)]
pub struct ParticleSystem {
    pub name: String,
    pub node: usize,
    /// The most that are live at once.
    pub count: u64,
    pub seed: u32,
    pub supply: Supply,
    pub emitter: Emitter,
    pub forces: Forces,
    pub walls: Vec<Wall>,
    pub look: Look,
}

/// When particles are born and when they die. Either kind has been running since before time zero.
#[derive(Clone, Debug, PartialEq)]
pub enum Supply {
    /// At an even rate, each living this many seconds.
    Steady {
        lifetime: f32,
    },
    Pump(Pump),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Emitter {
    pub shape: Shape,
    pub velocity: Vec3,
    /// The greatest speed that is added in a random direction.
    pub scatter: f32,
}

/// Where particles are born. Each is centred on the origin, and an axis has unit length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Point,
    Disc { axis: Vec3, radius: f32 },
    Box { size: Vec3 },
    Cylinder { axis: Vec3, radius: f32, height: f32 },
}

/// As accelerations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Forces {
    pub gravity: Vec3,
    /// At the emitter's centre.
    pub thrust: Vec3,
    /// At the emitter's centre, divided by the density. Particles are pushed down its gradient.
    pub pressure: f32,
    /// The distance at which thrust and pressure have halved.
    pub reach: f32,
    /// Per unit of velocity.
    pub drag: f32,
    /// The most that is added at random along each axis, afresh in every step.
    pub turbulence: f32,
    /// It tells a GPU how long a particle far from its region can be left unstepped.
    pub max_speed: f32,
}

/// Keeps particles in front of a plane, or inside an endless cylinder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wall {
    pub point: Vec3,
    /// A plane's normal or a cylinder's axis, of unit length.
    pub direction: Vec3,
    /// `None` for a plane.
    pub radius: Option<f32>,
    pub friction: f32,
    pub bounce: f32,
    /// A particle that touches it is not drawn again until it is reborn.
    pub absorbs: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Look {
    pub radius: f32,
    pub roughness: f32,
    pub quantity: Quantity,
    /// The values of the quantity that take the first and the last colour.
    pub range: [f32; 2],
    /// Linear, and evenly spaced over the range.
    pub colors: Vec<Vec3>,
}

/// What a droplet's colour shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Quantity {
    #[default]
    Speed,
    Age,
    Pressure,
}

impl ParticleSystem {
    pub fn pump(&self) -> Option<&Pump> {
        match &self.supply {
            Supply::Pump(pump) => Some(pump),
            Supply::Steady { .. } => None,
        }
    }

    /// Runs a pump with `settings` from `step` on, in place of any later changes.
    pub fn change_pump(&mut self, step: i64, settings: PumpSettings) -> Result<()> {
        let Supply::Pump(pump) = &mut self.supply else { bail!("`{}` is not a pump", self.name) };
        pump.change(step, settings, self.count)
    }

    /// The walls as a droplet's centre meets them.
    pub fn inner_walls(&self) -> impl Iterator<Item = Wall> {
        let gap = self.look.radius;
        self.walls.iter().map(move |&wall| match wall.radius {
            Some(radius) => Wall { radius: Some(radius - gap), ..wall },
            None => Wall { point: wall.point + wall.direction * gap, ..wall },
        })
    }

    /// The same system, in a scene whose nodes have moved along by `offset`.
    pub(super) fn renumbered(mut self, offset: usize) -> Self {
        self.node += offset;
        if let Supply::Pump(Pump { parts, .. }) = &mut self.supply {
            parts.nodes = parts.nodes.map(|node| node + offset);
        }
        self
    }
}

impl Scene {
    /// A box round a sample of every system's particles.
    pub fn particle_bounds(&self, pose: &Pose) -> Bounds {
        let placed = |system: &ParticleSystem| {
            transformed(system.survey().bounds, &pose.world_from_node[system.node])
        };
        self.particles.iter().map(placed).fold(Bounds::EMPTY, Bounds::union)
    }

    /// The nodes that pumps move, and where each is at a time.
    pub(super) fn pumped_places(&self, time: f64) -> impl Iterator<Item = (usize, DVec3)> {
        let pumps = self.particles.iter().filter_map(ParticleSystem::pump);
        pumps.flat_map(move |pump| pump.places(step_at(time)))
    }
}

impl Shape {
    pub fn is_round(self) -> bool {
        matches!(self, Self::Disc { .. } | Self::Cylinder { .. })
    }

    /// From the centre to the surface. A round shape's own axis is the second.
    pub fn half_axes(self) -> [Vec3; 3] {
        match self {
            Self::Point => [Vec3::ZERO; 3],
            Self::Box { size } => Vec3::AXES.map(|axis| axis * size / 2.0),
            Self::Disc { axis, radius } => Self::Cylinder { axis, radius, height: 0.0 }.half_axes(),
            Self::Cylinder { axis, radius, height } => {
                let turn = glam::Quat::from_rotation_arc(Vec3::Y, axis);
                [Vec3::X * radius, Vec3::Y * height / 2.0, Vec3::Z * radius].map(|half| turn * half)
            }
        }
    }
}

impl Look {
    /// The colour at a share of the range.
    pub fn color_at(&self, share: f32) -> Vec3 {
        let last = self.colors.len() - 1;
        let along = share.clamp(0.0, 1.0) * last as f32;
        self.colors[along as usize].lerp(self.colors[(along as usize + 1).min(last)], along.fract())
    }
}

impl Quantity {
    /// With its unit, for a scene in metres.
    pub fn label(self) -> &'static str {
        match self {
            Self::Speed => "speed (m/s)",
            Self::Age => "age (s)",
            Self::Pressure => "pressure over density (m²/s²)",
        }
    }
}
