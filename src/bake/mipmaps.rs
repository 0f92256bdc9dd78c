//! Builds mip levels on the CPU, so that every device filters the very same texels.

use std::sync::{Arc, LazyLock};

use glam::Vec2;
use image::RgbaImage;
use rayon::prelude::*;

use super::cutouts;
use crate::{
    layout::TEXEL_BYTES,
    scene::{linear_from_srgb, srgb_byte},
    view::Size,
};

/// An image and its halvings, down to one pixel.
#[derive(Default)]
pub struct MipChain {
    /// The first is the source itself, unless that is translucent.
    pub levels: Vec<Arc<RgbaImage>>,
    pub srgb: bool,
    /// See [`cutouts::frequency`]. It is zero unless the image is translucent.
    pub cutout_frequency: Vec2,
}

/// What an image's channels mean, which decides how they are averaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Content {
    /// Four unrelated numbers.
    Data,
    /// sRGB colour, and an unrelated number.
    Color,
    /// sRGB colour, and how much of it shows.
    Translucent,
}

/// Tables between a channel's bytes and 16-bit linear light, in which averages are taken.
struct Transfer {
    decode: [u16; 256],
    encode: Vec<u8>,
}

static SRGB: LazyLock<Transfer> = LazyLock::new(|| Transfer::new(linear_from_srgb, srgb_byte));
static LINEAR: LazyLock<Transfer> =
    LazyLock::new(|| Transfer::new(|x| x, |x| (x * 255.0).round() as u8));

impl Transfer {
    fn new(decode: fn(f32) -> f32, encode: fn(f32) -> u8) -> Self {
        Self {
            decode: std::array::from_fn(|byte| {
                (decode(byte as f32 / 255.0) * 65535.0).round() as u16
            }),
            encode: (0..=u16::MAX).map(|light| encode(f32::from(light) / 65535.0)).collect(),
        }
    }
}

impl MipChain {
    /// `cutoff` is the least alpha at which a translucent image shows.
    pub fn new(image: Arc<RgbaImage>, content: Content, cutoff: u8) -> Self {
        let (srgb, is_translucent) = (content != Content::Data, content == Content::Translucent);
        let (color, linear): (&Transfer, &Transfer) = (if srgb { &SRGB } else { &LINEAR }, &LINEAR);
        let mut levels = vec![image];
        while let Some(last) = levels.last().filter(|last| last.dimensions() != (1, 1)) {
            // Only the first level holds the alphas that the cutoff is for.
            let cutoff = if levels.len() == 1 { cutoff } else { 0 };
            levels.push(Arc::new(if is_translucent {
                halve(last, |quad| mean_by_alpha(quad, cutoff, color))
            } else {
                halve(last, |quad| mean(quad, [color, color, color, linear]))
            }));
        }
        if !is_translucent {
            return Self { levels, srgb, cutout_frequency: Vec2::ZERO };
        }
        for coarser in (1..levels.len()).rev() {
            let (finer, rest) = levels.split_at_mut(coarser);
            cutouts::bleed(Arc::make_mut(&mut finer[coarser - 1]), &rest[0]);
        }
        Self { cutout_frequency: cutouts::frequency(&levels[0], cutoff.max(1)), levels, srgb }
    }

    pub fn size(&self) -> Size {
        Size::new(self.levels[0].width(), self.levels[0].height())
    }

    /// What it takes of a heap.
    pub fn texel_count(&self) -> usize {
        self.levels.iter().map(|level| texels_in(level)).sum()
    }

    /// Each level with its address, where they follow each other from `address` on.
    pub fn levels_from(&self, address: u32) -> impl Iterator<Item = (u32, &RgbaImage)> {
        self.levels.iter().scan(address, |next, level| {
            Some((std::mem::replace(next, *next + texels_in(level) as u32), &**level))
        })
    }
}

fn texels_in(level: &RgbaImage) -> usize {
    level.len().div_ceil(TEXEL_BYTES as usize)
}

type Quad = [[u8; 4]; 4];

