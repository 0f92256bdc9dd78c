//! A seeded random walk, with fresh random settings at every step.
//!
//! The eye wanders to and fro along the scene's own route, which keeps it out of walls, while
//! the gaze drifts about the route's.

use std::ops::RangeInclusive;

use crate::{
    settings::Setting,
    split::{Request, Script},
    view::Size,
};
use fastrand::Rng;
use glam::{DQuat, DVec2};

/// One step moves this many seconds along the route. Negative steps go backwards.
const STRIDE: RangeInclusive<f64> = -0.5..=1.0;
/// One step turns the gaze by at most these radians, sideways and up.
const TURN: DVec2 = DVec2::new(0.15, 0.05);
/// The part of the gaze's drift that is left after each step.
const PERSISTENCE: f64 = 0.8;

/// A setting that is varied.
#[derive(Clone)]
pub struct VariedSetting {
    pub setting: &'static Setting,
    pub range: RangeInclusive<f64>,
}

#[derive(Debug, PartialEq)]
pub struct WalkStep {
    pub request: Request,
    pub gpus: usize,
}

pub struct Walk<'a> {
    random: Rng,
    script: Script,
    size: Size,
    axes: &'a [VariedSetting],
    gpu_count: usize,
    time: f64,
    drift: DVec2,
}

impl<'a> Walk<'a> {
    pub fn new(
        seed: u64,
        script: Script,
        size: Size,
        time: f64,
        axes: &'a [VariedSetting],
        gpu_count: usize,
    ) -> Self {
        Self {
            random: Rng::with_seed(seed),
            script,
            size,
            axes,
            gpu_count,
            time,
            drift: DVec2::ZERO,
        }
    }
}

impl Iterator for Walk<'_> {
    type Item = WalkStep;

    fn next(&mut self) -> Option<WalkStep> {
        let random = &mut self.random;
        let stride = STRIDE.start() + random.f64() * (STRIDE.end() - STRIDE.start());
        self.time = ((self.time + stride).abs() * 1e3).round() / 1e3;
        self.drift =
            PERSISTENCE * self.drift + TURN * (2.0 * DVec2::new(random.f64(), random.f64()) - 1.0);

        let mut request = self.script.request(self.size, self.time);
        let camera = &mut request.view.camera;
        let frame = camera.world_from_view();
        let turn =
            DQuat::from_scaled_axis(self.drift.x * frame.y_axis + self.drift.y * frame.x_axis);
        camera.target = camera.eye + turn * (camera.target - camera.eye);
        for VariedSetting { setting, range } in self.axes {
            request.settings = request.settings.with([&setting.pick(range, random.f64())]);
        }
        Some(WalkStep { request, gpus: 1 + (random.f64() * self.gpu_count as f64) as usize })
    }
}
