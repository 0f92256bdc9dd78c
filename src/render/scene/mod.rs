//! The retained scene: how it lies in the heap, how edits change that, and how GPUs follow.
//!
//! The host holds the one true copy, in pages that are copied on write. A frame takes a
//! [`SceneSnapshot`], which shares every page with the last but for those that changed. Each GPU
//! then uploads the difference between the snapshot that it holds and the one that it must draw, be
//! that newer or older. Loading a scene is that same step, from nothing.

mod animation;
mod buckets;
mod contents;
mod deformation;
mod editor;
mod free_list;
mod heap;
mod instance_bvh;
mod instances;
mod landmarks;
mod lights;
mod load;
mod lods;
mod materials;
mod meshes;
mod packed;
mod resident;
mod snapshot;
mod table;
mod textures;

pub use self::{
    editor::{InstanceId, LightId, MaterialId, MeshId, SceneEditor},
    instances::{Shape, rows_of, split_precision},
    packed::PackedScene,
    resident::{ResidentScene, SharedMemory},
    snapshot::{Bucket, SceneSnapshot, ShapeBuckets},
};
