//! Sums a scene up in a few hundred spheres, from which a balancer guesses an unseen view's cost.

use crate::{
    bake::{Aabb, BakedMesh, BakedMeshlet},
    balance::Landmark,
    scene::{Instance, Pose, Scene},
    view::Bounds,
};

const COUNT: usize = 512;
const MESHLETS_IN_RUN: usize = 32;

/// Evenly spaced runs of meshlets, each standing for those that are skipped.
pub fn choose(
    (scene, pose): (&Scene, &Pose),
    meshes: &[BakedMesh],
    instance_bounds: &[Bounds],
) -> Vec<Landmark> {
    let runs = || {
        scene.instances.iter().zip(instance_bounds).flat_map(|placed| {
            meshes[placed.0.mesh].meshlets.chunks(MESHLETS_IN_RUN).map(move |run| (placed, run))
        })
    };
    let stride = runs().count().div_ceil(COUNT).max(1);
    let landmark = |((instance, bounds), run): ((&Instance, &Bounds), &[BakedMeshlet])| {
        let at_rest = Aabb::union(run.iter().map(|meshlet| meshlet.leaf.bounds));
        let transform = pose.world_from_instance(scene, instance);
        // A skinned run's rest box says nothing of where it is.
        let (center, extent) = match instance.skin {
            Some(_) => (bounds.center(), bounds.max - bounds.center()),
            None => (
                transform.transform_point3(at_rest.center().into()),
                transform.matrix3.abs() * at_rest.extent().as_dvec3(),
            ),
        };
        let triangles = run.iter().map(|meshlet| f64::from(meshlet.primitive_count())).sum::<f64>();
        Landmark { center, radius: extent.length(), triangles: triangles * stride as f64 }
    };
    runs().step_by(stride).map(landmark).collect()
}
