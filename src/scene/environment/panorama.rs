//! An equirectangular image, read so that broken pixels do no harm.

use glam::{UVec2, Vec3};
use image::Rgb32FImage;
use rayon::prelude::*;

/// Brighter than any sun, and low enough that sums stay finite.
const MAX_RADIANCE: f32 = 1e14;
/// Half-precision files store anything brighter than this as infinite.
const LARGEST_HALF: f32 = 65_504.0;

pub struct Panorama<'a> {
    image: &'a Rgb32FImage,
    /// What an infinite value stands for. It is nearly always a sun that overflowed its file.
    brightest: f32,
}

impl<'a> Panorama<'a> {
    pub fn new(image: &'a Rgb32FImage) -> Self {
        let brightest_in = |values: &[f32]| {
            values.iter().copied().filter(|value| value.is_finite()).fold(0.0, f32::max)
        };
        let runs = image.as_raw().par_chunks(1 << 16).map(brightest_in);
        Self { image, brightest: runs.reduce(|| 0.0, f32::max).clamp(LARGEST_HALF, MAX_RADIANCE) }
    }

    pub fn size(&self) -> UVec2 {
        self.image.dimensions().into()
    }

    /// Finite, and never negative.
    pub fn radiance_at(&self, pixel: UVec2) -> Vec3 {
        let mend = |value: f32| if value > 0.0 { value.min(self.brightest) } else { 0.0 };
        self.image.get_pixel(pixel.x, pixel.y).0.map(mend).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_infinite_value_is_as_bright_as_any_other_and_as_a_half_can_be() {
        for (other, expected) in [(1.0, LARGEST_HALF), (3e6, 3e6), (f32::MAX, MAX_RADIANCE)] {
            let values = vec![f32::NAN, -1.0, f32::INFINITY, other, 0.0, 0.0];
            let image = Rgb32FImage::from_raw(2, 1, values).unwrap();
            assert_eq!(Panorama::new(&image).radiance_at(UVec2::ZERO), Vec3::Z * expected);
        }
    }
}
