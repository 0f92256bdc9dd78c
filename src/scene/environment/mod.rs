//! Light from the surroundings, filtered ahead of time so that a shader needs one look-up for
//! reflections and one for diffuse light.

mod irradiance;
mod octahedral;
mod panorama;
mod prefilter;
mod studio;

use std::f32::consts::{PI, TAU};

use glam::{UVec2, Vec2, Vec3};
use image::Rgb32FImage;

pub use self::octahedral::Level;
use self::{octahedral::bilinear, panorama::Panorama, prefilter::LightTree};

const LAST_SIDE: u32 = 9;
const STUDIO_SIDE: u32 = 129;
const MAX_SIDE: u32 = 1025;
/// Wide filters read a map of this side, which still tells where a light is.
const COARSEST_SOURCE_SIDE: u32 = 33;
/// Diffuse light under the studio is smooth. An image may have a sun, whose terminator is sharp.
const STUDIO_IRRADIANCE_SIDE: u32 = 33;
const IRRADIANCE_SIDE: u32 = 129;

#[derive(Clone, Debug, PartialEq)]
pub struct Environment {
    /// The radiance of a white diffuse surface, by its normal.
    pub irradiance: Level,
    /// Radiance filtered by the GGX lobe, with sides that halve down to 9. Of `n` levels, level
    /// `i` is for perceptual roughness `(i / (n - 1))²`.
    pub levels: Vec<Level>,
}

impl Environment {
    /// Filters an equirectangular image, with +Y up and its centre along -Z, or else the built-in
    /// studio. Negative and NaN pixels count as black, and infinite ones as the brightest.
    pub fn new(image: Option<&Rgb32FImage>) -> Self {
        let (first, irradiance) = match image.filter(|image| !image.is_empty()).map(Panorama::new) {
            Some(image) => (
                from_equirectangular(&image),
                irradiance::convolve(IRRADIANCE_SIDE, image.size(), |at, _| image.radiance_at(at)),
            ),
            None => (
                Level::from_fn(STUDIO_SIDE, studio::radiance),
                irradiance::convolve(STUDIO_IRRADIANCE_SIDE, UVec2::ONE, |_, direction| {
                    studio::radiance(direction)
                }),
            ),
        };
        let halve = |level: &Level| (level.side > LAST_SIDE).then(|| level.halved());
        let mut levels: Vec<_> = std::iter::successors(Some(first), halve).collect();
        let last = levels.len() - 1;
        let coarse =
            levels[last - (COARSEST_SOURCE_SIDE.ilog2() - LAST_SIDE.ilog2()) as usize].clone();

        for (at, level) in levels.iter_mut().enumerate() {
            let alpha = (at as f32 / last as f32).powi(4);
            // A lobe much narrower than a texel would change nothing.
            if alpha > level.texel_angle() / 8.0 {
                let lights = LightTree::new(if level.side > coarse.side { level } else { &coarse });
                *level = Level::from_fn(level.side, |normal| lights.reflected(normal, alpha));
            }
        }
        Self { irradiance, levels }
    }
}

