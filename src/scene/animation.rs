//! Keyframes and skins, and the pose that they give a scene at one moment.

use glam::{DAffine3, DQuat, DVec3};

use super::{Instance, Scene, Transform, camera_path::hermite, looped};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Animation {
    pub channels: Vec<Channel>,
}

impl Animation {
    /// Seconds from zero to its last key.
    pub fn duration(&self) -> f64 {
        let ends = self.channels.iter().filter_map(|channel| channel.times.last());
        ends.fold(0.0, |longest, &end| longest.max(end.into()))
    }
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

impl Channel {
    /// How long `values` must be; `None` if there are no times.
    pub(super) fn values_needed(&self) -> Option<usize> {
        let width = match self.property {
            Property::Translation | Property::Scale => 3,
            Property::Rotation => 4,
            Property::Weights => self.values.len().checked_div(self.elements())?,
        };
        (!self.times.is_empty()).then_some(self.elements() * width)
    }

    /// How many values and tangents its keys have in all.
    fn elements(&self) -> usize {
        self.times.len() * if self.interpolation == Interpolation::Cubic { 3 } else { 1 }
    }
}

/// A moment between two keys of a channel. Outside its keys, both are the nearest one.
struct Moment<'a> {
    channel: &'a Channel,
    keys: [usize; 2],
    /// Seconds between the keys.
    span: f64,
    /// From 0 at the first key to 1 at the second.
    progress: f64,
}

impl<'a> Moment<'a> {
    fn new(channel: &'a Channel, time: f64) -> Self {
        // Compared as keys are stored, so that a step at 0.1 s has happened at 0.1 s.
        let next = channel.times.partition_point(|&key| key <= time as f32);
        let keys = [next.saturating_sub(1), next.min(channel.times.len() - 1)];
        let [start, end] = keys.map(|key| f64::from(channel.times[key]));
        let progress = if end > start { (time - start) / (end - start) } else { 0.0 };
        Self { channel, keys, span: end - start, progress }
    }

    /// Numbers in one value.
    fn width(&self) -> usize {
        self.channel.values.len() / self.channel.elements()
    }

    fn stored(&self, element: usize, component: usize) -> f64 {
        self.channel.values[element * self.width() + component].into()
    }

    fn component(&self, component: usize) -> f64 {
        let [from, to] = self.keys;
        let at = |element| self.stored(element, component);
        match self.channel.interpolation {
            Interpolation::Step => at(from),
            Interpolation::Linear => at(from) + (at(to) - at(from)) * self.progress,
            Interpolation::Cubic => {
                let leaving = (at(3 * from + 1), at(3 * from + 2) * self.span);
                let arriving = (at(3 * to + 1), at(3 * to) * self.span);
                hermite([leaving, arriving], self.progress)
            }
        }
    }

    fn vector(&self) -> DVec3 {
        DVec3::from_array(std::array::from_fn(|i| self.component(i)))
    }

    fn rotation(&self) -> DQuat {
        if self.channel.interpolation != Interpolation::Linear {
            return unit_rotation(std::array::from_fn(|i| self.component(i)));
        }
        let key = |key| unit_rotation(std::array::from_fn(|i| self.stored(key, i)));
        key(self.keys[0]).slerp(key(self.keys[1]), self.progress)
    }

    fn apply(&self, transform: &mut Transform, weights: &mut Vec<f32>) {
        let (mut translation, mut rotation, mut scale) = parts(transform);
        match self.channel.property {
            Property::Translation => translation = self.vector(),
            Property::Rotation => rotation = self.rotation(),
            Property::Scale => scale = self.vector(),
            Property::Weights => {
                *weights = (0..self.width()).map(|i| self.component(i) as f32).collect();
                return;
            }
        }
        *transform = Transform::Parts { translation, rotation, scale };
    }
}

/// The rotation of a quaternion of any length; none for a zero one.
pub(crate) fn unit_rotation(xyzw: [f64; 4]) -> DQuat {
    DQuat::from_vec4(glam::DVec4::from_array(xyzw).normalize_or(glam::DVec4::W))
}

