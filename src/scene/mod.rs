//! What there is to draw, as plain data. Importers and demos build it; no Vulkan here.
//!
//! Every index in a [`Scene`] is in range and every number is finite, but for an environment's
//! pixels. [`Scene::validate`] checks that, and packing refuses a scene that fails it.
//! Posing, measuring or framing one never panics.

mod animation;
mod camera_path;
pub mod demo;
pub mod environment;
mod framing;
mod fringe;
mod light;
mod material;
mod merge;
mod mesh;
mod outliers;
pub mod particles;
mod rig;
mod summary;
pub mod tracks;
mod validate;

use glam::{DAffine3, DQuat, DVec3};

pub(crate) use self::validate::{check_image, check_projection};
pub use self::{
    animation::*, camera_path::*, framing::Period, light::*, material::*, mesh::*, rig::*,
    summary::*,
};
use crate::{settings::Assignment, view::Projection};

#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// Parents come before their children.
    pub nodes: Vec<Node>,
    pub instances: Vec<Instance>,
    pub meshes: Vec<Mesh>,
    pub materials: Vec<Material>,
    pub images: Vec<image::RgbaImage>,
    pub skins: Vec<Skin>,
    /// They all play at once, each looping over its own length.
    pub animations: Vec<Animation>,
    pub lights: Vec<Light>,
    pub cameras: Vec<SceneCamera>,
    pub particles: Vec<particles::ParticleSystem>,
    pub tracks: Option<tracks::Tracks>,
    /// Linear radiance in equirectangular layout. `None` is the built-in studio.
    pub environment: Option<image::Rgb32FImage>,
    pub camera_path: Option<CameraPath>,
    /// The direction that is up, where the source says or its format has a custom.
    pub up: Option<DVec3>,
    /// Settings that the scene asks for; the command line overrides them.
    pub settings: Vec<Assignment>,
    /// What was wrong with the source but did not stop it from loading.
    pub warnings: Vec<String>,
}

/// A place in the transform tree.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// For people to read. It may be empty, and need not be unique.
    pub name: String,
    pub parent: Option<usize>,
    pub transform: Transform,
    /// Morph weights for the meshes on this node; missing ones are zero.
    pub weights: Vec<f32>,
}

/// From a node's space to its parent's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transform {
    /// Scales, then rotates, then moves.
    Parts {
        translation: DVec3,
        rotation: DQuat,
        scale: DVec3,
    },
    Matrix(DAffine3),
}

impl Transform {
    pub const fn at(translation: DVec3) -> Self {
        Self::Parts { translation, rotation: DQuat::IDENTITY, scale: DVec3::ONE }
    }

    pub fn matrix(&self) -> DAffine3 {
        match *self {
            Self::Parts { translation, rotation, scale } => {
                DAffine3::from_scale_rotation_translation(scale, rotation, translation)
            }
            Self::Matrix(matrix) => matrix,
        }
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::at(DVec3::ZERO)
    }
}

/// One mesh, drawn with one material, at one node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance {
    pub node: usize,
    pub mesh: usize,
    pub material: usize,
    /// With a skin, the joints alone place the mesh.
    pub skin: Option<usize>,
}

/// A camera that looks down its node's -Z, with +Y up.
#[derive(Clone, Debug, PartialEq)]
pub struct SceneCamera {
    pub name: String,
    pub node: usize,
    pub projection: Projection,
}

impl Scene {
    /// Adds a node without morph weights, and returns its index.
    pub fn add_node(&mut self, parent: Option<usize>, transform: Transform) -> usize {
        self.add_named_node("", parent, transform)
    }

    pub fn add_named_node(
        &mut self,
        name: &str,
        parent: Option<usize>,
        transform: Transform,
    ) -> usize {
        push(
            &mut self.nodes,
            Node { name: name.to_owned(), parent, transform, weights: Vec::new() },
        )
    }

    /// Whether it has no meshes, particles or targets to draw.
    pub fn is_empty(&self) -> bool {
        self.instances.is_empty() && self.particles.is_empty() && self.tracks.is_none()
    }

    pub fn add_mesh(&mut self, mesh: Mesh) -> usize {
        push(&mut self.meshes, mesh)
    }

    pub fn add_material(&mut self, material: Material) -> usize {
        push(&mut self.materials, material)
    }

    pub fn add_image(&mut self, image: image::RgbaImage) -> usize {
        push(&mut self.images, image)
    }

    pub fn add_instance(&mut self, node: usize, mesh: usize, material: usize) {
        self.instances.push(Instance { node, mesh, material, skin: None });
    }
}

fn push<T>(items: &mut Vec<T>, item: T) -> usize {
    items.push(item);
    items.len() - 1
}
