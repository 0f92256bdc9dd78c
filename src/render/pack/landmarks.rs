//! Sums a scene up in a few hundred spheres, from which a balancer guesses an unseen view's cost.

use glam::{DVec3, Vec4, Vec4Swizzles};

use super::instances::Parts;
use crate::{balance::Landmark, render::layout::BATCH_SIZE, view::Bounds};

const COUNT: usize = 512;

/// Evenly spaced batches, each standing for those that are skipped.
pub(super) fn choose(parts: &Parts, instance_bounds: &[Bounds]) -> Vec<Landmark> {
    let Parts { scene, pose, meshes, .. } = *parts;
    let batches = || {
        let instances = scene.instances.iter().zip(instance_bounds);
        instances.flat_map(|placed| {
            (0..meshes[placed.0.mesh].boxes.len()).map(move |batch| (placed, batch))
        })
    };
    let stride = batches().count().div_ceil(COUNT).max(1);
    let landmark = |((instance, bounds), batch): ((&crate::scene::Instance, &Bounds), usize)| {
        let mesh = &meshes[instance.mesh];
        let [center, extent] = [mesh.boxes[batch].center, mesh.boxes[batch].extent]
            .map(|v| Vec4::from(v).xyz().as_dvec3());
        let transform = pose.world_from_instance(scene, instance);
        // A skinned batch's rest box says nothing of where it is.
        let (center, extent): (DVec3, DVec3) = match instance.skin {
            Some(_) => (bounds.center(), bounds.max - bounds.center()),
            None => (transform.transform_point3(center), transform.matrix3.abs() * extent),
        };
        let clusters =
            mesh.clusters.iter().skip(batch * BATCH_SIZE as usize).take(BATCH_SIZE as usize);
        let triangles = clusters.map(|cluster| f64::from(cluster.primitive_count)).sum::<f64>();
        Landmark { center, radius: extent.length(), triangles: triangles * stride as f64 }
    };
    batches().step_by(stride).map(landmark).collect()
}
