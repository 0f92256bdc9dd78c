//! Spreads frames over GPUs and puts them together again.
//!
//! The [`Engine`] asks a schedule for each frame's regions and hands them to one worker thread per
//! GPU. A worker draws its region and copies it into a link; the compositor, on the primary, copies
//! from the links into one image. A GPU that is lost or hangs is dropped, and the frames in flight
//! are drawn again on the others. Work that is too large is cut smaller, or fails alone.

// `Engine` only joins four parts: `gpus` (the GPUs and their links), `frames` (the frames in flight),
// `loader` (the scene) and `present` (composing and showing, on the primary).

mod bands;
mod engine;
mod extrapolation;
mod frames;
mod gpus;
mod loader;
mod options;
mod present;
mod probes;
mod request;
mod window;

pub use self::{
    bands::{Band, MAX_TILE_SIDE},
    engine::Engine,
    frames::Frame,
    gpus::{GpuStatus, LinkKind, LinkReport},
    options::Options,
    present::{Overlay, OverlayMesh, OverlayVertex},
    request::{Request, Script},
};
pub(crate) use self::{extrapolation::Extrapolation, gpus::count_of_gpus};
