//! Compares the corners that meet at one place.

use glam::DVec3;
use rayon::prelude::*;

use super::{PARALLEL, Surfaces, Triangle, suspects::Suspect};
use crate::import::model::normals::OPPOSED;

/// Where more corners meet than this, they are not compared, and the triangles' others decide.
const MAX_FAN: usize = 64;

/// The fingerprint of a corner's place, and the corner's number. There are three to a suspect.
type Corner = (u64, usize);

/// The suspects that are covered at every corner, in order. With them come the pairs of triangles
/// that overlap back to back in one plane, and are not both covered.
pub fn compare(surfaces: &Surfaces, suspects: &[Suspect]) -> (Vec<Triangle>, Vec<[Triangle; 2]>) {
    let triangle_of = |corner: usize| suspects[corner / 3].0;
    let doubtful = (0..3 * suspects.len()).into_par_iter().filter(|at| suspects[at / 3].1[at % 3]);
    let with_place = |at: usize| (surfaces.corner_fingerprint(triangle_of(at), at % 3), at);
    let mut corners: Vec<Corner> = doubtful.map(with_place).collect();
    corners.par_sort_unstable();
    let fans = || corners.par_chunk_by(|a, b| a.0 == b.0);
    let wedge = |&(_, corner): &Corner| {
        let (part, vertices) = surfaces.get(triangle_of(corner));
        (corner / 3, Wedge::between(part.points().wedge(vertices, corner % 3)))
    };

    let mut is_twin = Vec::from_iter(suspects.iter().map(|(_, corners)| *corners == [true; 3]));
    let bare = fans().flat_map_iter(|fan| {
        let rivals = || fan.iter().filter(|(_, corner)| is_twin[corner / 3]);
        let count = Some(rivals().count()).filter(|&count| count <= MAX_FAN).unwrap_or(0);
        let wedges = Vec::from_iter(rivals().take(count).map(wedge));
        (0..count).filter_map(move |at| {
            let (suspect, own) = &wedges[at];
            (!wedges.iter().any(|(_, other)| other.backs(own))).then_some(*suspect)
        })
    });
    bare.collect::<Vec<_>>().into_iter().for_each(|suspect| is_twin[suspect] = false);

    let is_open = |fan: &&[Corner]| {
        (2..=MAX_FAN).contains(&fan.len()) && fan.iter().any(|(_, corner)| !is_twin[corner / 3])
    };
    let overlaps = fans().filter(is_open).flat_map_iter(|fan| {
        let wedges = Vec::from_iter(fan.iter().map(wedge));
        let pair = |(suspect, own): &(usize, Wedge)| {
            let (partner, _) = wedges.iter().find(|(_, other)| other.overlaps_flat(own))?;
            Some([*suspect, *partner].map(|at| suspects[at].0))
        };
        Vec::from_iter(wedges.iter().filter(|(suspect, _)| !is_twin[*suspect]).filter_map(pair))
    });
    let twins = suspects.iter().zip(&is_twin).filter(|(_, is_twin)| **is_twin);
    (twins.map(|((triangle, _), _)| *triangle).collect(), overlaps.collect())
}

/// The corner of a triangle, as unit vectors.
struct Wedge {
    edges: [DVec3; 2],
    bisector: DVec3,
    normal: DVec3,
}

impl Wedge {
    fn between(edges @ [first, second]: [DVec3; 2]) -> Self {
        let [bisector, normal] =
            [first + second, first.cross(second)].map(DVec3::normalize_or_zero);
        Self { edges, bisector, normal }
    }

    /// Whether it faces away from `other`, and covers its middle. A neighbour that is merely wound
    /// the wrong way covers nothing.
    fn backs(&self, other: &Self) -> bool {
        let turns_left = |from: DVec3, to: DVec3| from.cross(to).dot(self.normal) > -1e-3;
        self.normal.dot(other.normal) < OPPOSED
            && self.bisector.dot(other.bisector) > 0.0
            && turns_left(self.edges[0], other.bisector)
            && turns_left(other.bisector, self.edges[1])
    }

    fn overlaps_flat(&self, other: &Self) -> bool {
        self.normal.dot(other.normal) < -PARALLEL && (self.backs(other) || other.backs(self))
    }
}
