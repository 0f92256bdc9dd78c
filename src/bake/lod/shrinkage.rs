//! Keeps the small, rounded pieces of a mesh from shrinking when they are simplified.
//!
//! Cutting corners only ever shrinks a pebble or a wire. Each loses less than a pixel, but a heap
//! of them loses that share of all the pixels that it covers. A piece that stands free is enlarged
//! again; for any other, the loss is reported.

use glam::Vec3;

/// A piece is rounded if its area seen from one side is under this share of its whole area. Other
/// pieces are parts of a wider surface, whose outline is kept by the error alone.
const OPENNESS: f32 = 0.3;
/// A smaller loss is not worth moving vertices for, and after a larger one so few faces are left
/// that the outline varies with the direction.
const RESTORED_LOSSES: std::ops::Range<f32> = 0.002..0.08;

/// What is left to answer for.
pub(super) struct Shrinkage {
    /// For each triangle there was: its area, and the share of outline that its piece has lost.
    pub losses: Vec<(f32, f32)>,
    /// The most that enlarging moved a vertex.
    pub shift: f32,
}

/// Sums over the triangles of one connected piece.
#[derive(Clone, Copy, Default)]
struct Measures {
    area: f32,
    /// The sum of their normals, each times its area. It is zero for a closed surface.
    vector_area: Vec3,
    volume: f32,
    /// A sum of hashes in which every edge cancels its reverse, so zero unless there is a border.
    border: u64,
}

/// Compares the triangles `before` and `after`, and moves the `positions` of pieces that stand
/// free. `first_in_place` gives each vertex the first that has its position.
pub(super) fn make_up_for(
    positions: &mut [Vec3],
    first_in_place: &[u32],
    is_locked: impl Fn(usize) -> bool,
    [before, after]: [&[[u32; 3]]; 2],
) -> Shrinkage {
    let pieces = pieces_of(first_in_place, before);
    let centers = centers_of(positions, &pieces);
    let piece = |triangle: &[u32; 3]| pieces[triangle[0] as usize];
    let area_of = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
        (b - a).cross(c - a) / 2.0
    };
    let measure = |triangles: &[[u32; 3]]| {
        let mut all = vec![Measures::default(); positions.len()];
        for triangle in triangles {
            let (area, sums) = (area_of(triangle), &mut all[piece(triangle)]);
            let [a, b, c] = triangle.map(|vertex| first_in_place[vertex as usize]);
            sums.area += area.length();
            sums.vector_area += area;
            sums.volume += area.dot(positions[a as usize] - centers[piece(triangle)]) / 3.0;
            sums.border = [(a, b), (b, c), (c, a)]
                .into_iter()
                .map(edge_hash)
                .fold(sums.border, u64::wrapping_add);
        }
        all
    };
    let (old, new) = (measure(before), measure(after));
    let losses = Vec::from_iter(old.iter().zip(new).map(|(&old, new)| loss(old, new)));
    let is_free =
        |(old, loss): (&Measures, &f32)| old.border == 0 && RESTORED_LOSSES.contains(loss);
    let mut is_restored = Vec::from_iter(old.iter().zip(&losses).map(is_free));
    (0..pieces.len())
        .filter(|&vertex| is_locked(vertex))
        .for_each(|vertex| is_restored[pieces[vertex]] = false);

    let left = |piece: usize| if is_restored[piece] { 0.0 } else { losses[piece] };
    let unrestored = before.iter().map(|it| (area_of(it).length(), left(piece(it)))).collect();
    let mut shift = 0.0;
    for (position, &piece) in positions.iter_mut().zip(&pieces).filter(|(_, it)| is_restored[**it])
    {
        let offset = (*position - centers[piece]) * ((1.0 - losses[piece]).sqrt().recip() - 1.0);
        *position += offset;
        shift = offset.length().max(shift);
    }
    Shrinkage { losses: unrestored, shift }
}

fn edge_hash((from, to): (u32, u32)) -> u64 {
    let mixed = |a: u32, b: u32| {
        (u64::from(a) << 32 | u64::from(b))
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .rotate_left(29)
            .wrapping_pow(3)
    };
    mixed(from, to).wrapping_sub(mixed(to, from))
}

/// The mean of each piece's vertices, at the index of the vertex that stands for it.
fn centers_of(positions: &[Vec3], pieces: &[usize]) -> Vec<Vec3> {
    let mut sums = vec![glam::Vec4::ZERO; positions.len()];
    for (&position, &piece) in positions.iter().zip(pieces) {
        sums[piece] += (position - positions[piece]).extend(1.0);
    }
    positions
        .iter()
        .zip(sums)
        .map(|(&first, sum)| first + sum.truncate() / sum.w.max(1.0))
        .collect()
}

/// A convex body's mean outline is a quarter of its area (Cauchy). A rough one loses area but not
/// volume, and a thin plate volume but not area, so the lesser of the two losses counts.
fn loss(old: Measures, new: Measures) -> f32 {
    if new.vector_area.length() > OPENNESS * new.area || old.area == 0.0 {
        return 0.0;
    }
    let by_volume = 1.0 - (new.volume / old.volume).max(0.0).cbrt().powi(2);
    (1.0 - new.area / old.area).min(by_volume).max(0.0)
}

/// For each vertex, one vertex of its connected piece, by union-find.
fn pieces_of(first_in_place: &[u32], triangles: &[[u32; 3]]) -> Vec<usize> {
    fn root(parents: &mut [usize], mut vertex: usize) -> usize {
        while parents[vertex] != vertex {
            parents[vertex] = parents[parents[vertex]];
            vertex = parents[vertex];
        }
        vertex
    }
    let mut parents = Vec::from_iter(first_in_place.iter().map(|&first| first as usize));
    for triangle in triangles {
        let [a, b, c] = triangle.map(|vertex| root(&mut parents, vertex as usize));
        (parents[b], parents[c]) = (a, a);
    }
    (0..parents.len()).map(|vertex| root(&mut parents, vertex)).collect()
}
