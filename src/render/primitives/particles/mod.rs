//! Particles, which are stepped and drawn on the GPU.
//!
//! A frame's particles follow from its time alone, so a GPU's pools are only a cache: it steps the
//! blocks that may reach its region, and catches the rest up if they come near.

mod control;
mod kind;
mod pool;
mod posed;
#[cfg(feature = "testing")]
mod readback;

pub use self::{
    kind::Particles,
    pool::check_fit,
    posed::{PosedParticles, Timeline, id_count},
};
