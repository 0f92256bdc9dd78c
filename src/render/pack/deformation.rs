//! Gives each skinned or morphed instance its own copy of its mesh for the GPU to pose.

use std::collections::HashMap;

use anyhow::Result;

use super::{
    clusters::Clustering,
    geometry::{PackedCluster, PackedMesh},
    heap::{Heap, texels_of},
    motion::MotionBuilder,
    tree::{self, Aabb, Branch},
    vertex::{features_of, stored_attributes},
};
use crate::{
    render::layout::{Cluster, Deformation, FAN_OUT, FEATURE_TANGENTS, Frame, Node},
    scene::{Instance, Mesh, Scene},
};

pub(super) struct Deformer {
    /// The next free texel of the area that shaders write.
    free: u32,
    /// For each mesh that is deformed, its clusters' jobs without what depends on the instance.
    templates: HashMap<usize, Vec<Deformation>>,
    jobs: Vec<Deformation>,
}

pub(super) fn is_deformed(instance: &Instance, mesh: &Mesh) -> bool {
    !mesh.morph_targets.is_empty() || instance.skin.is_some() && !mesh.influences.is_empty()
}

/// Attributes are copied only to hold posed tangents.
fn copied_attributes(features: u32) -> u32 {
    if features & FEATURE_TANGENTS == 0 { 0 } else { stored_attributes(features).len() as u32 / 4 }
}

impl Deformer {
    /// Must come first in the heap: shaders can write to its first page alone.
    pub fn reserve(heap: &mut Heap, scene: &Scene, clusterings: &[Clustering]) -> Result<Self> {
        let (mut texels, mut templates) = (0, HashMap::new());
        for instance in scene.instances.iter().filter(|i| is_deformed(i, &scene.meshes[i.mesh])) {
            let Clustering { vertices, clusters, .. } = &clusterings[instance.mesh];
            let per_vertex = 1 + copied_attributes(features_of(&scene.meshes[instance.mesh]));
            texels += vertices.len() * per_vertex as usize
                + clusters.len() * texels_of::<Node>() as usize;
            templates.insert(instance.mesh, Vec::new());
        }
        Ok(Self { free: heap.reserve(texels)?, templates, jobs: Vec::new() })
    }

    /// Packs the influences and morph targets of a mesh, if any instance deforms it.
    pub fn add_mesh(
        &mut self,
        heap: &mut Heap,
        index: usize,
        mesh: &Mesh,
        clustering: &Clustering,
    ) -> Result<()> {
        let Some(template) = self.templates.get_mut(&index) else { return Ok(()) };
        let source = |index: usize| clustering.vertices[index] as usize;
        let (vertex_count, sets, targets) =
            (clustering.vertices.len(), mesh.influences.len(), &mesh.morph_targets);
        let influences = heap.generate(vertex_count * sets * 2, |index| {
            let set = mesh.influences[index / 2 % sets][source(index / 2 / sets)];
            if index % 2 == 0 { set.weights.map(f32::to_bits) } else { set.joints.map(u32::from) }
        })?;
        let moves_normals = targets.iter().any(|target| !target.normals.is_empty());
        let moves_tangents = targets.iter().any(|target| !target.tangents.is_empty());
        let stride = if moves_tangents { 3 } else { 1 + usize::from(moves_normals) };
        let morph_offsets = heap.generate(vertex_count * targets.len() * stride, |index| {
            let target = &targets[index / stride % targets.len()];
            let offsets = [&target.positions, &target.normals, &target.tangents][index % stride];
            let offset =
                offsets.get(source(index / stride / targets.len())).copied().unwrap_or_default();
            offset.extend(0.0).to_array().map(f32::to_bits)
        })?;
        template.extend(clustering.clusters.iter().map(|span| Deformation {
            vertex_count: span.vertices.len() as u32,
            influences: influences + (span.vertices.start * sets * 2) as u32,
            influence_sets: sets as u32,
            morph_offsets: morph_offsets + (span.vertices.start * targets.len() * stride) as u32,
            morph_targets: targets.len() as u32,
            morph_stride: stride as u32,
            ..Deformation::default()
        }));
        Ok(())
    }

    /// The instance's own copy of its mesh, if it is deformed. Only its clusters' boxes are fitted
    /// anew, so those above them are endless.
    pub fn add_instance(
        &mut self,
        heap: &mut Heap,
        instance: &Instance,
        mesh: &PackedMesh,
        motion: &MotionBuilder,
    ) -> Result<Option<PackedMesh>> {
        let Some(template) = self.templates.get(&instance.mesh) else { return Ok(None) };
        let skin = instance.skin.filter(|_| template[0].influence_sets > 0);
        if skin.is_none() && template[0].morph_targets == 0 {
            return Ok(None);
        }
        let mut take = |texels: u32| {
            self.free += texels;
            self.free - texels
        };
        let first_node = take(template.len() as u32 * texels_of::<Node>());
        let node_at = |index: usize| first_node + index as u32 * texels_of::<Node>();
        let mut clusters = Vec::new();
        for (job, rest) in template.iter().zip(&mesh.clusters) {
            let mut record = Cluster { vertices: take(job.vertex_count), ..rest.record };
            let rest_attributes = rest.record.attributes / 4;
            if let texels @ 1.. = job.vertex_count * copied_attributes(mesh.features) {
                let copy = Vec::from_iter((0..texels).map(|at| heap.texel(rest_attributes + at)));
                record.attributes = 4 * take(texels);
                heap.write(record.attributes / 4, &copy);
            }
            let mut branch = Branch::leaf(Aabb::ENDLESS);
            branch.node.id = rest.branch.node.id;
            heap.write(node_at(clusters.len()), &[branch.node]);
            self.jobs.push(Deformation {
                node: node_at(clusters.len()),
                vertices: record.vertices,
                attributes: record.attributes / 4,
                rest_vertices: rest.record.vertices,
                rest_attributes,
                features: mesh.features,
                influence_sets: skin.map_or(0, |_| job.influence_sets),
                joints: skin.map_or(0, |skin| motion.joints_address(skin)),
                morph_weights: motion.weights_address(instance),
                ..*job
            });
            clusters.push(PackedCluster { record, branch, ..*rest });
        }
        let leaves = Vec::from_iter(clusters.iter().map(|cluster| cluster.branch));
        let runs = leaves.chunks(FAN_OUT as usize).zip((0..).step_by(FAN_OUT as usize));
        let parents = runs.map(|(run, first)| Branch::over_placed(node_at(first), run)).collect();
        let root = tree::grow(heap, parents, 1)?.pop();
        Ok(Some(PackedMesh { features: mesh.features, clusters, root }))
    }

    pub fn finish(self, heap: &mut Heap, constants: &mut Frame) -> Result<()> {
        constants.deformations = heap.push(&self.jobs)?;
        constants.deformation_count = self.jobs.len() as u32;
        Ok(())
    }
}
