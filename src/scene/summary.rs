//! How much a scene draws, and the space that it fills.

use glam::{DAffine3, DVec3, Vec3};
use rayon::prelude::*;

use super::{Instance, Mesh, Pose, Scene, Topology, tracks::Tracks};
use crate::view::Bounds;

/// Primitives drawn, counting every instance, and the tight box round them with no animation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    pub triangles: u64,
    pub points: u64,
    pub line_segments: u64,
    pub bounds: Bounds,
}

impl Scene {
    pub fn summary(&self) -> Summary {
        if self.validate_structure().is_err() {
            return Self::default().summary();
        }
        let count = |topology: Topology| {
            let meshes = self.instances.iter().map(|instance| &self.meshes[instance.mesh]);
            let matching = meshes.filter(|mesh| mesh.topology == topology);
            matching.map(|mesh| mesh.primitive_count() as u64).sum()
        };
        Summary {
            triangles: count(Topology::Triangles),
            points: count(Topology::Points),
            line_segments: count(Topology::Lines),
            bounds: self.measure(None),
        }
    }

    /// The tight box round every vertex that is drawn, after morphs and skins.
    pub fn bounds_at(&self, time: Option<f64>) -> Bounds {
        self.validate_structure().map_or(Bounds::EMPTY, |()| self.measure(time))
    }

    /// As [`Self::bounds_at`], for a scene whose structure has been checked.
    fn measure(&self, time: Option<f64>) -> Bounds {
        let (pose, extents) = (self.pose(time), self.extents());
        let rough = self.rough_boxes(&extents, &pose);
        self.tightened(&rough, &extents, &pose, self.bounds_without_meshes(&pose))
    }

    /// The tight box round `known` and every instance whose box in `rough` is not empty.
    ///
    /// Only instances whose rough box sticks out of what is already known are measured vertex by
    /// vertex. Rough boxes are exact unless turned or deformed, so that is usually a handful.
    pub(super) fn tightened(
        &self,
        rough: &[Bounds],
        extents: &[Extent],
        pose: &Pose,
        mut known: Bounds,
    ) -> Bounds {
        let measure = |index: usize| {
            let instance = &self.instances[index];
            self.tight_box(instance, &extents[instance.mesh], pose)
        };
        let mut unsure: Vec<usize> = (0..rough.len()).collect();
        // Batches double, so that even when nothing can be skipped there are few rounds.
        let mut batch = 1;
        for axis in (0..3).cycle() {
            unsure.retain(|&index| !known.contains(rough[index]));
            if unsure.is_empty() {
                break;
            }
            let overhang = |&index: &usize| {
                let Bounds { min, max } = rough[index];
                (known.min[axis] - min[axis]).max(max[axis] - known.max[axis])
            };
            let rest = unsure.len().saturating_sub(batch);
            unsure.select_nth_unstable_by(rest, |a, b| overhang(a).total_cmp(&overhang(b)));
            let measured = unsure.par_drain(rest..).map(measure);
            known = known.union(measured.reduce(|| Bounds::EMPTY, Bounds::union));
            batch *= 2;
        }
        known
    }

    /// For each instance, a box in world space that holds it. Each call reads every mesh once.
    pub(crate) fn instance_bounds(&self, pose: &Pose) -> Vec<Bounds> {
        self.rough_boxes(&self.extents(), pose)
    }

    /// The box round the particles and the targets.
    pub(crate) fn bounds_without_meshes(&self, pose: &Pose) -> Bounds {
        self.tracks.iter().map(Tracks::bounds).fold(self.particle_bounds(pose), Bounds::union)
    }

    pub(super) fn extents(&self) -> Vec<Extent> {
        self.meshes.par_iter().map(Extent::of).collect()
    }

    pub(super) fn rough_boxes(&self, extents: &[Extent], pose: &Pose) -> Vec<Bounds> {
        let rough_box =
            |instance: &Instance| self.rough_box(instance, &extents[instance.mesh], pose);
        self.instances.par_iter().with_min_len(256).map(rough_box).collect()
    }