fn mean(quad: Quad, channels: [&Transfer; 4]) -> [u8; 4] {
    std::array::from_fn(|channel| {
        let Transfer { decode, encode } = channels[channel];
        let lights = quad.iter().map(|pixel| usize::from(decode[usize::from(pixel[channel])]));
        encode[lights.sum::<usize>() / 4]
    })
}

/// Each colour counts as much as it shows, which it does not at all below `cutoff`.
fn mean_by_alpha(quad: Quad, cutoff: u8, Transfer { decode, encode }: &Transfer) -> [u8; 4] {
    let weights = quad.map(|[.., alpha]| if alpha < cutoff { 0 } else { u32::from(alpha) });
    let total: u32 = weights.iter().sum();
    let [red, green, blue] = std::array::from_fn(|channel| {
        let lights = quad.map(|pixel| u32::from(decode[usize::from(pixel[channel])]));
        let sum: u32 = lights.iter().zip(weights).map(|(light, weight)| light * weight).sum();
        encode[sum.checked_div(total).unwrap_or(0) as usize]
    });
    // Only a texel that has no colour may end up with no alpha.
    let alpha = (total as f32 / 4.0).round_ties_even() as u8;
    [red, green, blue, alpha.max((total > 0).into())]
}

fn halve(source: &RgbaImage, mean: impl Fn(Quad) -> [u8; 4] + Sync) -> RgbaImage {
    let (width, height) = (source.width() as usize, source.height() as usize);
    let mut half = RgbaImage::new((source.width() / 2).max(1), (source.height() / 2).max(1));
    let (half_width, half_height) = (half.width() as usize, half.height() as usize);
    // The two source pixels nearest the centre, which keeps odd sizes from drifting.
    let taps = |at: usize, side: usize, half_side: usize| {
        let first = ((2 * at + 1) * side).saturating_sub(half_side) / (2 * half_side);
        [first, (first + 1).min(side - 1)]
    };
    let columns: Vec<_> = (0..half_width).map(|x| taps(x, width, half_width)).collect();
    let pixels = source.as_chunks::<4>().0;
    half.par_chunks_exact_mut(4 * half_width).with_min_len(32).enumerate().for_each(|(y, row)| {
        let [upper, lower] = taps(y, height, half_height).map(|y| &pixels[y * width..][..width]);
        for (out, &[left, right]) in row.as_chunks_mut::<4>().0.iter_mut().zip(&columns) {
            *out = mean([upper[left], upper[right], lower[left], lower[right]]);
        }
    });
    half
}

#[cfg(test)]
mod tests {
    use image::Rgba;

    use super::*;

    #[test]
    fn levels_average_light_and_not_bytes() {
        let stripes = RgbaImage::from_fn(2, 2, |x, _| Rgba([255 * x as u8; 4]));
        let last = |content| MipChain::new(stripes.clone().into(), content, 0).levels[1][(0, 0)].0;
        assert_eq!((last(Content::Color), last(Content::Data)), ([188, 188, 188, 127], [127; 4]));
        assert_eq!(last(Content::Translucent), [255, 255, 255, 128]);
    }

    #[test]
    fn no_level_holds_the_colour_of_what_cannot_be_seen() {
        for (hidden, cutoff) in [([0, 0, 255, 0], 0), ([0, 0, 255, 90], 128)] {
            let dot = |x, y| Rgba(if (x, y) == (37, 20) { [255, 200, 0, 255] } else { hidden });
            let chain =
                MipChain::new(RgbaImage::from_fn(64, 64, dot).into(), Content::Translucent, cutoff);
            let mut texels = chain.levels.iter().flat_map(|level| level.pixels());
            assert!(texels.all(|texel| texel[3] == 90 || texel.0[..3] == [255, 200, 0]));
        }
    }

    #[test]
    fn odd_and_thin_images_end_at_one_pixel_of_the_same_colour() {
        let levels = MipChain::new(
            RgbaImage::from_pixel(13, 1, Rgba([7, 99, 201, 33])).into(),
            Content::Color,
            0,
        )
        .levels;
        assert_eq!(Vec::from_iter(levels.iter().map(|level| level.width())), [13, 6, 3, 1]);
        assert_eq!(levels[3].get_pixel(0, 0).0, [7, 99, 201, 33]);
    }
}
