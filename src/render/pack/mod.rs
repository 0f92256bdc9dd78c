//! Lays a scene out as shaders read it: one heap of 16-byte texels, the same for every device.

mod clusters;
mod deformation;
mod geometry;
mod heap;
mod instances;
mod landmarks;
mod materials;
mod mipmaps;
mod motion;
mod particles;
mod tables;

use std::sync::Arc;

use anyhow::Result;
use glam::DVec3;
use rayon::prelude::*;

pub use self::motion::Motion;
use self::{
    clusters::Clustering, deformation::Deformer, geometry::PackedMesh, heap::Heap,
    materials::Textures,
};
pub(super) use self::{
    heap::{TEXEL_BYTES, Texel},
    instances::{Layer, split_precision},
    mipmaps::MipChain,
    motion::Posed,
    particles::pool_blocks,
};
use super::{PackedTracks, layout::Frame};
use crate::{
    balance::Landmark,
    scene::{Sampler, Scene, environment::Environment},
    view::Bounds,
};

/// A scene that is ready to upload.
pub struct PackedScene {
    pub(super) heap: Vec<Texel>,
    /// A device without descriptor indexing puts these after the heap, level by level.
    pub(super) images: Vec<MipChain>,
    pub(super) descriptors: Vec<(usize, Sampler)>,
    /// What shaders write lies in the heap's first this many bytes.
    pub(super) deformed_bytes: u64,
    pub(super) outline: Outline,
    pub motion: Motion,
    pub tracks: Option<Arc<PackedTracks>>,
    pub landmarks: Vec<Landmark>,
}

/// What recording a frame needs to know about the heap.
#[derive(Clone, Copy)]
pub(super) struct Outline {
    /// The addresses and counts among the frame's constants.
    pub constants: Frame,
    pub motion: u32,
    pub slot_count: u32,
    pub opaque: Option<Layer>,
    pub masked: Option<Layer>,
    pub blended: Option<Layer>,
    /// What each class of opaque surface needs, if the scene has any of it.
    pub plain_features: Option<u32>,
    pub rich_features: Option<u32>,
    /// Never empty. Its centre is the origin of the lights' positions.
    pub bounds: Bounds,
    pub up: DVec3,
}

impl PackedScene {
    /// Takes the scene, so that each mesh and image can be freed as soon as it is packed.
    pub fn new(mut scene: Scene) -> Result<Self> {
        scene.instances.retain(|instance| scene.meshes[instance.mesh].primitive_count() > 0);
        scene.particles.iter().try_for_each(particles::check)?;
        let pose = scene.pose(Some(0.0));
        let instance_bounds = scene.instance_bounds(&pose);
        let bounds =
            instance_bounds.iter().copied().fold(scene.bounds_without_meshes(&pose), Bounds::union);
        let bounds =
            if bounds.is_empty() { Bounds { min: -DVec3::ONE, max: DVec3::ONE } } else { bounds };
        let clusterings: Vec<_> = scene.meshes.par_iter().map(Clustering::of).collect();

        let mut heap = Heap::new();
        let mut deformer = Deformer::reserve(&mut heap, &scene, &clusterings)?;
        let deformed_bytes = u64::from(heap.end()) * TEXEL_BYTES;
        let mut motion = Motion::reserve(&mut heap, &scene, bounds.center())?;
        let pack_mesh = |(index, (mesh, clustering))| {
            let packed = PackedMesh::new(&mut heap, &mesh, &clustering)?;
            deformer.add_mesh(&mut heap, index, &mesh, &clustering)?;
            Ok(packed)
        };
        let meshes = std::mem::take(&mut scene.meshes).into_iter().zip(clusterings).enumerate();
        let meshes: Vec<_> = meshes.map(pack_mesh).collect::<Result<_>>()?;

        let mut textures = Textures::new(&mut heap, &mut scene)?;
        let materials =
            scene.materials.iter().map(|material| textures.pack_material(&mut heap, material));
        let materials: Vec<_> = materials.collect::<Result<_>>()?;
        let environment = Environment::new(scene.environment.take().as_ref());
        let mut constants = Frame { lights: motion.lights_address(), ..Frame::default() };
        let parts =
            instances::Parts { scene: &scene, pose: &pose, meshes: &meshes, materials: &materials };
        let placed = parts.place(&mut heap, &mut deformer, &mut motion, &mut constants)?;
        particles::reserve_ids(&scene.particles, &mut constants)?;
        deformer.finish(&mut heap, &mut constants)?;
        tables::pack(&mut heap, &environment, &mut constants)?;
        let up = scene.up_direction();
        let (images, descriptors) = textures.finish(&mut heap)?;

        let outline = Outline {
            constants,
            motion: motion.address(),
            slot_count: placed.slot_count,
            opaque: placed.opaque,
            masked: placed.masked,
            blended: placed.blended,
            plain_features: placed.plain_features,
            rich_features: placed.rich_features,
            bounds,
            up,
        };
        let landmarks = landmarks::choose(&parts, &instance_bounds);
        let pack_tracks = |tracks| PackedTracks::new(tracks, up, constants.first_symbol_id);
        let tracks = scene.tracks.take().map(pack_tracks).transpose()?;
        let (heap, motion) = (heap.into_texels(), motion.finish(scene));
        Ok(Self { heap, images, descriptors, deformed_bytes, outline, motion, tracks, landmarks })
    }

    /// A box round all that it holds at the start. It is never empty.
    pub fn bounds(&self) -> Bounds {
        self.outline.bounds
    }

    pub fn up(&self) -> DVec3 {
        self.outline.up
    }

    /// Whether frames differ with time.
    pub fn is_animated(&self) -> bool {
        self.motion.is_animated() || self.tracks.as_ref().is_some_and(|it| it.is_animated())
    }

    /// What it takes of a GPU's memory, without the buffers that frames are drawn in.
    pub fn bytes(&self) -> u64 {
        let levels = self.images.iter().flat_map(|chain| &chain.levels);
        (self.heap.len() + levels.map(MipChain::texels_in).sum::<usize>()) as u64 * TEXEL_BYTES
    }
}