    pub(super) fn rough_box(&self, instance: &Instance, extent: &Extent, pose: &Pose) -> Bounds {
        let morphed = |rest| extent.morphed(rest, &pose.weights[instance.node]);
        match self.world_from_joints(instance, pose) {
            // A skinned vertex lies between the places where its joints would each put it.
            Some(joints) => (extent.joints.iter().zip(joints))
                .map(|(&rest, joint)| transformed(morphed(rest), &joint))
                .fold(Bounds::EMPTY, Bounds::union),
            None => transformed(morphed(extent.rest), &pose.world_from_instance(self, instance)),
        }
    }

    pub(super) fn tight_box(&self, instance: &Instance, extent: &Extent, pose: &Pose) -> Bounds {
        let vertices = (0..extent.drawn.len()).into_par_iter().with_min_len(1 << 14);
        (vertices.filter(|&vertex| extent.drawn[vertex]).map(self.vertex_placer(instance, pose)))
            .fold(|| Bounds::EMPTY, Bounds::including)
            .reduce(|| Bounds::EMPTY, Bounds::union)
    }

    /// A function from one of an instance's vertices to its place in the world.
    pub(super) fn vertex_placer(
        &self,
        instance: &Instance,
        pose: &Pose,
    ) -> impl Fn(usize) -> DVec3 + Send + Sync {
        let mesh = &self.meshes[instance.mesh];
        let morphs: Vec<_> = (mesh.morph_targets.iter().zip(&pose.weights[instance.node]))
            .filter(|&(target, &weight)| weight != 0.0 && !target.positions.is_empty())
            .map(|(target, &weight)| (&target.positions, f64::from(weight)))
            .collect();
        let joints = self.world_from_joints(instance, pose);
        let world_from_mesh = pose.world_from_instance(self, instance);
        move |vertex: usize| {
            let Some(rest) = mesh.positions.get(vertex) else { return DVec3::NAN };
            let offsets =
                morphs.iter().map(|(offsets, weight)| offsets[vertex].as_dvec3() * weight);
            let point = offsets.fold(rest.as_dvec3(), |sum, next| sum + next);
            let Some(joints) = &joints else { return world_from_mesh.transform_point3(point) };
            // Blended about the skin's origin: weights sum to one only to single precision.
            let origin = world_from_mesh.translation;
            let pulls = influences(mesh, vertex).filter_map(|(joint, weight)| {
                Some((joints.get(joint)?.transform_point3(point) - origin) * weight)
            });
            origin + pulls.sum::<DVec3>()
        }
    }

    /// For each joint of a skinned instance, from the mesh's space to the world's.
    fn world_from_joints(&self, instance: &Instance, pose: &Pose) -> Option<Vec<DAffine3>> {
        let joints = self.skins[instance.skin?].joints.iter();
        Some(joints.map(|&(node, unbind)| pose.world_from_node[node] * unbind).collect())
    }
}

/// Boxes in a mesh's own space, from which any pose of it can be bounded.
pub(super) struct Extent {
    /// For each vertex, whether a primitive uses it.
    drawn: Vec<bool>,
    rest: Bounds,
    /// Round each morph target's offsets.
    offsets: Vec<Bounds>,
    /// Round the vertices that each joint moves.
    joints: Vec<Bounds>,
}

impl Extent {
    fn of(mesh: &Mesh) -> Self {
        let mut drawn = vec![false; mesh.positions.len()];
        for &vertex in &mesh.indices {
            drawn.get_mut(vertex as usize).into_iter().for_each(|drawn| *drawn = true);
        }
        let around = |points: &[Vec3]| {
            let used = points.iter().zip(&drawn).filter(|(_, drawn)| **drawn);
            used.map(|(point, _)| point.as_dvec3()).collect::<Bounds>()
        };
        let mut joints = Vec::new();
        for vertex in (0..drawn.len()).filter(|&v| !mesh.influences.is_empty() && drawn[v]) {
            for (joint, _) in influences(mesh, vertex) {
                joints.resize(joints.len().max(joint + 1), Bounds::EMPTY);
                joints[joint] = joints[joint].including(mesh.positions[vertex].as_dvec3());
            }
        }
        let offsets = mesh.morph_targets.iter().map(|target| around(&target.positions)).collect();
        Self { rest: around(&mesh.positions), offsets, joints, drawn }
    }

