//! Keyframes and skins, and the pose that they give a scene at one moment.

use glam::DAffine3;

use super::{Instance, Scene};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Animation {
    pub channels: Vec<Channel>,
}

/// Keyframes for one property of one node.
#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    pub node: usize,
    pub property: Property,
    pub interpolation: Interpolation,
    /// Seconds, rising; at least one.
    pub times: Vec<f32>,
    /// Each key's components in turn. A cubic key is its in-tangent, value and out-tangent.
    pub values: Vec<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    Step,
    Linear,
    Cubic,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Skin {
    /// Each joint's node, and its inverse bind matrix.
    pub joints: Vec<(usize, DAffine3)>,
}

/// Where every node is at one moment.
#[derive(Clone, Debug, PartialEq)]
pub struct Pose {
    pub world_from_node: Vec<DAffine3>,
    /// Each node's morph weights.
    pub weights: Vec<Vec<f32>>,
}

impl Pose {
    /// Where an instance's vertices go after any morph and skin. A skinned one sits at its first
    /// joint, which keeps its vertices near zero.
    pub fn world_from_instance(&self, scene: &Scene, instance: &Instance) -> DAffine3 {
        match instance.skin {
            Some(skin) => DAffine3::from_translation(self.skin_origin(&scene.skins[skin])),
            None => self.world_from_node[instance.node],
        }
    }

    /// For each joint, from the mesh's space to that of [`Self::world_from_instance`].
    pub fn joint_matrices(&self, skin: &Skin) -> impl Iterator<Item = DAffine3> {
        let local_from_world = DAffine3::from_translation(-self.skin_origin(skin));
        let joints = skin.joints.iter();
        joints.map(move |&(node, unbind)| local_from_world * self.world_from_node[node] * unbind)
    }

    fn skin_origin(&self, skin: &Skin) -> glam::DVec3 {
        self.world_from_node[skin.joints[0].0].translation
    }
}

impl Scene {
    /// The pose at `time` seconds, or with no animation applied.
    pub fn pose(&self, _time: Option<f64>) -> Pose {
        let mut world_from_node: Vec<DAffine3> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let local = node.transform.matrix();
            world_from_node
                .push(node.parent.map_or(local, |parent| world_from_node[parent] * local));
        }
        Pose { world_from_node, weights: self.nodes.iter().map(|n| n.weights.clone()).collect() }
    }
}
