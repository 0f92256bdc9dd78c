//! The modes and the built-in balancers that a user chooses from.

use std::fmt;

use clap::ValueEnum;

use super::{Balancer, bands, predictive, tree};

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
