//! The scene at one moment, as a frame carries it to the GPUs.

use std::{ops::Range, sync::Arc};

use glam::DVec3;

use super::{heap::Pages, textures::TextureSet};
use crate::{layout::SceneHeader, view::Bounds};

#[derive(Clone)]
pub struct SceneSnapshot {
    pub(super) pages: Pages,
    pub(super) textures: Arc<TextureSet>,
    /// Each GPU fills in the size of its own banks.
    pub header: SceneHeader,
    /// By `Shape`.
    pub shapes: [ShapeBuckets; 2],
    /// Where the meshes' ids end, and those of the other kinds of primitive start.
    pub id_end: u32,
    pub has_lods: bool,
    pub deformations: u32,
    pub deformation_count: u32,
    /// What the lights' positions are relative to.
    pub light_origin: DVec3,
    /// The radiance that a value of one in the environment's tables stands for.
    pub environment_unit: f32,
    pub subject: Bounds,
    pub up: DVec3,
}

#[derive(Clone)]
pub struct ShapeBuckets {
    pub opaque: Option<Bucket>,
    pub masked: Option<Bucket>,
    pub blended: Option<Bucket>,
    /// The ids that each pipeline for opaque pixels shades, and the features that they need.
    pub shaded: Vec<(Range<u32>, u32)>,
    /// At full detail, counting every instance's.
    pub meshlet_count: u64,
}

/// A render bucket: instances that are culled and rasterised together.
#[derive(Clone, Copy)]
pub struct Bucket {
    pub first_root: u32,
    pub root_count: u32,
    /// The steps that culling takes from the roots to the deepest meshlet.
    pub depth: u32,
    /// All that any of its instances needs.
    pub features: u32,
    pub meshlet_count: u64,
}

impl SceneSnapshot {
    /// What shading transparent fragments needs; `None` if nothing is transparent.
    pub fn blended_features(&self) -> Option<u32> {
        self.shapes.iter().filter_map(|it| Some(it.blended?.features)).reduce(|a, b| a | b)
    }
}

impl ShapeBuckets {
    /// The buckets that go into the visibility buffer, in the order of their ids.
    pub fn solid(&self) -> impl Iterator<Item = &Bucket> {
        self.opaque.iter().chain(&self.masked)
    }
}

impl Bucket {
    /// Room, in each of `views`, that spares most first frames from being drawn twice.
    pub fn guess_visible(&self, views: u32) -> u64 {
        self.meshlet_count.min((1 << 20) / u64::from(views))
    }
}
