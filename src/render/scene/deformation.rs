//! Gives a skinned or morphed instance its own copy of its mesh for the GPU to pose.

use anyhow::Result;

use super::{heap::Heap, meshes::PlacedMesh};
use crate::{
    bake::{
        Aabb, BakedMesh,
        bvh::{self, Subtree},
        stored_attributes,
    },
    layout::{Deformation, FEATURE_TANGENTS, Meshlet, Node, texels_of},
};

/// Where the pose of one instance lies.
#[derive(Clone, Copy, Default)]
pub struct PoseAddresses {
    /// `None` without a skin.
    pub joints: Option<u32>,
    /// Address 0 stands for weights that are all zero.
    pub morph_weights: u32,
}

/// `None` if nothing deforms the mesh. Only its meshlets' boxes are fitted anew, so the nodes above
/// them are endless.
pub fn posable_copy(
    heap: &mut Heap,
    baked: &BakedMesh,
    rest: &PlacedMesh,
    pose: PoseAddresses,
) -> Result<Option<PlacedMesh>> {
    let Some(inputs) = baked.deformation.as_ref().filter(|_| rest.root.is_some()) else {
        return Ok(None);
    };
    let joints = pose.joints.filter(|_| inputs.influence_sets > 0);
    if joints.is_none() && inputs.morph_targets == 0 {
        return Ok(None);
    }
    // Attributes are copied only to hold posed tangents.
    let has_tangents = rest.features & FEATURE_TANGENTS != 0;
    let copied = if has_tangents { stored_attributes(rest.features).len() as u32 / 4 } else { 0 };
    let meshlets = &baked.meshlets[..rest.full_detail_count];
    let texels = meshlets.iter().map(|it| (it.vertex_count * (1 + copied)) as usize).sum();
    heap.check_room(texels)?;
    let posed = heap.allocate(texels as u32);

    let mut copy = PlacedMesh {
        features: rest.features,
        full_detail_count: meshlets.len(),
        other_ranges: vec![posed.clone()],
        ..PlacedMesh::default()
    };
    let endless = Subtree::leaf(Aabb::ENDLESS);
    let leaves = Vec::from_iter(
        meshlets
            .iter()
            .map(|it| Subtree { node: Node { id: it.leaf.node.id, ..endless.node }, ..endless }),
    );
    // Even a lone leaf gets a parent, since a root is copied and so would never be fitted.
    let mut nodes = Vec::new();
    let parents = bvh::parents_of(&mut nodes, &leaves);
    let root = bvh::grow(&mut nodes, parents, 1).pop();
    copy.set_bvh(heap, &nodes, root);

    let mut first_vertex = 0;
    for ((index, meshlet), at_rest) in (0..).zip(meshlets).zip(&rest.meshlets) {
        let vertices = posed.start + first_vertex * (1 + copied);
        let attributes =
            if has_tangents { 4 * (vertices + meshlet.vertex_count) } else { at_rest.attributes };
        heap.write(
            attributes / 4,
            &baked.attribute_texels(meshlet)[..(meshlet.vertex_count * copied) as usize],
        );
        copy.meshlets.push(Meshlet { vertices, attributes, ..*at_rest });
        copy.deformations.push(Deformation {
            node: copy.nodes.start + index * texels_of::<Node>(),
            vertex_count: meshlet.vertex_count,
            vertices,
            attributes: attributes / 4,
            rest_vertices: at_rest.vertices,
            rest_attributes: at_rest.attributes / 4,
            influences: rest.influences + first_vertex * inputs.influence_sets * 2,
            influence_sets: joints.map_or(0, |_| inputs.influence_sets),
            joints: joints.unwrap_or(0),
            features: rest.features,
            morph_offsets: rest.morph_offsets
                + first_vertex * inputs.morph_targets * inputs.morph_stride,
            morph_targets: inputs.morph_targets,
            morph_stride: inputs.morph_stride,
            morph_weights: pose.morph_weights,
            unused: [0; _],
        });
        first_vertex += meshlet.vertex_count;
    }
    heap.note_shader_writes(posed);
    heap.note_shader_writes(copy.nodes.clone());
    Ok(Some(copy))
}
