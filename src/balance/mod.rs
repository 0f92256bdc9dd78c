//! Timings in, regions out.
//!
//! A [`Schedule`] deals frames to teams of GPUs, and each team's [`Balancer`] splits its frames.
//! Nothing here touches a GPU, a thread or a clock, so all of it runs on simulated timings.

mod bands;
mod pacer;
mod schedule;

use std::fmt;

use clap::ValueEnum;
use glam::DVec3;

pub use self::{pacer::Pacer, schedule::Schedule};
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
            _ => Box::<bands::Factor>::default(),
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

/// A GPU in a team.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Member {
    pub gpu: usize,
    /// Its calibrated speed, relative to the other GPUs'.
    pub weight: f64,
}

/// A frame to be split.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub view: &'a View,
    /// The pixels that each region must also draw on every side.
    pub halo: u32,
    /// At least one, and no more than the frame has rows.
    pub members: &'a [Member],
    pub landmarks: &'a [Landmark],
}

/// Splits one team's frames.
pub trait Balancer: Send {
    /// One rectangle for each member, in order. None is empty, and together they tile the frame.
    fn split(&mut self, request: &Request) -> Vec<Rect>;

    /// Learns from a finished frame, which is usually two behind the next one to be split.
    fn observe(&mut self, timing: &FrameTiming);
}

/// Whether a time can be a measurement. A lost or wrapped timestamp gives one that cannot.
fn is_plausible(ms: f64) -> bool {
    (1e-6..1e7).contains(&ms)
}
