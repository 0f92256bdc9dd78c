//! A scene that is laid out for GPUs, and the snapshots that frames take of it.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::DVec3;

use super::{contents::Contents, heap::Heap, instances::Shape, lights, snapshot::SceneSnapshot};
use crate::{
    balance::Landmark,
    error::invalid,
    layout::{Deformation, SceneHeader, TEXEL_BYTES, texels_of},
    render::{Background, FramePacket, PixelFormat, primitives::PrimitiveState},
    scene::{Pose, Scene},
    settings::Settings,
    view::{Bounds, Camera, View},
};

/// A scene that is ready to upload. Clones are cheap, and share all that neither changes.
#[derive(Clone)]
pub struct PackedScene {
    pub(super) heap: Heap,
    pub(super) contents: Arc<Contents>,
    pub(super) fixed: Arc<Fixed>,
    /// What poses are made from. It has no meshes, images, materials or instances.
    pub(in crate::render) source: Arc<Scene>,
    pub(crate) primitives: PrimitiveState,
    /// The version of the contents that this adds levels of detail to.
    pub(super) refines: Option<u64>,
    /// Whether only the GPUs still hold its meshes and images.
    pub(super) is_released: bool,
    /// The last pose with its time, and the last snapshot until an edit.
    pub(super) pose: (f64, Arc<Pose>),
    pub(super) snapshot: Option<(SnapshotKey, Arc<SceneSnapshot>)>,
}

/// What no edit changes.
pub struct Fixed {
    /// It has the addresses of the lighting tables and of the world's instance.
    pub header: SceneHeader,
    pub environment_unit: f32,
    pub bounds: Bounds,
    pub subject: Bounds,
    pub landmarks: Vec<Landmark>,
}

/// All that a snapshot depends on besides the contents.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SnapshotKey {
    time: f64,
    light_count: usize,
    light_radius: f64,
    light_origin: DVec3,
}

impl PackedScene {
    /// A box round all that it held at the start, before any edit. It is never empty.
    pub fn bounds(&self) -> Bounds {
        self.fixed.bounds
    }

    /// The same without what is invisible or lies far from the rest.
    pub fn subject(&self) -> Bounds {
        self.fixed.subject
    }

    pub fn up(&self) -> DVec3 {
        self.source.up_direction()
    }

    /// The time of the first picture: zero, unless few of its targets have reported by then.
    pub fn opening_time(&self) -> f64 {
        self.primitives.symbols.as_ref().map_or(0.0, |layer| layer.tracks().opening_time())
    }

    /// Whether frames differ with time.
    pub fn is_animated(&self) -> bool {
        self.has_moving_nodes()
            || self.primitives.symbols.as_ref().is_some_and(|layer| layer.is_animated())
    }

    /// What it takes of a GPU's memory, without the buffers that frames are drawn in.
    pub fn bytes(&self) -> u64 {
        (u64::from(self.heap.pages.end()) + u64::from(self.contents.textures.space.end()))
            * TEXEL_BYTES
    }

    pub(crate) fn light_count(&self) -> usize {
        self.contents.lights.items.len()
    }

    pub(crate) fn landmarks(&self) -> &[Landmark] {
        &self.fixed.landmarks
    }

    /// Where the scene's camera of that index stands at `time`.
    pub(crate) fn camera(&self, index: usize, time: f64) -> Camera {
        self.source.cameras[index].placed(&self.source.pose(Some(time)), self.subject())
    }

    /// It changes with every edit.
    pub(crate) fn version(&self) -> u64 {
        self.contents.version
    }

    pub(crate) fn is_released(&self) -> bool {
        self.is_released
    }

    pub(crate) fn check_has_host_copy(&self) -> Result<()> {
        ensure!(
            !self.is_released,
            invalid!("the scene's host copy has been released, so it can only be drawn")
        );
        Ok(())
    }

