//! Cuts a mesh into compact clusters, and those into compact batches.
//!
//! Median cuts fill every cluster but the last, whatever the mesh's connectivity, so scans, triangle
//! soups and point clouds all come out alike.

use std::ops::Range;

use glam::{Vec3, Vec3A};
use hashbrown::HashMap;
use rayon::prelude::*;

use crate::{
    render::layout::{BATCH_SIZE, CLUSTER_SIZE, CORNER_BITS},
    scene::Mesh,
};

const CLUSTER: usize = CLUSTER_SIZE as usize;
const BATCH: usize = CLUSTER * BATCH_SIZE as usize;

#[derive(Default)]
pub(super) struct Clustering {
    /// For each cluster in turn, the mesh's vertices that it uses.
    pub vertices: Vec<u32>,
    /// Each primitive's corners, as places among its cluster's vertices.
    pub primitives: Vec<u32>,
    pub clusters: Vec<ClusterSpan>,
}

#[derive(Clone)]
pub(super) struct ClusterSpan {
    pub vertices: Range<usize>,
    pub primitive_count: u32,
    pub min: Vec3,
    pub max: Vec3,
}

/// A primitive, and a point in it.
#[derive(Clone, Copy)]
struct Site {
    point: Vec3,
    index: u32,
}

impl Clustering {
    pub fn of(mesh: &Mesh) -> Self {
        let corners = mesh.topology.corners();
        let site = |(index, primitive): (usize, &[u32])| {
            let point =
                primitive.iter().map(|&vertex| mesh.positions[vertex as usize] * 0.25).sum();
            Site { point, index: index as u32 }
        };
        let mut sites: Vec<_> = mesh
            .indices
            .par_chunks_exact(corners)
            .with_min_len(BATCH)
            .enumerate()
            .map(site)
            .collect();
        arrange(&mut sites);
        let batches: Vec<_> =
            sites.par_chunks(BATCH).map(|batch| Self::of_batch(mesh, batch)).collect();
        drop(sites);
        batches.into_iter().reduce(Self::followed_by).unwrap_or_default()
    }

    fn of_batch(mesh: &Mesh, sites: &[Site]) -> Self {
        let corners = mesh.topology.corners();
        let mut out = Self { primitives: Vec::with_capacity(sites.len()), ..Self::default() };
        let mut places = HashMap::new();
        for cluster in sites.chunks(CLUSTER) {
            let first = out.vertices.len();
            places.clear();
            for site in cluster {
                let primitive = &mesh.indices[site.index as usize * corners..][..corners];
                let place = |corner: usize| {
                    let vertex = primitive[corner.min(corners - 1)];
                    let place = *places.entry(vertex).or_insert_with(|| {
                        out.vertices.push(vertex);
                        (out.vertices.len() - 1 - first) as u32
                    });
                    place << (corner as u32 * CORNER_BITS)
                };
                out.primitives.push((0..3).map(place).sum());
            }
            let (min, max) =
                bounds(out.vertices[first..].iter().map(|&v| mesh.positions[v as usize]));
            let vertices = first..out.vertices.len();
            out.clusters.push(ClusterSpan {
                vertices,
                primitive_count: cluster.len() as u32,
                min,
                max,
            });
        }
        out
    }

    fn followed_by(mut self, next: Self) -> Self {
        let offset = self.vertices.len();
        let shift = |span: ClusterSpan| ClusterSpan {
            vertices: span.vertices.start + offset..span.vertices.end + offset,
            ..span
        };
        self.clusters.extend(next.clusters.into_iter().map(shift));
        self.vertices.extend(next.vertices);
        self.primitives.extend(next.primitives);
        self
    }
}

/// Halves across the longest side, at whole batches and then at whole clusters.
fn arrange(sites: &mut [Site]) {
    if sites.len() <= CLUSTER {
        return;
    }
    let unit = if sites.len() > BATCH { BATCH } else { CLUSTER };
    let middle = sites.len().div_ceil(unit) / 2 * unit;
    // A few hundred points show which side is longest.
    let (min, max) = bounds(sites.iter().step_by(sites.len() / 256 + 1).map(|site| site.point));
    match (max - min).max_position() {
        0 => sites.select_nth_unstable_by(middle, |a, b| a.point.x.total_cmp(&b.point.x)),
        1 => sites.select_nth_unstable_by(middle, |a, b| a.point.y.total_cmp(&b.point.y)),
        _ => sites.select_nth_unstable_by(middle, |a, b| a.point.z.total_cmp(&b.point.z)),
    };
    let (low, high) = sites.split_at_mut(middle);
    if unit == BATCH {
        rayon::join(|| arrange(low), || arrange(high));
    } else {
        arrange(low);
        arrange(high);
    }
}

pub(super) fn bounds(points: impl Iterator<Item = Vec3>) -> (Vec3, Vec3) {
    let widen =
        |(min, max): (Vec3A, Vec3A), point: Vec3| (min.min(point.into()), max.max(point.into()));
    let (min, max) = points.fold((Vec3A::INFINITY, Vec3A::NEG_INFINITY), widen);
    (min.into(), max.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clusters_hold_every_triangle_once_with_its_winding() {
        let scene = crate::scene::demo::build("statues", Some(120_000)).unwrap();
        for mesh in &scene.meshes {
            let clustering = Clustering::of(mesh);
            let mut found = Vec::new();
            for (span, words) in
                clustering.clusters.iter().zip(clustering.primitives.chunks(CLUSTER))
            {
                let vertices = &clustering.vertices[span.vertices.clone()];
                let corner = |word: u32, at: u32| {
                    vertices[(word >> (at * CORNER_BITS)) as usize % (1 << CORNER_BITS)]
                };
                assert_eq!(words.len() as u32, span.primitive_count);
                found.extend(words.iter().map(|&word| [0, 1, 2].map(|at| corner(word, at))));
            }
            let mut expected = mesh.indices.as_chunks::<3>().0.to_vec();
            found.sort_unstable();
            expected.sort_unstable();
            assert_eq!(found, expected);
        }
    }
}
