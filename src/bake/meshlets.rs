//! Cuts a mesh into compact meshlets.
//!
//! Median cuts fill every meshlet but the last, whatever the mesh's connectivity, so scans, triangle
//! soups and point clouds all come out alike. They take a quarter to a tenth of the time that
//! meshoptimizer's builders do, and store up to a tenth more vertices.

use std::ops::Range;

use glam::Vec3;
use hashbrown::HashMap;
use rayon::prelude::*;

use super::{
    Aabb,
    cone::Cone,
    median_cut::{self, Site},
};
use crate::layout::{CORNER_BITS, MESHLET_SIZE, VERTEX_RUN};

const MESHLET: usize = MESHLET_SIZE as usize;
/// The primitives that one thread takes at a time.
const RUN: usize = 32 * MESHLET;

#[derive(Default)]
pub(super) struct Partition {
    /// For each meshlet in turn, the mesh's vertices that it uses.
    pub vertices: Vec<u32>,
    /// Each primitive's corners, as places among its meshlet's vertices.
    pub primitives: Vec<u32>,
    pub meshlets: Vec<MeshletSpan>,
}

#[derive(Clone)]
pub(super) struct MeshletSpan {
    pub vertices: Range<usize>,
    pub primitive_count: u32,
    pub bounds: Aabb,
    pub cone: Cone,
}

/// The places that a primitive's word holds.
pub(super) fn corners_in(word: u32) -> [usize; 3] {
    [0, 1, 2].map(|corner| (word >> (corner * CORNER_BITS)) as usize % (1 << CORNER_BITS))
}

impl Partition {
    pub fn new(positions: &[Vec3], indices: &[u32], corners: usize) -> Self {
        let site = |(index, primitive): (usize, &[u32])| {
            let point = primitive.iter().map(|&vertex| positions[vertex as usize] * 0.25).sum();
            Site { point, index: index as u32 }
        };
        let mut sites: Vec<_> =
            indices.par_chunks_exact(corners).with_min_len(RUN).enumerate().map(site).collect();
        median_cut::arrange(&mut sites, MESHLET);
        let runs: Vec<_> = sites
            .par_chunks(RUN)
            .map(|run| Self::of_run(positions, indices, corners, run))
            .collect();
        drop(sites);
        runs.into_iter().reduce(Self::followed_by).unwrap_or_default()
    }

    fn of_run(positions: &[Vec3], indices: &[u32], corners: usize, sites: &[Site]) -> Self {
        // Room from the start matters where a scene has a hundred thousand small meshes.
        let (largest, vertices) =
            (sites.len().min(MESHLET), positions.len().min(sites.len() * corners));
        let mut out = Self {
            vertices: Vec::with_capacity(vertices.min(RUN)),
            primitives: Vec::with_capacity(sites.len()),
            meshlets: Vec::with_capacity(sites.len().div_ceil(MESHLET)),
        };
        let mut places = HashMap::with_capacity(vertices.min(largest * corners));
        let mut primitives = Vec::with_capacity(largest);
        for meshlet in sites.chunks(MESHLET) {
            let first = out.vertices.len();
            places.clear();
            // In a loop of its own, these scattered reads wait for memory together.
            primitives.clear();
            primitives.extend(meshlet.iter().map(|site| {
                let primitive = &indices[site.index as usize * corners..][..corners];
                [0, 1, 2].map(|corner: usize| primitive[corner.min(corners - 1)])
            }));
            for primitive in &primitives {
                let place = |corner: usize| {
                    let vertex = primitive[corner];
                    let place = *places.entry(vertex).or_insert_with(|| {
                        out.vertices.push(vertex);
                        (out.vertices.len() - 1 - first) as u32
                    });
                    place << (corner as u32 * CORNER_BITS)
                };
                out.primitives.push((0..3).map(place).sum());
            }
            let points =
                Vec::from_iter(out.vertices[first..].iter().map(|&v| positions[v as usize]));
            let words = out.primitives.rchunks_mut(meshlet.len()).next().unwrap_or_default();
            let runs = (points.len() as u32).div_ceil(VERTEX_RUN);
            words.iter_mut().for_each(|word| *word |= runs << (3 * CORNER_BITS));
            out.meshlets.push(MeshletSpan {
                vertices: first..out.vertices.len(),
                primitive_count: meshlet.len() as u32,
                cone: Cone::around(words.iter().map(|&word| corners_in(word).map(|at| points[at]))),
                bounds: Aabb::around(points),
            });
        }
        out
    }

    fn followed_by(mut self, next: Self) -> Self {
        let offset = self.vertices.len();
        let shift = |span: MeshletSpan| MeshletSpan {
            vertices: span.vertices.start + offset..span.vertices.end + offset,
            ..span
        };
        self.meshlets.extend(next.meshlets.into_iter().map(shift));
        self.vertices.extend(next.vertices);
        self.primitives.extend(next.primitives);
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn meshlets_hold_every_triangle_once_with_its_winding() {
        let scene = crate::scene::demo::build("statues", Some(120_000)).unwrap();
        for mesh in &scene.meshes {
            let partition = Partition::new(&mesh.positions, &mesh.indices, 3);
            let mut found = Vec::new();
            for (span, words) in partition.meshlets.iter().zip(partition.primitives.chunks(MESHLET))
            {
                let vertices = &partition.vertices[span.vertices.clone()];
                assert_eq!(words.len() as u32, span.primitive_count);
                found.extend(words.iter().map(|&word| corners_in(word).map(|at| vertices[at])));
            }
            let mut expected = mesh.indices.as_chunks::<3>().0.to_vec();
            found.sort_unstable();
            expected.sort_unstable();
            assert_eq!(found, expected);
        }
    }
}
