//! Meshes, as two kinds of primitive: triangles, and points with lines. Both are cut into meshlets,
//! and are culled and shaded alike. Only their rasterisers differ.

mod cull;
mod deform;
mod kind;
mod points;
mod raster;
mod triangles;

pub use self::{kind::Meshlets, points::Points, triangles::Triangles};
