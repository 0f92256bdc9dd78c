//! Flat sheets whose sides have different corners, because one has more along an edge or inside.
//!
//! Triangles that touch and face one way make a patch. Two patches that overlap back to back are
//! taken to coincide if they have the same area and the same centroid.

use glam::{DVec3, I16Vec3};
use hashbrown::HashSet;
use rayon::prelude::*;

use super::{PARALLEL, Surfaces, Triangle};
use crate::import::model::part::RUN;

/// Normals are sorted into cells, with this many to a unit.
const CELLS: f64 = 256.0;
/// The greatest share by which the two sides of a sheet may differ, in area and in place.
const TOLERANCE: f64 = 1e-3;
/// No more patches than this are followed through one place.
const MAX_PATCHES: usize = 64;

/// The triangles of the patches that coincide. Only those that `overlaps` pairs are compared.
pub fn coincident(surfaces: &Surfaces, overlaps: &[[Triangle; 2]]) -> Vec<Triangle> {
    let triangles = parallel_to(surfaces, overlaps.as_flattened());
    let patch_of = patches(surfaces, &triangles);
    let mut moments = vec![Moments::default(); triangles.len()];
    for (&triangle, &patch) in triangles.iter().zip(&patch_of) {
        moments[patch].add(surfaces, triangle);
    }
    let mut is_twin = vec![false; triangles.len()];
    for pair in overlaps {
        if let [Ok(front), Ok(back)] = pair.map(|it| triangles.binary_search(&it))
            && moments[patch_of[front]].matches(&moments[patch_of[back]])
        {
            (is_twin[patch_of[front]], is_twin[patch_of[back]]) = (true, true);
        }
    }
    triangles.into_iter().zip(patch_of).filter(|it| is_twin[it.1]).map(|it| it.0).collect()
}

/// The triangles that face as some seed does, in order. In a scan they are few.
fn parallel_to(surfaces: &Surfaces, seeds: &[Triangle]) -> Vec<Triangle> {
    let cell = |triangle| (surfaces.facing(triangle) * CELLS).as_i16vec3();
    let cells: HashSet<_> = seeds.iter().map(|&seed| cell(seed)).collect();
    let neighbours = (0..27).map(|at| I16Vec3::new(at % 3, at / 3 % 3, at / 9) - 1);
    let near: HashSet<_> = neighbours.flat_map(|by| cells.iter().map(move |it| *it + by)).collect();
    let all = surfaces.parts.par_iter().enumerate().flat_map(|(number, part)| {
        let numbers = (0..part.mesh.primitive_count() as u32).into_par_iter().with_min_len(RUN);
        numbers.map(move |at| (number as u32, at))
    });
    all.filter(|&triangle| near.contains(&cell(triangle))).collect()
}

/// For each triangle, the number of one that stands for its patch. This is a union-find.
fn patches(surfaces: &Surfaces, triangles: &[Triangle]) -> Vec<usize> {
    let with_place = |at: usize| (surfaces.corner_fingerprint(triangles[at / 3], at % 3), at / 3);
    let mut corners: Vec<_> = (0..3 * triangles.len()).into_par_iter().map(with_place).collect();
    corners.par_sort_unstable();
    let mut parents = Vec::from_iter(0..triangles.len());
    let mut met: Vec<(usize, DVec3)> = Vec::new();
    for fan in corners.chunk_by(|a, b| a.0 == b.0) {
        met.clear();
        for &(_, at) in fan {
            let facing = surfaces.facing(triangles[at]);
            if let Some(&(other, _)) = met.iter().find(|(_, it)| it.dot(facing) > PARALLEL) {
                let [own, others] = [at, other].map(|it| root(&mut parents, it));
                parents[own.max(others)] = own.min(others);
            } else if met.len() < MAX_PATCHES {
                met.push((at, facing));
            }
        }
    }
    (0..triangles.len()).map(|at| root(&mut parents, at)).collect()
}

fn root(parents: &mut [usize], mut at: usize) -> usize {
    while parents[at] != at {
        parents[at] = parents[parents[at]];
        at = parents[at];
    }
    at
}

#[derive(Clone, Default)]
struct Moments {
    area: f64,
    centroid: DVec3,
}

impl Moments {
    fn add(&mut self, surfaces: &Surfaces, triangle: Triangle) {
        let (part, vertices) = surfaces.get(triangle);
        let [a, b, c] = vertices.map(|vertex| part.place(vertex));
        let area = (b - a).cross(c - a).length() / 2.0;
        if area > 0.0 {
            self.area += area;
            self.centroid = self.centroid.lerp((a + b + c) / 3.0, area / self.area);
        }
    }

    fn matches(&self, other: &Self) -> bool {
        // Only rounding may part them, to single precision or six printed decimals. More slack
        // would let a small piece that has no back vanish from behind.
        let side = self.area.sqrt();
        let step = (1.2e-7 * (self.centroid.abs().max_element() + side)).max(1e-6);
        let slack = (8.0 * step).min(TOLERANCE * side);
        (self.area - other.area).abs() < slack * side
            && self.centroid.distance(other.centroid) < slack
    }
}
