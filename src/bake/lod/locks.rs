//! The positions that simplifying must leave in place, such as those where groups of meshlets meet.
//!
//! A group cannot find them by itself: where a face is doubled to show both sides, no edge looks open.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use glam::Vec3;
use rayon::prelude::*;

use crate::bake::{BakedMesh, BakedMeshlet};

/// Sorted hashes. Two positions that share one are merely both kept.
pub(super) struct LockedVertices(Vec<u64>);

impl LockedVertices {
    /// Locks the positions that two groups or more have.
    pub fn between(mesh: &BakedMesh, groups: &[Vec<BakedMeshlet>]) -> Self {
        let mut keys: Vec<_> =
            groups.par_iter().flat_map_iter(|it| Self::within(mesh, it).0).collect();
        keys.par_sort_unstable();
        Self(keys.chunk_by(u64::eq).filter(|run| run.len() > 1).map(|run| run[0]).collect())
    }

    /// Locks every position of some meshlets.
    pub fn within(mesh: &BakedMesh, meshlets: &[BakedMeshlet]) -> Self {
        let vertices = meshlets.iter().flat_map(|meshlet| mesh.vertices(meshlet));
        let mut keys = Vec::from_iter(vertices.map(|vertex| key(vertex.position())));
        keys.sort_unstable();
        keys.dedup();
        Self(keys)
    }

    pub fn contains(&self, position: Vec3) -> bool {
        !self.0.is_empty() && self.0.binary_search(&key(position)).is_ok()
    }
}

fn key(position: Vec3) -> u64 {
    // Adding zero turns a negative zero positive.
    BuildHasherDefault::<DefaultHasher>::new()
        .hash_one((position + 0.0).to_array().map(f32::to_bits))
}
