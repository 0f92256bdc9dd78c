//! Load balancing: turns the timings of finished frames into the regions of the next.
//!
//! A [`Schedule`] deals frames to teams of GPUs, and each team's [`Balancer`] splits its frames.
//! Nothing here touches a GPU, a thread or a clock, so all of it runs on simulated timings.

mod bands;
mod cost_map;
mod custom;
mod damper;
mod estimates;
mod forecast;
mod heat;
mod pacer;
mod partition;
mod predictive;
mod rate_filter;
mod schedule;
mod teams;
#[cfg(test)]
mod tests;
mod tree;
mod work;

use std::fmt;

use clap::ValueEnum;
use glam::DVec3;

pub use self::{
    custom::{BadSplit, MakeBalancer},
    heat::cell_costs,
    pacer::Pacer,
    schedule::Schedule,
};
use crate::{
    timing::FrameTiming,
    view::{Rect, View},
};

/// How GPUs share frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    /// Every GPU draws a region of every frame
    #[default]
    Sfr,
    /// GPUs take turns to draw whole frames
    Afr,
    /// Two teams take turns, and each splits its frames
    Hybrid,
    /// The primary GPU draws alone
    Single,
}

impl Mode {
    pub const ALL: [Self; 4] = [Self::Sfr, Self::Afr, Self::Hybrid, Self::Single];
}

/// How a team splits a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Strategy {
    /// Equal bands
    Even,
    /// Bands sized by each GPU's last rows per millisecond
    Factor,
    /// Rectangles cut by the last frame's times, weighted by each GPU's speed
    Tree,
    /// The same, taking all GPUs to be equally fast
    TreeUnweighted,
    /// Rectangles cut by a cost map that follows the camera
    #[default]
    Predictive,
}

impl Strategy {
    pub const ALL: [Self; 5] =
        [Self::Even, Self::Factor, Self::Tree, Self::TreeUnweighted, Self::Predictive];

    pub fn balancer(self) -> Box<dyn Balancer> {
        match self {
            Self::Even => Box::new(bands::Even),
            Self::Factor => Box::<bands::Factor>::default(),
            Self::Tree => Box::new(tree::TreeBalancer::weighted()),
            Self::TreeUnweighted => Box::new(tree::TreeBalancer::unweighted()),
            Self::Predictive => Box::<predictive::Predictive>::default(),
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_option_name(self, f)
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_option_name(self, f)
    }
}

fn write_option_name(value: &impl ValueEnum, f: &mut fmt::Formatter) -> fmt::Result {
    f.pad(value.to_possible_value().ok_or(fmt::Error)?.get_name())
}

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
    fn variable_ms(&self, load_ms: f64, pixels: u64) -> f64 {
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

/// Whether a time can be a measurement. A lost or wrapped timestamp gives one that cannot.
fn is_plausible(ms: f64) -> bool {
    (1e-6..1e7).contains(&ms)
}

/// The smallest value over the largest: 1 when all are equal.
fn evenness(values: &[f64]) -> f64 {
    smallest(values.iter().copied()) / values.iter().copied().fold(0.0, f64::max)
}

fn smallest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::INFINITY, f64::min)
}
