//! The passes that turn rasterised samples into pixels. `frame.rs` gives their order.

pub mod background;
pub mod guides;
pub mod lights;
pub mod mlaa;
mod post;
pub mod resolve;
mod shading;
pub mod ssao;
pub mod tiles;
pub mod transparency;

pub use self::{post::PostPass, shading::Shading};
