//! The tables of image-based lighting: the prefiltered environment, and how much light each lobe of
//! a material returns (the split sum of Karis, 2013).

use std::{f32::consts::TAU, sync::LazyLock};

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use crate::{
    layout::{ALBEDO_TABLE_SIDE, Texel},
    scene::environment::{Environment, Level},
};

/// The largest that [`shared_exponent`] can store.
const LARGEST_VALUE: f32 = 65_408.0;

pub struct LightingTables {
    /// The radiance that a stored value of one stands for.
    pub unit: f32,
    /// Every level, from the roughest, where `environment_level` in the shaders finds it.
    pub radiance: Vec<Texel>,
    pub radiance_side: u32,
    pub last_level: u32,
    pub irradiance: Vec<Texel>,
    pub irradiance_side: u32,
    pub albedos: &'static [Texel],
}

impl LightingTables {
    pub fn new(Environment { levels, irradiance }: &Environment) -> Self {
        // It is made on first use, when other threads may be waiting, so it must not use rayon.
        static ALBEDOS: LazyLock<Vec<Texel>> = LazyLock::new(|| {
            let at = |index: u32| index as f32 / (ALBEDO_TABLE_SIDE - 1) as f32;
            let value = |index| {
                albedos(at(index % ALBEDO_TABLE_SIDE).max(1e-2), at(index / ALBEDO_TABLE_SIDE))
            };
            let words =
                Vec::from_iter((0..ALBEDO_TABLE_SIDE.pow(2)).map(value).map(shared_exponent));
            (0..words.len())
                .map(|index| with_neighbours(&words, ALBEDO_TABLE_SIDE, index))
                .collect()
        });
        // The brightest texel takes the top of the format's range, whatever unit the image is in.
        let peak = levels[0].texels.iter().fold(1e-20, |peak, texel| texel.max_element().max(peak));
        let unit = (peak / LARGEST_VALUE).log2().ceil().exp2();
        let table = |map: &Level| {
            let words: Vec<_> = map
                .texels
                .par_iter()
                .with_min_len(1 << 12)
                .map(|texel| shared_exponent(texel / unit))
                .collect();
            Vec::from_iter((0..words.len()).map(|index| with_neighbours(&words, map.side, index)))
        };
        let mut radiance = Vec::new();
        for level in levels.iter().rev() {
            radiance.resize((level.side as usize - 1).pow(2) / 2, Texel::default());
            radiance.extend(table(level));
        }
        Self {
            unit,
            radiance,
            radiance_side: levels[0].side,
            last_level: levels.len() as u32 - 1,
            irradiance: table(irradiance),
            irradiance_side: irradiance.side,
            albedos: &ALBEDOS,
        }
    }
}

/// A value with those to its right and below, for filtering in one fetch.
fn with_neighbours(words: &[u32], side: u32, index: usize) -> Texel {
    let side = side as usize;
    let at = |dx: usize, dy: usize| {
        words[(index / side + dy).min(side - 1) * side + (index % side + dx).min(side - 1)]
    };
    [at(0, 0), at(1, 0), at(0, 1), at(1, 1)]
}

/// Three 9-bit mantissas under a 5-bit exponent.
fn shared_exponent(color: Vec3) -> u32 {
    let color = color.clamp(Vec3::ZERO, Vec3::splat(LARGEST_VALUE));
    let exponent = ((color.max_element() / 511.0).log2().ceil() + 24.0).clamp(0.0, 31.0);
    let mantissas = (color / (exponent - 24.0).exp2()).round().min(Vec3::splat(511.0)).as_uvec3();
    mantissas.x | mantissas.y << 9 | mantissas.z << 18 | (exponent as u32) << 27
}

/// Integrates the lobes of `lighting.glsl` over the hemisphere: the parts of GGX that scale with
/// head-on and with grazing reflectance, then sheen.
fn albedos(n_dot_v: f32, roughness: f32) -> Vec3 {
    const SAMPLES: u32 = 128;
    let view = Vec3::new((1.0 - n_dot_v * n_dot_v).sqrt(), 0.0, n_dot_v);
    let (alpha, sharpness) = (roughness * roughness, roughness.max(0.1).powi(-2));
    let stretch = Vec3::new(alpha, alpha, 1.0);
    let smith = |cosine: f32| (cosine * cosine * (1.0 - alpha * alpha) + alpha * alpha).sqrt();
    let sample = |index: u32| {
        let height = (index as f32 + 0.5) / SAMPLES as f32;
        let around = Vec2::from_angle(TAU * index as f32 * 0.618_034);
        let on_sphere = |z: f32| (around * (1.0 - z * z).sqrt()).extend(z);

        // Visible normals, drawn from a spherical cap, leave only a masking term to average.
        let stretched = (view * stretch).normalize();
        let halfway =
            ((on_sphere(1.0 - height * (1.0 + stretched.z)) + stretched) * stretch).normalize();
        let n_dot_l = (-view).reflect(halfway).z.max(0.0);
        let ggx = n_dot_l * (n_dot_v + smith(n_dot_v))
            / (n_dot_l * smith(n_dot_v) + n_dot_v * smith(n_dot_l)).max(1e-9);
        let grazing = (1.0 - view.dot(halfway)).powi(5);

        let n_dot_h = (view + on_sphere(height)).normalize().z;
        let charlie = (2.0 + sharpness) * (1.0 - n_dot_h * n_dot_h).max(0.0).powf(0.5 * sharpness);
        let sheen = charlie * height / (4.0 * (height + n_dot_v - height * n_dot_v));
        Vec3::new(ggx * (1.0 - grazing), ggx * grazing, sheen)
    };
    ((0..SAMPLES).map(sample).sum::<Vec3>() / SAMPLES as f32).min(Vec3::ONE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirror_returns_all_light_and_the_roughest_surface_the_closed_form() {
        let ggx = |n_dot_v, roughness| albedos(n_dot_v, roughness).truncate().element_sum();
        assert!((ggx(0.7, 0.0) - 1.0).abs() < 1e-3);
        assert!((ggx(1.0, 1.0) - (1.0 - 2f32.ln())).abs() < 1e-2);
    }
}
