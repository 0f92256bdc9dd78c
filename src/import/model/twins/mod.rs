//! Finding faces that are stored back to back, as exporters do to give a sheet two looks. Each
//! must show from its own side only, or one would hide the other from both.
//!
//! The two sides need not share vertices, nor be cut into the same triangles. A triangle is a twin
//! if at each of its corners it is covered by one that faces the other way, or if it belongs to a
//! flat patch that coincides with one that faces the other way.

mod corners;
mod patches;
mod suspects;

use glam::{DVec3, Vec3};

use super::part::{Part, fingerprint};
use crate::scene::Topology;

/// Normals with a higher cosine than this are parallel, but for the rounding of their corners.
const PARALLEL: f64 = 0.9999;
/// Parts with different origins agree on a place to about 48 bits, so only these many are compared.
const SHARED_BITS: i32 = 40;

/// A part's number, and the triangle's number within it.
type Triangle = (u32, u32);

/// Moves each part's twins to the end of its mesh, and counts them.
pub fn mark_twins(parts: &mut [Part]) {
    let is_surface = |part: &&mut Part| part.mesh.topology == Topology::Triangles;
    let mut parts = Vec::from_iter(parts.iter_mut().filter(is_surface));
    let is_plain = |part: &&mut Part| part.mesh.colors.is_empty() && part.mesh.uvs[0].is_empty();
    if parts.len() <= 1 && parts.iter().all(is_plain) {
        return;
    }
    let surfaces = Surfaces::new(Vec::from_iter(parts.iter().map(|part| &**part)));
    let (mut twins, overlaps) = corners::compare(&surfaces, &suspects::find(&surfaces));
    if !overlaps.is_empty() {
        twins.extend(patches::coincident(&surfaces, &overlaps));
        twins.sort();
        twins.dedup();
    }
    for of_part in twins.chunk_by(|a, b| a.0 == b.0) {
        let part = &mut parts[of_part[0].0 as usize];
        let mut is_twin = vec![false; part.mesh.primitive_count()];
        of_part.iter().for_each(|&(_, triangle)| is_twin[triangle as usize] = true);
        let triangles = || part.mesh.indices.as_chunks::<3>().0.iter().zip(&is_twin);
        let those = |wanted: bool| triangles().filter(move |(_, is_twin)| **is_twin == wanted);
        part.mesh.indices = those(false).chain(those(true)).flat_map(|(&it, _)| it).collect();
        part.twins = of_part.len();
    }
}

/// The parts that are made of triangles.
struct Surfaces<'a> {
    parts: Vec<&'a Part>,
    /// How far the first origin is from zero, if the parts have several.
    remoteness: Option<f64>,
}

impl<'a> Surfaces<'a> {
    fn new(parts: Vec<&'a Part>) -> Self {
        let first = parts[0].origin;
        let has_several = parts.iter().any(|part| part.origin != first);
        Self { parts, remoteness: has_several.then(|| first.abs().max_element()) }
    }

    #[inline]
    fn get(&self, (part, at): Triangle) -> (&Part, &[u32; 3]) {
        let part = self.parts[part as usize];
        (part, &part.mesh.indices.as_chunks().0[at as usize])
    }

    /// A triangle's normal, twice as long as its area.
    #[inline]
    fn normal(&self, triangle: Triangle) -> Vec3 {
        let (part, vertices) = self.get(triangle);
        part.shape().normal(vertices)
    }

    fn facing(&self, triangle: Triangle) -> DVec3 {
        self.normal(triangle).as_dvec3().normalize_or_zero()
    }

    /// The same for all vertices at one place, in whichever part.
    #[inline]
    fn fingerprint(&self, part: &Part, vertex: u32) -> u64 {
        let place = part.place(vertex);
        let Some(remoteness) = self.remoteness else { return fingerprint(place) };
        // Clearing the fraction's bits leaves a power of two.
        let size = place.abs().max_element().max(remoteness).max(1e-30);
        let step = f64::from_bits(size.to_bits() >> 52 << 52) / 2_f64.powi(SHARED_BITS);
        fingerprint((place / step).round() * step)
    }

    fn corner_fingerprint(&self, triangle: Triangle, corner: usize) -> u64 {
        let (part, vertices) = self.get(triangle);
        self.fingerprint(part, vertices[corner])
    }
}
