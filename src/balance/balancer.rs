//! The interface of a balancer: what it is told, and what it answers.

use glam::DVec3;

use crate::{
    timing::FrameTiming,
    view::{Rect, View},
};

/// A bounding sphere of part of the scene, for guessing costs where nothing was measured.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Landmark {
    pub center: DVec3,
    pub radius: f64,
    pub triangles: f64,
}

/// A GPU, and what is known of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Member {
    pub gpu: usize,
    /// Its speed at calibration; the fastest GPU's is 1.
    pub weight: f64,
    /// Its time for work that takes the fastest GPU 1 ms, as fitted to recent frames.
    pub slowness: f64,
    /// What a frame costs it however small its region: animating, culling and composing.
    pub fixed_ms: f64,
    pub copy_ms_per_pixel: f64,
}

impl Member {
    /// Its time to do `load_ms` of the fastest GPU's work and to send `pixels`.
    pub(super) fn variable_ms(&self, load_ms: f64, pixels: u64) -> f64 {
        self.slowness * load_ms + self.copy_ms_per_pixel * pixels as f64
    }
}

/// A frame to be split.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub view: &'a View,
    /// The pixels that each region must also draw on every side.
    pub halo: u32,
    /// The team has at least one member, and no more than the frame has rows.
    pub members: &'a [Member],
    pub landmarks: &'a [Landmark],
}

/// Splits one team's frames.
pub trait Balancer: Send {
    /// One rectangle for each member, in order. None is empty, and together they tile the frame.
    fn split(&mut self, request: &Request) -> Vec<Rect>;

    /// Learns from a finished frame, which is usually two behind the next one to be split.
    /// `gpus` lists every GPU, in the team or not.
    fn observe(&mut self, timing: &FrameTiming, gpus: &[Member]);
}
