//! A rod pump: the plunger's motion, and the volume of oil beneath it.

use std::{
    f64::consts::{PI, TAU},
    ops::RangeInclusive,
};

use anyhow::Result;
use glam::DVec3;

use super::{Column, Moment, STEP_SECONDS, check::within};

/// The phase at time zero: well into the upstroke, with oil to see.
const FIRST_PHASE: f64 = 0.33;

/// What can be changed while a pump runs. [`Self::PARAMETERS`] gives the units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PumpSettings {
    pub stroke: f64,
    pub rate: f64,
    pub area: f64,
    pub dead_space: f64,
    pub water_cut: f64,
    pub released_gas: f64,
    pub gas_factor: f64,
    pub oil_factor: f64,
}

/// One of a pump's settings.
pub struct Parameter {
    pub name: &'static str,
    pub unit: &'static str,
    pub range: RangeInclusive<f64>,
    pub value: fn(&mut PumpSettings) -> &mut f64,
}

impl Default for PumpSettings {
    fn default() -> Self {
        Self {
            stroke: 2.0,
            rate: 15.0,
            area: 0.0015,
            dead_space: 0.5,
            water_cut: 0.5,
            released_gas: 10.0,
            gas_factor: 0.024,
            oil_factor: 1.2,
        }
    }
}

impl PumpSettings {
    /// Within these ranges the oil is renewed in half of the longest lifetime.
    #[rustfmt::skip]
    pub const PARAMETERS: [Parameter; 8] = [
        Parameter { name: "stroke length",     unit: "m",     range: 0.5..=2.3,      value: |s| &mut s.stroke },
        Parameter { name: "stroke rate",       unit: "/min",  range: 6.0..=30.0,     value: |s| &mut s.rate },
        Parameter { name: "plunger area",      unit: "m²",    range: 0.0005..=0.005, value: |s| &mut s.area },
        Parameter { name: "dead space",        unit: "m",     range: 0.3..=0.7,      value: |s| &mut s.dead_space },
        Parameter { name: "water cut",         unit: "",      range: 0.0..=1.0,      value: |s| &mut s.water_cut },
        Parameter { name: "gas released",      unit: "m³/m³", range: 0.0..=50.0,     value: |s| &mut s.released_gas },
        Parameter { name: "gas volume factor", unit: "",      range: 0.002..=0.06,   value: |s| &mut s.gas_factor },
        Parameter { name: "oil volume factor", unit: "",      range: 1.0..=2.0,      value: |s| &mut s.oil_factor },
    ];

    /// Volumes of free gas for each volume of liquid.
    pub fn gas_ratio(&self) -> f64 {
        (1.0 - self.water_cut) * self.released_gas * self.gas_factor / self.oil_factor
    }

    /// The plunger's height above its lowest point. A phase counts strokes, up and then down.
    pub fn travel(&self, phase: f64) -> f64 {
        self.stroke * (1.0 - (TAU * phase.fract()).cos()) / 2.0
    }

    /// Cubic metres of liquid in the barrel.
    pub fn volume(&self, phase: f64) -> f64 {
        (self.dead_space + self.travel(phase)) * self.area / (1.0 + self.gas_ratio())
    }

    /// Cubic metres a second: in through the standing valve, or if negative out through the plunger.
    pub fn flow(&self, phase: f64) -> f64 {
        let speed = PI * self.stroke * self.rate / 60.0 * (TAU * phase.fract()).sin();
        speed * self.area / (1.0 + self.gas_ratio())
    }

    /// The volume that a pool stands for: the default pump's fullest, unless this one holds more.
    pub fn pool_volume(&self) -> f64 {
        self.volume(0.5).max(Self::default().volume(0.5))
    }

    fn live(&self, phase: f64, count: u64) -> i64 {
        (self.volume(phase) / self.pool_volume() * count as f64).round() as i64
    }

    /// Particles drawn in since phase zero.
    fn intake(&self, phase: f64, count: u64) -> i64 {
        let gained = |phase| self.live(phase, count) - self.live(0.0, count);
        phase.floor() as i64 * gained(0.5) + gained((phase - phase.floor()).min(0.5))
    }
}

/// The drawn pump. Its barrel stands on the origin, along +Y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PumpParts {
    /// The plunger, the standing valve's ball and the travelling valve's. The pump raises each
    /// from its parent's origin.
    pub nodes: [usize; 3],
    pub valve_lift: f64,
    pub inlet_radius: f32,
    pub column_radius: f32,
}

/// A stretch of time with one choice of settings.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Era {
    settings: PumpSettings,
    /// The step that it starts at, and the phase and the births by then.
    step: i64,
    phase: f64,
    born: i64,
}

impl Era {
    fn phase_at(&self, step: i64) -> f64 {
        self.phase + (step - self.step) as f64 * STEP_SECONDS * self.settings.rate / 60.0
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pump {
    pub parts: PumpParts,
    /// The log of changes. The first era also reaches back without end.
    eras: Vec<Era>,
}

impl Pump {
    pub fn new(parts: PumpParts) -> Self {
        let first = Era { settings: PumpSettings::default(), step: 0, phase: FIRST_PHASE, born: 0 };
        Self { parts, eras: vec![first] }
    }

    /// The settings in force at a step, and the phase then.
    pub fn state(&self, step: i64) -> (PumpSettings, f64) {
        let era = self.era(step);
        (era.settings, era.phase_at(step))
    }

    /// Earlier steps stay as they were, and the stroke carries on from where it is.
    pub(super) fn change(
        &mut self,
        step: i64,
        mut settings: PumpSettings,
        count: u64,
    ) -> Result<()> {
        for Parameter { name, range, value, .. } in PumpSettings::PARAMETERS {
            within(name, *value(&mut settings), range)?;
        }
        self.eras.truncate(self.eras_by(step - 1));
        let (before, phase) = (self.moment(step - 1, count), self.state(step).1);
        let born = before.born.max(before.dead + settings.live(phase, count));
        self.eras.push(Era { settings, step, phase, born });
        Ok(())
    }

    pub(super) fn moment(&self, step: i64, count: u64) -> Moment {
        let era = self.era(step);
        let (settings, phase) = (&era.settings, era.phase_at(step));
        let born = era.born + settings.intake(phase, count) - settings.intake(era.phase, count);
        let column = Column {
            rise: (settings.pool_volume() / settings.area / count.max(1) as f64) as f32,
            level: (settings.volume(phase) / settings.area) as f32,
            ceiling: (settings.dead_space + settings.travel(phase)) as f32,
            inflow: (settings.flow(phase) / settings.area).max(0.0) as f32,
            discharge: opening(phase + 0.5) as f32,
        };
        Moment { dead: born - settings.live(phase, count), born, column: Some(column) }
    }

    /// Each moving part's node, and where it is.
    pub fn places(&self, step: i64) -> impl Iterator<Item = (usize, DVec3)> {
        let ((settings, phase), lift) = (self.state(step), self.parts.valve_lift);
        let plunger = settings.dead_space + settings.travel(phase);
        let heights = [plunger, lift * opening(phase), lift * opening(phase + 0.5)];
        self.parts.nodes.into_iter().zip(heights.map(|height| DVec3::Y * height))
    }

    fn eras_by(&self, step: i64) -> usize {
        1 + self.eras[1..].partition_point(|era| era.step <= step)
    }

    fn era(&self, step: i64) -> &Era {
        &self.eras[self.eras_by(step) - 1]
    }
}

/// How far the standing valve is open. The travelling one follows half a stroke later.
fn opening(phase: f64) -> f64 {
    (2.0 * (TAU * phase.fract()).sin()).clamp(0.0, 1.0)
}