    /// Drops all but what frames are posed from. GPUs that hold this version can go on drawing it.
    pub(crate) fn release(&mut self) {
        let contents = Arc::make_mut(&mut self.contents);
        contents.instances.items.retain(|_, instance| instance.is_animated);
        contents.meshes.items.clear();
        contents.images.items.clear();
        contents.textures = Arc::new(contents.textures.without_pixels());
        (self.heap.pages.geometry, self.snapshot, self.is_released) = (Arc::default(), None, true);
    }

    /// A frame of the scene as it is now. Later edits do not show in it.
    pub(crate) fn packet(
        &mut self,
        view: View,
        settings: Settings,
        background: Background,
    ) -> Result<FramePacket> {
        let light_count = self.light_count().min(settings.lights as usize);
        let scene = self.snapshot_for(SnapshotKey {
            time: if self.has_moving_nodes() { view.time } else { 0.0 },
            light_count,
            light_radius: settings.light_radius,
            light_origin: if light_count > 0 {
                lights::origin_for(&view.camera)
            } else {
                DVec3::ZERO
            },
        })?;
        let primitives = self.primitives.frame(&self.source, &self.pose.1, view.time, scene.id_end);
        Ok(FramePacket { view, settings, background, format: PixelFormat::Srgb, scene, primitives })
    }

    /// A snapshot to upload before any frame is known.
    pub(crate) fn first_snapshot(&mut self) -> Result<Arc<SceneSnapshot>> {
        self.snapshot_for(SnapshotKey::default())
    }

    /// The next frame is posed afresh, even if its time is that of the last.
    pub(in crate::render) fn forget_pose(&mut self) {
        (self.pose.0, self.snapshot) = (f64::NAN, None);
    }

    pub(super) fn commit(&mut self) -> Result<()> {
        if self.contents.is_stale() {
            Arc::make_mut(&mut self.contents).commit(&mut self.heap)?;
        }
        self.primitives.check_ids(&self.source, self.contents.buckets.id_end())
    }

    fn has_moving_nodes(&self) -> bool {
        !self.source.animations.is_empty() || PrimitiveState::animates_nodes(&self.source)
    }

    fn snapshot_for(&mut self, key: SnapshotKey) -> Result<Arc<SceneSnapshot>> {
        if let Some((_, snapshot)) = self.snapshot.as_ref().filter(|(known, _)| *known == key) {
            return Ok(snapshot.clone());
        }
        self.commit()?;
        if self.pose.0 != key.time {
            self.pose = (key.time, Arc::new(self.source.pose(Some(key.time))));
        }
        let Self { heap, contents, fixed, source, pose: (_, pose), .. } = self;
        contents.pose_layout.write(heap, source, pose);
        for instance in contents.animated.iter().map(|id| &contents.instances.items[id]) {
            instance.write(heap, pose.world_from_instance(source, &instance.source));
        }
        let shining =
            contents.lights.items.values().filter(|light| !light.is_hidden).take(key.light_count);
        let placed = shining.map(|it| {
            (it.source, it.transform.unwrap_or_else(|| pose.world_from_node[it.source.node]))
        });
        let (lights, unbounded_light_count) =
            lights::records(&Vec::from_iter(placed), key.light_origin, key.light_radius as f32);
        heap.write(contents.light_table.start, &lights);

        let snapshot = Arc::new(SceneSnapshot {
            pages: heap.pages.clone(),
            textures: contents.textures.clone(),
            header: SceneHeader {
                slots: contents.buckets.slot_table.start,
                lights: contents.light_table.start,
                light_count: lights.len() as u32,
                unbounded_light_count,
                ..fixed.header
            },
            shapes: [Shape::Triangles, Shape::Points].map(|shape| contents.buckets.of_shape(shape)),
            id_end: contents.buckets.id_end(),
            has_lods: contents.has_lods,
            deformations: contents.deformation_table.start,
            deformation_count: contents.deformation_table.len() as u32 / texels_of::<Deformation>(),
            light_origin: key.light_origin,
            environment_unit: fixed.environment_unit,
            subject: fixed.subject,
            up: source.up_direction(),
        });
        Ok(self.snapshot.insert((key, snapshot)).1.clone())
    }
}
