//! A batch of views of one region: their rectangles, uniforms, visibility buffer and Hi-Z pyramid.

mod depth;
mod extents;
pub mod hiz;
mod targets;
mod uniforms;

pub use self::{
    depth::DepthRange,
    extents::{Extents, Reaches, cells_touched},
    targets::RasterTargets,
    uniforms::uniforms,
};
