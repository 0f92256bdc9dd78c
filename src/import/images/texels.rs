//! From a decoded image to the bytes that a material samples.

use anyhow::{Result, anyhow};
use glam::Vec3;
use image::{DynamicImage, ImageError, ImageFormat, Rgb32FImage, Rgba, RgbaImage};

use crate::scene::{Slot, linear_from_srgb, srgb_byte};

/// Emission is kept up to this brightness. A wider range would leave eight bits too few for the rest.
const MAX_GAIN: f32 = 16.0;
/// How many texels' width the white of a height map stands above its black.
const RELIEF: f32 = 4.0;

/// What a texture's numbers stand for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Meaning {
    Color,
    Emission,
    Normal,
    Data,
}

impl Meaning {
    pub fn of(slot: Slot) -> Self {
        match slot {
            Slot::Emissive => Self::Emission,
            Slot::Normal | Slot::ClearcoatNormal => Self::Normal,
            _ if slot.is_srgb() => Self::Color,
            _ => Self::Data,
        }
    }
}

/// An image in its file's own precision. Integers are already encoded as their slot expects, but
/// floats are always linear.
#[derive(Clone)]
pub struct Picture {
    image: DynamicImage,
    is_premultiplied: bool,
}

pub struct Texels {
    pub image: RgbaImage,
    /// What emission was divided by to fit. It is one for every other meaning.
    pub gain: f32,
}

impl From<RgbaImage> for Picture {
    fn from(image: RgbaImage) -> Self {
        Self { image: image.into(), is_premultiplied: false }
    }
}

impl Picture {
    /// The content tells the format, whatever the file was called.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        const UNUSABLE: &str = "it is not a usable PNG, JPEG, WebP, TIFF, GIF, BMP, TGA, PNM, QOI, DDS, EXR or HDR image";
        let format = super::format_of(bytes);
        let image = super::decode_any(bytes).map_err(|cause| match format {
            // Whatever has no known signature is tried as TGA, so that decoder's cause would mislead.
            ImageFormat::Tga if cause.is::<ImageError>() => anyhow!(UNUSABLE),
            ImageFormat::Dds => cause.context("of DDS images, only DXT1, DXT3 and DXT5 with sides that are multiples of 4 are read; save it as PNG"),
            ImageFormat::OpenExr if cause.to_string().contains("subsampling") => {
                anyhow!(super::openexr::HAS_CHROMA)
            }
            _ => cause.context(UNUSABLE),
        })?;
        Ok(Self { image, is_premultiplied: format == ImageFormat::OpenExr })
    }

    pub(super) fn is_float(&self) -> bool {
        matches!(self.image, DynamicImage::ImageRgb32F(_) | DynamicImage::ImageRgba32F(_))
    }

    /// Integers are taken to be sRGB.
    pub fn into_linear(self) -> Rgb32FImage {
        let is_encoded = !self.is_float();
        let mut image = self.image.into_rgb32f();
        image.iter_mut().filter(|_| is_encoded).for_each(|value| *value = linear_from_srgb(*value));
        image
    }

    /// The texels for all of `meanings`, shared between them where they come out the same.
    pub fn into_versions(self, meanings: Vec<Meaning>) -> Vec<(Vec<Meaning>, Texels)> {
        if !self.is_float() {
            return vec![(meanings, self.into_texels(Meaning::Data))];
        }
        meanings.into_iter().map(|one| (vec![one], self.clone().into_texels(one))).collect()
    }

    pub fn into_texels(self, meaning: Meaning) -> Texels {
        if !self.is_float() {
            return Texels { image: self.image.into_rgba8(), gain: 1.0 };
        }
        let linear = self.image.into_rgba32f();
        let values = || linear.pixels().flat_map(|pixel| &pixel.0[..3]).copied();
        let gain = match meaning {
            Meaning::Emission => values().fold(1.0, f32::max).min(MAX_GAIN),
            _ => 1.0,
        };
        // Bakers write normals either from 0 to 1, as integer files must, or as they are.
        let is_signed = meaning == Meaning::Normal && has_signed_normals(&linear);
        let image = RgbaImage::from_fn(linear.width(), linear.height(), |x, y| {
            let Rgba([red, green, blue, alpha]) = linear[(x, y)];
            let [red, green, blue] = [red, green, blue].map(|value| match meaning {
                Meaning::Color if self.is_premultiplied && alpha > 0.0 => {
                    srgb_byte(value / alpha.min(1.0))
                }
                Meaning::Color | Meaning::Emission => srgb_byte(value / gain),
                _ if is_signed => byte(0.5 + 0.5 * value),
                _ => byte(value),
            });
            Rgba([red, green, blue, byte(alpha)])
        });
        Texels { image, gain }
    }

    /// A normal map, from an image that is either one already or a height map. MTL files use the
    /// same statement for both, but only normal maps are blue.
    pub fn into_normal_map(self) -> RgbaImage {
        let image = self.clone().into_texels(Meaning::Normal).image;
        let blueness = |Rgba([r, g, b, _]): &Rgba<u8>| i64::from(*b) - i64::from(*r.max(g));
        if image.pixels().map(blueness).sum::<i64>() > 16 * image.pixels().len() as i64 {
            return image;
        }
        let heights = self.image.to_luma32f();
        let (width, height) = heights.dimensions();
        let at = |x: u32, y: u32| heights[(x % width, y % height)][0];
        RgbaImage::from_fn(width, height, |x, y| {
            // Green points up the image, while rows count down it.
            let fall_right = at(x + width - 1, y) - at(x + 1, y);
            let fall_up = at(x, y + 1) - at(x, y + height - 1);
            let normal = Vec3::new(fall_right, fall_up, 2.0 / RELIEF).normalize_or(Vec3::Z);
            Rgba((0.5 + 0.5 * normal).extend(1.0).to_array().map(byte))
        })
    }
}

/// Whether the texels are nearer to unit vectors as they are than when read from 0 to 1.
fn has_signed_normals(image: &image::Rgba32FImage) -> bool {
    let vote = |pixel: &Rgba<f32>| {
        let stored = Vec3::from_slice(&pixel.0);
        let misfit = |normal: Vec3| (normal.length() - 1.0).abs();
        if misfit(stored) < misfit(2.0 * stored - 1.0).min(0.01) { 1_i64 } else { -1 }
    };
    image.pixels().map(vote).sum::<i64>() > 0
}

fn byte(fraction: f32) -> u8 {
    (fraction * 255.0).round() as u8
}
