//! The limits on a system's parameters, which go by their names in a scene file.

use std::{fmt::Display, ops::RangeInclusive};

use anyhow::{Result, ensure};
use glam::Vec3;

use super::{Forces, MAX_LIFETIME_STEPS, ParticleSystem, STEP_SECONDS, Shape, Supply};

/// In one scene. One buffer of 2 GiB holds this many positions.
pub const MAX_PARTICLES: u64 = 128_000_000;
pub const MAX_SYSTEMS: usize = 64;
pub const MAX_WALLS: usize = 8;
pub const MAX_COLORS: usize = 8;

/// Within these, no product in a step leaves single precision.
const SMALLEST_VALUE: f32 = 1e-6;
pub const LARGEST_VALUE: f32 = 1e6;

pub(super) fn within<T: PartialOrd + Display>(
    name: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<()> {
    let (least, most) = (range.start(), range.end());
    ensure!(range.contains(&value), "`{name}` is {value}; it must be from {least} to {most}");
    Ok(())
}

fn each_within(name: &str, vector: Vec3, least: f32) -> Result<()> {
    vector.to_array().into_iter().try_for_each(|part| within(name, part, least..=LARGEST_VALUE))
}

impl ParticleSystem {
    /// Names the first parameter that is out of range or not a number.
    pub fn check(&self) -> Result<()> {
        let Self { emitter, look, .. } = self;
        let Forces { gravity, thrust, pressure, reach, drag, turbulence, max_speed } = self.forces;
        within("count", self.count, 0..=MAX_PARTICLES)?;
        if let Supply::Steady { lifetime } = self.supply {
            within("lifetime", lifetime, 0.02..=(MAX_LIFETIME_STEPS as f64 * STEP_SECONDS) as f32)?;
        }
        match emitter.shape {
            Shape::Point => {}
            Shape::Box { size } => each_within("emitter.size", size, 0.0)?,
            Shape::Disc { radius, .. } => within("emitter.radius", radius, 0.0..=LARGEST_VALUE)?,
            Shape::Cylinder { radius, height, .. } => {
                within("emitter.radius", radius, 0.0..=LARGEST_VALUE)?;
                within("emitter.height", height, 0.0..=LARGEST_VALUE)?;
            }
        }
        for (name, vector) in
            [("velocity", emitter.velocity), ("gravity", gravity), ("thrust", thrust)]
        {
            each_within(name, vector, -LARGEST_VALUE)?;
        }
        for (name, value, range) in [
            ("scatter", emitter.scatter, 0.0..=LARGEST_VALUE),
            ("pressure", pressure, 0.0..=LARGEST_VALUE),
            ("reach", reach, SMALLEST_VALUE..=LARGEST_VALUE),
            ("drag", drag, 0.0..=LARGEST_VALUE),
            ("turbulence", turbulence, 0.0..=LARGEST_VALUE),
            ("max_speed", max_speed, SMALLEST_VALUE..=LARGEST_VALUE),
            ("radius", look.radius, SMALLEST_VALUE..=LARGEST_VALUE),
            ("roughness", look.roughness, 0.0..=1.0),
            ("range", look.range[0], 0.0..=LARGEST_VALUE),
            ("range", look.range[1], 0.0..=LARGEST_VALUE),
        ] {
            within(name, value, range)?;
        }
        ensure!(look.range[0] < look.range[1], "`range` must rise; put its lower value first");
        let (colors, walls) = (look.colors.len(), self.walls.len());
        ensure!(
            (1..=MAX_COLORS).contains(&colors),
            "`colors` has {colors}; give 1 to {MAX_COLORS}"
        );
        ensure!(walls <= MAX_WALLS, "`walls` has {walls}; give at most {MAX_WALLS}");
        self.walls.iter().try_for_each(|wall| {
            each_within("walls.point", wall.point, -LARGEST_VALUE)?;
            within("walls.friction", wall.friction, 0.0..=LARGEST_VALUE)?;
            within("walls.bounce", wall.bounce, 0.0..=1.0)?;
            let fits = |radius| within("walls.radius", radius, 2.0 * look.radius..=LARGEST_VALUE);
            wall.radius.map_or(Ok(()), fits)
        })
    }
}
