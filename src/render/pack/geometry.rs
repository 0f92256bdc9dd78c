//! Packs a mesh's vertices, primitives and clusters.

use anyhow::Result;
use glam::{Vec2, Vec3, Vec3Swizzles};

use super::{
    clusters::{ClusterSpan, Clustering, bounds},
    heap::Heap,
};
use crate::{
    render::{
        layout::{self, *},
        recording::flag,
    },
    scene::{Mesh, Topology},
};

pub(super) struct PackedMesh {
    pub features: u32,
    pub clusters_address: u32,
    pub clusters: Vec<Cluster>,
    pub boxes_address: u32,
    /// One for each batch.
    pub boxes: Vec<layout::Box>,
}

impl PackedMesh {
    pub fn new(heap: &mut Heap, mesh: &Mesh, clustering: &Clustering) -> Result<Self> {
        let features = features_of(mesh);
        let stride = attribute_stride(features);
        let source = |index: usize| clustering.vertices[index] as usize;
        let vertices = heap.generate(clustering.vertices.len(), |index| {
            let [x, y, z] = mesh.positions[source(index)].to_array().map(f32::to_bits);
            [x, y, z, mesh.normals.get(source(index)).map_or(0, |&normal| pack_direction(normal))]
        })?;
        let attributes = heap.generate(clustering.vertices.len() * stride, |index| {
            let vertex = source(index / stride);
            let uv = mesh.uvs[index % stride].get(vertex).copied().unwrap_or_default();
            let color = mesh.colors.get(vertex).map_or(!0, |&color| u32::from_le_bytes(color));
            let tangent = |&[x, y, z, sign]: &[f32; 4]| {
                pack_direction(Vec3::new(x, y, z)) & !1 | u32::from(sign < 0.0)
            };
            [uv.x.to_bits(), uv.y.to_bits(), color, mesh.tangents.get(vertex).map_or(0, tangent)]
        })?;
        let primitives = heap.push(&clustering.primitives)?;

        let cluster = |(index, span): (u32, &ClusterSpan)| {
            let layout::Box { center, extent } = box_between((span.min, span.max));
            Cluster {
                vertices: vertices + span.vertices.start as u32,
                attributes: attributes + (span.vertices.start * stride) as u32,
                primitives: primitives + index * (CLUSTER_SIZE / 4),
                primitive_count: span.primitive_count,
                center,
                extent,
            }
        };
        let batch_box = |batch: &[ClusterSpan]| {
            box_between(bounds(batch.iter().flat_map(|span| [span.min, span.max])))
        };
        let clusters: Vec<_> = (0..).zip(&clustering.clusters).map(cluster).collect();
        let boxes: Vec<_> =
            clustering.clusters.chunks(BATCH_SIZE as usize).map(batch_box).collect();
        Ok(Self {
            features,
            clusters_address: heap.push(&clusters)?,
            clusters,
            boxes_address: heap.push(&boxes)?,
            boxes,
        })
    }
}

pub(super) fn features_of(mesh: &Mesh) -> u32 {
    let (has_colors, has_second_uv) = (!mesh.colors.is_empty(), !mesh.uvs[1].is_empty());
    let has_tangents = !mesh.tangents.is_empty() && !mesh.normals.is_empty();
    let is_stroke = mesh.topology != Topology::Triangles;
    flag(has_colors || has_second_uv || has_tangents || !mesh.uvs[0].is_empty(), FEATURE_ATTRIBUTES)
        | flag(has_colors, FEATURE_COLORS)
        | flag(has_second_uv, FEATURE_SECOND_UV)
        | flag(has_tangents, FEATURE_TANGENTS)
        | flag(mesh.normals.is_empty(), if is_stroke { FEATURE_UNLIT } else { FEATURE_FLAT })
        | flag(mesh.topology == Topology::Points, FEATURE_POINTS)
        | flag(mesh.topology == Topology::Lines, FEATURE_LINES)
}

/// Texels of attributes for each vertex.
pub(super) fn attribute_stride(features: u32) -> usize {
    (features & (FEATURE_ATTRIBUTES | FEATURE_SECOND_UV)).count_ones() as usize
}

fn box_between((min, max): (Vec3, Vec3)) -> layout::Box {
    let (min, max) = (min / 2.0, max / 2.0);
    layout::Box { center: (min + max).extend(0.0).into(), extent: (max - min).extend(0.0).into() }
}

/// Folds a direction onto a square, in two signed halves of a word.
fn pack_direction(direction: Vec3) -> u32 {
    let point = direction.xz() / direction.abs().element_sum();
    let folded = if direction.y < 0.0 {
        (1.0 - Vec2::new(point.y, point.x).abs()).copysign(point)
    } else {
        point
    };
    bytemuck::cast((folded * 32767.0).round().as_i16vec2().to_array())
}
