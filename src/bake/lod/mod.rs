//! Continuous levels of detail, as in Nanite (Karis and others, 2021).

mod builder;
mod clearance;
mod locks;
mod segment_bvh;
mod shrinkage;
mod simplify;

pub use self::{
    builder::{add_levels, can_simplify},
    clearance::{Surface, measure_clearances},
};
