//! Halves the triangles of one group of meshlets, and measures how far that moves its surface.

use glam::{Vec2, Vec3, Vec3A};
use hashbrown::HashMap;
use meshopt::{SimplifyOptions, SimplifyVertex, VertexDataAdapter};

use super::shrinkage::{self, Shrinkage};
use crate::{
    bake::{Aabb, BakedMesh, BakedMeshlet, meshlets::Partition, vertex::Vertex},
    layout::MESHLET_SIZE,
};

/// A change of one in a normal or a colour counts as this many times the size of what it covers.
const NORMAL_WEIGHT: f32 = 0.5;
const COLOR_WEIGHT: f32 = 2.0;
/// For coordinates that are scaled to the group's own span of them.
const UV_WEIGHT: f32 = 8.0;

/// The simplifier's estimate includes those changes. Distances are summed from level to level, which
/// about doubles it.
const ESTIMATE_SHARE: f32 = 0.5;

pub(super) struct Simplified {
    pub vertices: Vec<Vertex>,
    pub partition: Partition,
    /// How far it lies from the group.
    pub distance: f32,
    /// For each meshlet of the group, the share of its outline that is lost: see [`shrinkage`].
    pub shrinkages: Vec<f32>,
}

impl Simplified {
    /// `None` if too little could be removed.
    pub fn of(
        mesh: &BakedMesh,
        group: &[BakedMeshlet],
        is_locked: impl Fn(Vec3) -> bool,
    ) -> Option<Self> {
        let (mut vertices, indices) = weld(mesh, group);
        let mut positions = Vec::from_iter(vertices.iter().map(Vertex::position));
        let adapter =
            VertexDataAdapter::new(bytemuck::cast_slice(&positions), size_of::<Vec3>(), 0);
        let adapter = adapter.expect("whole positions");
        let (attributes, weights) = weighed_attributes(&vertices);
        // Creases in normals and colours may go once they are small, but a texture's seams stay.
        let protection = |(vertex, &first): (&Vertex, &u32)| match vertices[first as usize].uvs() {
            _ if is_locked(vertex.position()) => SimplifyVertex::Lock,
            uvs if uvs == vertex.uvs() => SimplifyVertex::None,
            _ => SimplifyVertex::Protect,
        };
        let first_in_place = meshopt::generate_position_remap(&adapter);
        let protected = Vec::from_iter(vertices.iter().zip(&first_in_place).map(protection));

        let (half, full) = (indices.len() / 6, MESHLET_SIZE as usize);
        let target = if half > full { half / full * full } else { half };
        let mut estimate = 0.0;
        let kept = meshopt::simplify_with_attributes_and_locks(
            &indices,
            &adapter,
            &attributes,
            &weights,
            size_of_val(&weights[..]),
            &protected,
            3 * target,
            f32::MAX,
            // The mesh's own border stays too: another mesh may meet it there.
            SimplifyOptions::LockBorder
                | SimplifyOptions::PreserveFolds
                | SimplifyOptions::Permissive
                | SimplifyOptions::ErrorAbsolute
                | SimplifyOptions::ErrorClamped,
            Some(&mut estimate),
        );
        if kept.is_empty() || kept.len() * 100 > indices.len() * 85 {
            return None;
        }
        let distance = farthest_from(&positions, &kept, ESTIMATE_SHARE * estimate);
        let triangles = [&indices, &kept].map(|indices| indices.as_chunks().0);
        let is_fixed = |vertex: usize| matches!(protected[vertex], SimplifyVertex::Lock);
        let Shrinkage { losses, shift } =
            shrinkage::make_up_for(&mut positions, &first_in_place, is_fixed, triangles);
        vertices.iter_mut().zip(&positions).for_each(|(vertex, &to)| vertex.move_to(to));
        let (distance, mut losses) = (distance + shift, losses.into_iter());
        let partition = Partition::new(&positions, &kept, 3);
        let mean_loss = |meshlet: &BakedMeshlet| {
            let own = losses.by_ref().take(meshlet.primitive_count() as usize);
            let sums: Vec2 = own.map(|(area, loss)| Vec2::new(loss, 1.0) * area).sum();
            sums.x / sums.y.max(f32::MIN_POSITIVE)
        };
        let shrinkages = group.iter().map(mean_loss).collect();
        distance.is_finite().then_some(Self { vertices, partition, distance, shrinkages })
    }
}