fn from_equirectangular(image: &Panorama) -> Level {
    let UVec2 { x: width, y: height } = image.size();
    // Pixels narrow towards the poles, where taps would miss them. So each is averaged with as many
    // neighbours as make it square.
    let reach_in = |row: u32| {
        let narrowing = ((row as f32 + 0.5) / height as f32 * PI).sin();
        (0.6 / narrowing).min(width as f32 / 2.0) as i32
    };
    let reaches = Vec::from_iter((0..height).map(reach_in));
    let pixel = |x: i32, y: i32| {
        let y = y.clamp(0, height as i32 - 1) as u32;
        let reach = reaches[y as usize];
        let at = |x: i32| image.radiance_at(UVec2::new(x.rem_euclid(width as i32) as u32, y));
        (x - reach..=x + reach).map(at).sum::<Vec3>() / (2 * reach + 1) as f32
    };
    let side = ((width / 2).next_power_of_two() + 1).clamp(STUDIO_SIDE, MAX_SIDE);
    // Taps lie under a pixel apart, so that none misses a small sun.
    let taps = (3 * width).div_ceil(4 * side);
    Level::averaging(side, taps, |d| {
        let uv = Vec2::new(0.5 + d.x.atan2(-d.z) / TAU, d.y.clamp(-1.0, 1.0).acos() / PI);
        bilinear(uv * Vec2::new(width as f32, height as f32) - 0.5, pixel)
    })
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    fn directions() -> Vec<Vec3> {
        Level::from_fn(24, |direction| direction).texels
    }

    /// A black sky with one lit pixel of unit power, and that pixel's direction.
    fn sun(x: u32, y: u32) -> (Environment, Vec3) {
        let (around, down) = ((x as f32 + 0.5) / 512.0 - 0.5, (y as f32 + 0.5) / 256.0);
        let ((right, ahead), (out, up)) = ((around * TAU).sin_cos(), (down * PI).sin_cos());
        let mut image = Rgb32FImage::new(512, 256);
        image.put_pixel(x, y, Rgb([1.0 / (out * (PI / 256.0).powi(2)); 3]));
        (Environment::new(Some(&image)), Vec3::new(right * out, up, -ahead * out))
    }

    #[test]
    fn a_constant_environment_stays_constant() {
        let color = Vec3::new(0.25, 1.0, 3.0);
        for (width, height, first_side) in [(1, 1, 129), (301, 77, 257)] {
            let image = Rgb32FImage::from_pixel(width, height, Rgb(color.into()));
            let Environment { irradiance, levels } = Environment::new(Some(&image));
            assert_eq!((levels[0].side, levels.last().unwrap().side), (first_side, 9));
            let diffuse = directions().into_iter().map(|normal| irradiance.sample(normal));
            for radiance in levels.into_iter().flat_map(|level| level.texels).chain(diffuse) {
                assert!(radiance.abs_diff_eq(color, 1e-3), "{radiance}");
            }
        }
    }

    #[test]
    fn a_small_sun_keeps_its_power_and_lights_by_the_cosine_law() {
        for (x, y) in [(256, 100), (0, 128), (77, 30), (384, 200), (200, 1), (9, 255)] {
            let (Environment { irradiance, levels }, towards) = sun(x, y);
            for level in &levels {
                let power: f32 = level.patches().map(|p| p.radiance.x * p.solid_angle).sum();
                assert!((power - 1.0).abs() < 0.15, "{power} at side {} for {x},{y}", level.side);
            }
            for normal in directions() {
                let (lit, cosine) = (irradiance.sample(normal).x * PI, normal.dot(towards));
                assert!((lit - cosine.max(0.0)).abs() < 0.01, "{lit} at {cosine}");
                assert!(cosine > -0.05 || lit == 0.0, "{lit} at {cosine}");
            }
        }
    }

    #[test]
    fn a_small_sun_spreads_into_the_ggx_lobe_without_fireflies() {
        let (environment, towards) = sun(300, 90);
        for (at, level) in environment.levels.iter().enumerate().skip(3) {
            let alpha = (at as f32 / 5.0).powi(4);
            let lobe = Level::from_fn(level.side, |normal| {
                let cos = normal.dot(towards).max(0.0);
                Vec3::splat(cos / ((1.0 + cos) / 2.0 * (alpha * alpha - 1.0) + 1.0).powi(2))
            });
            let power: f32 = lobe.patches().map(|p| p.radiance.x * p.solid_angle).sum();
            let peak = alpha.powi(-4) / power;
            for (got, lobe) in level.texels.iter().zip(&lobe.texels) {
                let expected = lobe.x / power;
                assert!(
                    (got.x - expected).abs() < 0.3 * expected + 0.01 * peak,
                    "{got} {expected}"
                );
            }
        }
    }

    #[test]
    fn a_sky_that_varies_with_height_alone_shows_no_line_along_any_axis() {
        let slope = Rgb32FImage::from_fn(256, 128, |_, row| Rgb([row as f32; 3]));
        let sky = &Environment::new(Some(&slope)).levels[0];
        for height in [-0.6, -0.2, -0.05, 0.05, 0.2, 0.6] {
            let round = (0..1440).map(|step| Vec2::from_angle(TAU * step as f32 / 1440.0));
            let rows = round.map(|at| sky.sample(Vec3::new(at.x, height, at.y)).x);
            let spread = rows.clone().fold(f32::MIN, f32::max) - rows.fold(f32::MAX, f32::min);
            assert!(spread < 0.03, "{spread} rows at height {height}");
        }
    }

    #[test]
    fn broken_pixels_do_not_spread() {
        let image = Rgb32FImage::from_pixel(8, 4, Rgb([f32::NAN, f32::INFINITY, -1.0]));
        let Environment { irradiance, levels } = Environment::new(Some(&image));
        assert!(irradiance.texels.iter().all(|texel| texel.is_finite()));
        let mut texels = levels.iter().flat_map(|level| &level.texels);
        assert!(texels.all(|texel| texel.x == 0.0 && texel.y.is_finite() && texel.z == 0.0));
    }

    #[test]
    fn the_studio_lights_white_evenly_enough_from_every_side() {
        let irradiance = Environment::new(None).irradiance;
        let lit = irradiance.sample(studio::KEY);
        assert!(lit.min_element() > 0.9 && lit.max_element() < 1.0, "{lit}");
        for normal in directions() {
            let shaded = irradiance.sample(normal);
            assert!(shaded.min_element() > 0.25, "{shaded} at {normal}");
        }
    }
}
