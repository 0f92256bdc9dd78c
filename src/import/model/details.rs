//! Finding the details that single precision would distort, because they lie far from the origin.

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::part::{Part, RUN};
use crate::scene::Topology;

/// How far a vertex may be moved, as a share of the longest edge that meets it. The longest is
/// taken so that the slivers which every scan has do not count as details.
const TOLERANCE: f32 = 1.0 / 2048.0;
/// Nor may it be moved by more than this share of the shortest, which would flatten a long, thin part.
const WIDTH_TOLERANCE: f32 = 1.0 / 4.0;
/// Most exporters print six decimals, so an error below this is no larger than the file's own. It
/// counts only where it passes [`RUIN`], as it can in a model of something microscopic.
const PRINTED_STEP: f32 = 1e-6;
const RUIN: f32 = 1.0 / 16.0;
/// Points have no shape to distort, so they may be moved by this share of the gap between them.
const POINT_TOLERANCE: f32 = 1.0 / 32.0;
/// A detail takes its surroundings along, out to this share of its distance from the origin.
const SURROUNDINGS: f32 = 1.0 / 32.0;

/// A vertex that rounding moves too far.
pub struct Detail {
    pub place: DVec3,
    /// How far it may be moved.
    pub tolerance: f32,
    /// How far round it other vertices should share its origin.
    pub reach: f32,
}

pub fn find(part: &Part) -> Vec<Detail> {
    if part.residuals.is_empty() {
        return Vec::new();
    }
    let detail = |vertex: u32, tolerance: f32| {
        let size = |list: &[Vec3]| extent(list[vertex as usize]);
        (tolerance > 0.0 && size(&part.residuals) > tolerance).then(|| Detail {
            place: part.place(vertex),
            tolerance,
            reach: size(&part.mesh.positions) * SURROUNDINGS,
        })
    };
    let (indices, points) = (&part.mesh.indices, part.points());
    if part.mesh.topology == Topology::Points {
        // Points that are neighbours in the file are nearly always neighbours in space.
        let at = |index: usize| {
            let gaps =
                indices[index + 1..].iter().take(2).map(|&to| points.edge(indices[index], to));
            let gap = gaps.map(extent).filter(|&gap| gap > 0.0).reduce(f32::min)?;
            detail(indices[index], tolerance(gap, POINT_TOLERANCE))
        };
        return (0..indices.len()).into_par_iter().with_min_len(RUN).filter_map(at).collect();
    }
    if !has_small_primitives(part) {
        return Vec::new();
    }
    let mut lengths = vec![(f32::INFINITY, 0.0_f32); part.mesh.positions.len()];
    for corners in indices.chunks_exact(part.mesh.topology.corners()) {
        for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            let length = extent(points.edge(from, to));
            for vertex in [from, to] {
                let (shortest, longest) = &mut lengths[vertex as usize];
                *longest = longest.max(length);
                *shortest = if length > 0.0 { shortest.min(length) } else { *shortest };
            }
        }
    }
    let allowed = |(shortest, longest): (f32, f32)| {
        tolerance(longest, TOLERANCE).min((shortest * WIDTH_TOLERANCE).max(PRINTED_STEP))
    };
    (0..).zip(lengths).filter_map(|(vertex, lengths)| detail(vertex, allowed(lengths))).collect()
}

/// A quick look, which is all that most meshes need.
fn has_small_primitives(part: &Part) -> bool {
    let errors = part.residuals.par_iter().with_min_len(RUN).map(|&residual| extent(residual));
    let worst = errors.reduce(|| 0.0, f32::max);
    let small = worst / if worst > PRINTED_STEP { TOLERANCE } else { RUIN };
    let (mesh, rounded) = (&part.mesh, part.shape());
    let primitives = mesh.indices.par_chunks_exact(mesh.topology.corners()).with_min_len(RUN);
    let thin = worst / WIDTH_TOLERANCE + 2.0 * worst;
    primitives.any(|corners| {
        let length =
            |from: usize| extent(rounded.edge(corners[from], corners[(from + 1) % corners.len()]));
        (0..corners.len() - 1).all(|from| length(from) <= small)
            || worst > PRINTED_STEP && (0..corners.len()).any(|from| length(from) <= thin)
    })
}

fn tolerance(size: f32, share: f32) -> f32 {
    (size * share).max(PRINTED_STEP.min(size * RUIN))
}

fn extent(vector: Vec3) -> f32 {
    vector.abs().max_element()
}