/// The group as one indexed mesh.
fn weld(mesh: &BakedMesh, group: &[BakedMeshlet]) -> (Vec<Vertex>, Vec<u32>) {
    let most = group.iter().map(|meshlet| meshlet.vertex_count as usize).sum();
    let (mut known, mut vertices, mut indices) =
        (HashMap::with_capacity(most), Vec::new(), Vec::new());
    for meshlet in group {
        let index = |vertex| {
            *known.entry(vertex).or_insert_with(|| {
                vertices.push(vertex);
                vertices.len() as u32 - 1
            })
        };
        let welded = Vec::from_iter(mesh.vertices(meshlet).map(index));
        indices.extend(mesh.triangles(meshlet).flatten().map(|corner| welded[corner]));
    }
    (vertices, indices)
}

/// For each vertex in turn, the values that vary within the group; and the weight of each.
fn weighed_attributes(vertices: &[Vertex]) -> (Vec<f32>, Vec<f32>) {
    let values = |vertex: &Vertex| {
        let ([x, y, z], [first, second]) = (vertex.normal().to_array(), vertex.uvs());
        let [red, green, blue, alpha] = vertex.color().map(|byte| f32::from(byte) / 255.0);
        [x, y, z, red, green, blue, alpha, first.x, first.y, second.x, second.y]
    };
    let rows = Vec::from_iter(vertices.iter().map(values));
    let weighed = |column: usize| {
        let offsets = rows.iter().map(|row| (row[column] - rows[0][column]).abs());
        let span = offsets.fold(0.0, f32::max);
        let weight = match column {
            0..3 => NORMAL_WEIGHT,
            3..7 => COLOR_WEIGHT,
            _ => UV_WEIGHT / span,
        };
        (span > 0.0 && weight.is_normal()).then_some((column, weight))
    };
    let (columns, weights): (Vec<_>, Vec<_>) = (0..rows[0].len()).filter_map(weighed).unzip();
    // Relative to one vertex, so that large coordinates keep their small differences.
    let offsets = rows.iter().flat_map(|row| columns.iter().map(|&at| row[at] - rows[0][at]));
    (offsets.collect(), weights)
}

/// The greatest distance of any position from the triangles, or `least` if that is more. The
/// simplifier's own estimate is an average, which a thin spike can exceed many times.
fn farthest_from(positions: &[Vec3], indices: &[u32], least: f32) -> f32 {
    let mut is_kept = vec![false; positions.len()];
    indices.iter().for_each(|&index| is_kept[index as usize] = true);
    let triangle = |corners: &[u32; 3]| {
        let corners = corners.map(|corner| positions[corner as usize]);
        let Aabb { min, max } = Aabb::around(corners);
        (Vec3A::from(min), Vec3A::from(max), corners.map(Vec3A::from))
    };
    let triangles = Vec::from_iter(indices.as_chunks().0.iter().map(triangle));
    let (mut farthest, mut start) = (least, 0usize);
    for (&position, _) in positions.iter().zip(is_kept).filter(|(_, is_kept)| !is_kept) {
        let (point, mut nearest) = (Vec3A::from(position), f32::INFINITY);
        // Vertices and triangles keep their order, so the search starts near its last find.
        for index in (start..triangles.len()).chain(0..start) {
            let (min, max, corners) = triangles[index];
            if point.distance_squared(point.min(max).max(min)) < nearest * nearest {
                nearest = nearest.min(distance_to_triangle(point, corners));
            }
            if nearest <= farthest {
                start = index.saturating_sub(MESHLET_SIZE as usize / 2);
                break;
            }
        }
        farthest = farthest.max(nearest);
    }
    farthest
}

fn distance_to_triangle(point: Vec3A, [a, b, c]: [Vec3A; 3]) -> f32 {
    let (normal, edges) = ((b - a).cross(c - a), [(a, b - a), (b, c - b), (c, a - c)]);
    if edges.iter().all(|&(start, edge)| edge.cross(point - start).dot(normal) > 0.0) {
        return (point - a).dot(normal).abs() / normal.length();
    }
    let to_edge = |(start, edge): (Vec3A, Vec3A)| {
        let along = (point - start).dot(edge) / edge.length_squared().max(f32::MIN_POSITIVE);
        point.distance(start + edge * along.clamp(0.0, 1.0))
    };
    edges.map(to_edge).into_iter().fold(f32::INFINITY, f32::min)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_farthest_position_counts_whether_it_lies_over_a_face_or_beside_an_edge() {
        let farthest = |extra: &[Vec3]| {
            let corners = [Vec3::ZERO, Vec3::X * 4.0, Vec3::Y * 4.0];
            farthest_from(&[&corners, extra].concat(), &[0, 1, 2], 0.5)
        };
        assert_eq!(farthest(&[Vec3::new(1.0, 1.0, 0.25)]), 0.5);
        assert_eq!(farthest(&[Vec3::new(1.0, 1.0, -2.0), Vec3::ONE]), 2.0);
        assert_eq!(farthest(&[Vec3::ONE, Vec3::new(2.0, -3.0, 4.0)]), 5.0);
    }
}
