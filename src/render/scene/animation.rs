//! The parts of the heap that a pose fills: joints' matrices and morph weights.

use std::collections::BTreeMap;

use super::{deformation::PoseAddresses, heap::Heap, instances::rows_of};
use crate::{
    layout::Texel,
    scene::{Instance, Pose, Scene},
};

#[derive(Clone, Default)]
pub struct PoseLayout {
    /// By skin.
    joints: Vec<u32>,
    /// By node and number of morph targets.
    weights: BTreeMap<(usize, usize), u32>,
}

impl PoseLayout {
    pub fn new(heap: &mut Heap, scene: &Scene) -> Self {
        let joints = scene
            .skins
            .iter()
            .map(|skin| heap.allocate(3 * skin.joints.len() as u32).start)
            .collect();
        let mut weights = BTreeMap::new();
        for instance in &scene.instances {
            if let targets @ 1.. = scene.meshes[instance.mesh].morph_targets.len() {
                weights
                    .entry((instance.node, targets))
                    .or_insert_with(|| heap.allocate(1 + targets as u32).start);
            }
        }
        Self { joints, weights }
    }

    pub fn addresses(&self, instance: &Instance, morph_targets: usize) -> PoseAddresses {
        PoseAddresses {
            joints: instance.skin.map(|skin| self.joints[skin]),
            morph_weights: self.weights.get(&(instance.node, morph_targets)).copied().unwrap_or(0),
        }
    }

    pub fn write(&self, heap: &mut Heap, scene: &Scene, pose: &Pose) {
        for (skin, &address) in scene.skins.iter().zip(&self.joints) {
            heap.write(address, &Vec::from_iter(pose.joint_matrices(skin).map(rows_of)));
        }
        for (&(node, targets), &address) in &self.weights {
            let weights =
                (0..).zip(&pose.weights[node]).take(targets).filter(|(_, weight)| **weight != 0.0);
            let active: Vec<Texel> =
                weights.map(|(target, weight)| [target, weight.to_bits(), 0, 0]).collect();
            heap.write(address, &[[active.len() as u32, 0, 0, 0]]);
            heap.write(address + 1, &active);
        }
    }
}