/// Translation, rotation and scale. A matrix that flattens space has no rotation to recover.
fn parts(transform: &Transform) -> (DVec3, DQuat, DVec3) {
    match *transform {
        Transform::Parts { translation, rotation, scale } => (translation, rotation, scale),
        Transform::Matrix(matrix) => {
            let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
            (translation, unit_rotation(rotation.to_array()), scale)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    pub(crate) fn world_from_instance(&self, scene: &Scene, instance: &Instance) -> DAffine3 {
        match instance.skin {
            Some(skin) => DAffine3::from_translation(self.skin_origin(&scene.skins[skin])),
            None => self.world_from_node[instance.node],
        }
    }

    /// For each joint, from the mesh's space to that of [`Self::world_from_instance`].
    pub(crate) fn joint_matrices(&self, skin: &Skin) -> impl Iterator<Item = DAffine3> {
        let local_from_world = DAffine3::from_translation(-self.skin_origin(skin));
        let joints = skin.joints.iter();
        joints.map(move |&(node, unbind)| local_from_world * self.world_from_node[node] * unbind)
    }

    fn skin_origin(&self, skin: &Skin) -> DVec3 {
        self.world_from_node[skin.joints[0].0].translation
    }
}

impl Scene {
    /// The pose at `time` seconds, or with no animation applied. It passes over any channel or
    /// parent that [`Self::validate`] would refuse.
    pub fn pose(&self, time: Option<f64>) -> Pose {
        let mut transforms: Vec<_> = self.nodes.iter().map(|node| node.transform).collect();
        let mut weights: Vec<_> = self.nodes.iter().map(|node| node.weights.clone()).collect();
        if let Some(time) = time {
            for animation in &self.animations {
                let time = looped(time, animation.duration());
                for channel in &animation.channels {
                    let node = channel.node;
                    if node < self.nodes.len()
                        && channel.values_needed() == Some(channel.values.len())
                    {
                        Moment::new(channel, time).apply(&mut transforms[node], &mut weights[node]);
                    }
                }
            }
        }
        for (node, place) in self.pumped_places(time.unwrap_or(0.0)) {
            if let Some(transform) = transforms.get_mut(node) {
                *transform = Transform::at(place);
            }
        }
        let mut world_from_node: Vec<DAffine3> = Vec::with_capacity(self.nodes.len());
        for (node, transform) in self.nodes.iter().zip(transforms) {
            let local = transform.matrix();
            let parent = node.parent.and_then(|parent| world_from_node.get(parent));
            world_from_node.push(parent.map_or(local, |&parent| parent * local));
        }
        Pose { world_from_node, weights }
    }

    /// For each node, whether an animation sets its morph weights or its place in the world.
    /// A skinned instance moves with its joints, whatever this says of its own node.
    pub(crate) fn animated_nodes(&self) -> Vec<bool> {
        let channels = self.animations.iter().flat_map(|animation| &animation.channels);
        let (morphs, moves): (Vec<&Channel>, _) =
            channels.partition(|channel| channel.property == Property::Weights);
        let mut animated = vec![false; self.nodes.len()];
        moves.iter().for_each(|channel| animated[channel.node] = true);
        self.pumped_places(0.0).for_each(|(node, _)| animated[node] = true);
        for (index, node) in self.nodes.iter().enumerate() {
            animated[index] |= node.parent.is_some_and(|parent| animated[parent]);
        }
        // Children do not inherit weights, so these are marked last.
        morphs.iter().for_each(|channel| animated[channel.node] = true);
        animated
    }

    /// The length of the longest animation in seconds; zero if there is none.
    pub fn duration(&self) -> f64 {
        self.animations.iter().map(Animation::duration).fold(0.0, f64::max)
    }
}

#[cfg(test)]
mod tests {
    use super::{Interpolation::*, Property::*, *};

    /// A parent with keys at 1 and 3 seconds, its child, and an unrelated node.
    fn animated(property: Property, interpolation: Interpolation, values: &[f32]) -> Scene {
        let mut scene = Scene::default();
        let node = scene.add_node(None, Transform::Matrix(DAffine3::IDENTITY));
        scene.add_node(Some(node), Transform::at(DVec3::X));
        scene.add_node(None, Transform::default());
        let (times, values) = (vec![1.0, 3.0], values.to_vec());
        let channels = vec![Channel { node, property, interpolation, times, values }];
        scene.animations.push(Animation { channels });
        scene
    }

    fn child_at(scene: &Scene, time: f64) -> DVec3 {
        scene.pose(Some(time)).world_from_node[1].translation
    }

    #[test]
    fn holds_before_the_first_key_interpolates_and_loops() {
        let scene = animated(Translation, Linear, &[0.0, 2.0, 0.0, 0.0, 6.0, 0.0]);
        for (time, y) in [(0.0, 2.0), (1.5, 3.0), (3.0, 6.0), (5.0, 4.0), (-0.5, 5.0)] {
            assert_eq!(child_at(&scene, time), DVec3::new(1.0, y, 0.0), "at {time}");
        }
        assert_eq!(scene.pose(None).world_from_node[1].translation, DVec3::X);
        assert_eq!(scene.duration(), 3.0);
    }

    #[test]
    fn a_step_holds_its_value() {
        let scene = animated(Scale, Step, &[2.0, 2.0, 2.0, 9.0, 9.0, 9.0]);
        assert_eq!(child_at(&scene, 2.9), DVec3::X * 2.0);
    }

    #[test]
    fn rotation_turns_evenly_the_short_way() {
        let scene = animated(Rotation, Linear, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, -1.0, -1.0]);
        let expected = DQuat::from_rotation_z(22.5_f64.to_radians()) * DVec3::X;
        assert!(child_at(&scene, 1.5).abs_diff_eq(expected, 1e-9));
    }

    #[test]
    fn cubic_tangents_are_per_second() {
        // The curve is (time - 1) cubed; the outer tangents play no part.
        let scene = animated(Weights, Cubic, &[99.0, 0.0, 0.0, 12.0, 8.0, 99.0]);
        assert_eq!(scene.pose(Some(2.5)).weights[0], [3.375]);
    }

    #[test]
    fn children_inherit_motion_but_not_morphing() {
        assert_eq!(animated(Scale, Step, &[1.0; 6]).animated_nodes(), [true, true, false]);
        assert_eq!(animated(Weights, Step, &[1.0; 2]).animated_nodes(), [true, false, false]);
    }
}