    /// Holds wherever the morph weights can take a vertex that starts within `rest`.
    fn morphed(&self, rest: Bounds, weights: &[f32]) -> Bounds {
        let targets = self.offsets.iter().zip(weights).filter(|(offsets, _)| !offsets.is_empty());
        targets.fold(rest, |Bounds { min, max }, (offsets, &weight)| {
            let [a, b] = [offsets.min, offsets.max].map(|end| end * f64::from(weight));
            Bounds { min: min + a.min(b), max: max + a.max(b) }
        })
    }
}

/// The joints that move a vertex, with their weights.
fn influences(mesh: &Mesh, vertex: usize) -> impl Iterator<Item = (usize, f64)> {
    let sets = mesh.influences.iter().map(move |set| set[vertex]);
    let pairs = sets.flat_map(|four| four.joints.into_iter().zip(four.weights));
    pairs.filter(|&(_, weight)| weight != 0.0).map(|(joint, weight)| (joint.into(), weight.into()))
}

pub(super) fn transformed(bounds: Bounds, matrix: &DAffine3) -> Bounds {
    if bounds.is_empty() {
        return Bounds::EMPTY;
    }
    bounds.corners().into_iter().map(|corner| matrix.transform_point3(corner)).collect()
}

#[cfg(test)]
mod tests {
    use glam::DQuat;

    use super::*;
    use crate::scene::{Influences, MorphTarget, Skin, Transform};

    /// One triangle, and a distant vertex that nothing uses.
    fn triangle() -> Mesh {
        let positions = vec![Vec3::X, Vec3::Y, Vec3::Z, Vec3::splat(100.0)];
        Mesh { indices: vec![0, 1, 2], positions, ..Mesh::default() }
    }

    #[test]
    fn an_empty_scene_has_empty_bounds() {
        assert!(Scene::default().summary().bounds.is_empty());
    }

    #[test]
    fn skipping_instances_gives_the_same_box_as_visiting_every_vertex() {
        let mut scene = Scene::default();
        let (mesh, material) = (scene.add_mesh(triangle()), scene.add_material(Default::default()));
        let mut corners = Vec::new();
        for i in (0..500).map(f64::from) {
            let translation = DVec3::new(i.sin(), (i * 1.7).cos(), (i * 0.3).sin());
            let rotation = DQuat::from_scaled_axis(translation.map(|x| x * i));
            let transform = Transform::Parts { translation, rotation, scale: DVec3::splat(-2.0) };
            let node = scene.add_node(None, transform);
            scene.add_instance(node, mesh, material);
            corners.extend(DVec3::AXES.map(|corner| transform.matrix().transform_point3(corner)));
        }
        let bounds = corners.into_iter().collect();
        let expected = Summary { triangles: 500, points: 0, line_segments: 0, bounds };
        assert_eq!(scene.summary(), expected);
        let rough = scene.instance_bounds(&scene.pose(None));
        assert!(rough.into_iter().fold(Bounds::EMPTY, Bounds::union).contains(bounds));
    }

    #[test]
    fn morphs_apply_before_skins_and_a_skinned_node_does_not_move_its_mesh() {
        let mut scene = Scene::default();
        let target = MorphTarget { positions: vec![Vec3::X; 4], ..MorphTarget::default() };
        let halves = Influences { joints: [0, 1, 0, 0], weights: [0.5, 0.5, 0.0, 0.0] };
        let (morph_targets, influences) = (vec![target], vec![vec![halves; 4]]);
        let mesh = scene.add_mesh(Mesh { morph_targets, influences, ..triangle() });
        let node = scene.add_node(None, Transform::at(DVec3::splat(50.0)));
        scene.nodes[node].weights = vec![-2.0];
        let joint = scene.add_node(None, Transform::at(DVec3::Y * 10.0));
        let tripled = DAffine3::from_scale(DVec3::splat(3.0));
        scene.skins.push(Skin { joints: vec![(joint, DAffine3::IDENTITY), (joint, tripled)] });
        let material = scene.add_material(Default::default());
        scene.instances.push(Instance { node, mesh, material, skin: Some(0) });

        let tight = Bounds { min: DVec3::new(-4.0, 10.0, 0.0), max: DVec3::new(-2.0, 12.0, 2.0) };
        assert_eq!(scene.summary().bounds, tight);
        assert!(scene.instance_bounds(&scene.pose(None))[0].contains(tight));
    }
}
