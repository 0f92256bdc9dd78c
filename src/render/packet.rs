//! All that decides a frame's pixels.

use std::{str::FromStr, sync::Arc};

use super::{primitives::PrimitiveSnapshot, scene::SceneSnapshot};
use crate::{
    settings::Settings,
    view::{Size, View},
};

/// One frame of a loaded scene. Equal packets give equal bytes, however they are split.
#[derive(Clone)]
pub struct FramePacket {
    pub view: View,
    pub settings: Settings,
    pub background: Background,
    pub format: PixelFormat,
    pub scene: Arc<SceneSnapshot>,
    pub primitives: PrimitiveSnapshot,
}

impl FramePacket {
    /// Whether this is `earlier` with more samples, so that its sums can be carried on.
    pub fn refines(&self, earlier: &Self) -> bool {
        let samples = earlier.settings.samples;
        (self.view, self.background, self.format)
            == (earlier.view, earlier.background, earlier.format)
            && Settings { samples, ..self.settings } == earlier.settings
            && Arc::ptr_eq(&self.scene, &earlier.scene)
            && self.primitives.is_same_as(&earlier.primitives)
            && self.settings.samples > samples
    }

    pub fn accumulates(&self) -> bool {
        self.settings.samples > 1
    }

    /// A length in the frame's pixels, after `render_scale`.
    pub fn scaled(&self, pixels: u32) -> u32 {
        (f64::from(pixels) * self.settings.render_scale).round().max(1.0) as u32
    }

    pub fn scaled_size(&self) -> Size {
        Size::new(self.scaled(self.view.size.width), self.scaled(self.view.size.height))
    }
}

/// How a frame's red, green, blue and alpha are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PixelFormat {
    /// Four bytes: tone-mapped sRGB with straight alpha.
    #[default]
    Srgb,
    /// Four 16-bit floats: the scene's light times the exposure, with premultiplied alpha.
    Linear,
}

impl PixelFormat {
    pub fn bytes(self, pixels: u64) -> u64 {
        4 * u64::from(self.words()) * pixels
    }

    pub(crate) fn words(self) -> u32 {
        match self {
            Self::Srgb => 1,
            Self::Linear => 2,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Background {
    /// In sRGB.
    Color([u8; 3]),
    Transparent,
    Environment,
}

impl Background {
    /// The pixel that a frame is cleared to.
    pub(super) fn word(self) -> u32 {
        match self {
            Self::Color([red, green, blue]) => u32::from_le_bytes([red, green, blue, 255]),
            Self::Transparent | Self::Environment => 0,
        }
    }
}

impl Default for Background {
    fn default() -> Self {
        Self::Color([0x20, 0x23, 0x29])
    }
}

impl FromStr for Background {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_hex =
            |digits: &&str| digits.len() == 6 && digits.bytes().all(|b| b.is_ascii_hexdigit());
        let color =
            text.strip_prefix('#').filter(is_hex).and_then(|hex| u32::from_str_radix(hex, 16).ok());
        match (text, color.map(u32::to_be_bytes)) {
            ("transparent", _) => Ok(Self::Transparent),
            ("environment", _) => Ok(Self::Environment),
            (_, Some([_, red, green, blue])) => Ok(Self::Color([red, green, blue])),
            _ => Err("expected #rrggbb, transparent or environment"),
        }
    }
}
