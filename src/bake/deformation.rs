//! A mesh's joint weights and morph targets, as `deform.comp` reads them.

use rayon::prelude::*;

use crate::{layout::Texel, scene::Mesh};

/// Both lists go vertex by vertex, in the order that the meshlets store them.
#[derive(Clone)]
pub struct DeformationInputs {
    pub influence_sets: u32,
    /// For each set, four weights and then four joints.
    pub influences: Vec<Texel>,
    pub morph_targets: u32,
    /// The texels of one target: the position's offset, then those of the normal and tangent if any.
    pub morph_stride: u32,
    pub morph_offsets: Vec<Texel>,
}

impl DeformationInputs {
    pub(super) fn of(mesh: &Mesh, vertices: &[u32]) -> Option<Self> {
        let (sets, targets) = (&mesh.influences, &mesh.morph_targets);
        let moves_normals = targets.iter().any(|target| !target.normals.is_empty());
        let moves_tangents = targets.iter().any(|target| !target.tangents.is_empty());
        let stride = if moves_tangents { 3 } else { 1 + usize::from(moves_normals) };
        let influences = |vertex: usize| {
            sets.iter().flat_map(move |set| {
                [set[vertex].weights.map(f32::to_bits), set[vertex].joints.map(u32::from)]
            })
        };
        let offsets = |vertex: usize| {
            let lists = targets.iter().flat_map(move |it| {
                [&it.positions, &it.normals, &it.tangents].into_iter().take(stride)
            });
            lists.map(move |list| {
                list.get(vertex)
                    .copied()
                    .unwrap_or_default()
                    .extend(0.0)
                    .to_array()
                    .map(f32::to_bits)
            })
        };
        let vertices = || vertices.par_iter().with_min_len(1 << 12).map(|&vertex| vertex as usize);
        (sets.len() + targets.len() > 0).then(|| Self {
            influence_sets: sets.len() as u32,
            influences: vertices().flat_map_iter(influences).collect(),
            morph_targets: targets.len() as u32,
            morph_stride: stride as u32,
            morph_offsets: vertices().flat_map_iter(offsets).collect(),
        })
    }
}
