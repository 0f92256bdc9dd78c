//! Turns assets into what shaders read: meshlets, their BVHs and levels of detail, mipmaps, and
//! lighting tables. These are pure functions, which know of no GPU and of no address in its memory.

mod aabb;
pub mod bvh;
mod cone;
mod cutouts;
mod deformation;
pub mod lod;
mod median_cut;
mod mesh;
mod meshlets;
mod mipmaps;
mod tables;
mod vertex;

pub use self::{
    aabb::Aabb,
    deformation::DeformationInputs,
    median_cut::arranged,
    mesh::{BakedMesh, BakedMeshlet},
    mipmaps::{Content, MipChain},
    tables::LightingTables,
    vertex::stored_attributes,
};
