//! Builds mip levels on the CPU, so that every device filters the very same texels.

use std::sync::LazyLock;

use image::RgbaImage;
use rayon::prelude::*;

use super::TEXEL_BYTES;
use crate::{
    scene::{linear_from_srgb, srgb_byte},
    view::Size,
};

/// An image and its halvings, down to one pixel.
pub struct MipChain {
    pub levels: Vec<RgbaImage>,
    pub srgb: bool,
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
    pub(super) fn new(image: RgbaImage, srgb: bool) -> Self {
        let color: &Transfer = if srgb { &SRGB } else { &LINEAR };
        let next = |level: &RgbaImage| {
            (level.dimensions() != (1, 1)).then(|| halve(level, [color, color, color, &LINEAR]))
        };
        Self { levels: std::iter::successors(Some(image), next).collect(), srgb }
    }

    pub fn size(&self) -> Size {
        Size::new(self.levels[0].width(), self.levels[0].height())
    }

    /// The heap's texels that a level takes.
    pub fn texels_in(level: &RgbaImage) -> usize {
        level.len().div_ceil(TEXEL_BYTES as usize)
    }
}

fn halve(source: &RgbaImage, channels: [&Transfer; 4]) -> RgbaImage {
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
            let quad = [upper[left], upper[right], lower[left], lower[right]];
            *out = std::array::from_fn(|channel| {
                let Transfer { decode, encode } = channels[channel];
                encode[quad
                    .iter()
                    .map(|pixel| usize::from(decode[usize::from(pixel[channel])]))
                    .sum::<usize>()
                    / 4]
            });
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
        let last = |srgb| MipChain::new(stripes.clone(), srgb).levels[1].get_pixel(0, 0).0;
        assert_eq!((last(true), last(false)), ([188, 188, 188, 127], [127; 4]));
    }

    #[test]
    fn odd_and_thin_images_end_at_one_pixel_of_the_same_colour() {
        let levels =
            MipChain::new(RgbaImage::from_pixel(13, 1, Rgba([7, 99, 201, 33])), true).levels;
        assert_eq!(Vec::from_iter(levels.iter().map(RgbaImage::width)), [13, 6, 3, 1]);
        assert_eq!(levels[3].get_pixel(0, 0).0, [7, 99, 201, 33]);
    }
}
