//! What each kind of primitive shades its pixels with.

use std::ops::Range;

use super::tiles::Tiles;
use crate::{
    layout::{FEATURE_TEXTURES, VisibilityTexel},
    render::graph::{
        BufferHandle, ImageHandle,
        shaders::{Features, Lighting, OwnPixel, SsaoBlur},
    },
};

pub struct Shading<'a> {
    pub tiles: &'a Tiles,
    pub visibility: BufferHandle<VisibilityTexel>,
    pub color: ImageHandle,
    pub lighting: Lighting,
    pub ssao_blur: SsaoBlur,
}

impl Shading<'_> {
    /// Limits a shader to the pixels that these ids have won.
    pub fn pixels_of(&self, ids: Range<u32>) -> OwnPixel {
        OwnPixel {
            first_id: ids.start,
            id_count: ids.end - ids.start,
            visibility: self.visibility,
            color: self.color,
        }
    }
}

impl From<u32> for Features {
    fn from(used_features: u32) -> Self {
        Self { used_features, is_textured: used_features & FEATURE_TEXTURES != 0 }
    }
}
