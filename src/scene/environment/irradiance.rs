//! Diffuse light as nine spherical harmonics.

use std::{array, f32::consts::PI};

use glam::Vec3;

use super::octahedral::Level;

/// For each term, its harmonic's squared normalisation times the cosine lobe's response to its
/// band, all times pi.
const GAINS: [f32; 9] =
    [1. / 4., 1. / 2., 1. / 2., 1. / 2., 15. / 16., 15. / 16., 5. / 64., 15. / 16., 15. / 64.];

/// A Gaussian window scales band `l` by a factor to the power `l (l + 1) / 2`.
const WINDOW_POWERS: [i32; 9] = [0, 1, 1, 1, 3, 3, 3, 3, 3];

/// With this factor, not even a lone sun gives negative light.
const SAFE_WINDOW: f32 = 0.8;

fn terms(Vec3 { x, y, z }: Vec3) -> [f32; 9] {
    [1.0, y, z, x, x * y, y * z, 3.0 * z * z - 1.0, x * z, x * x - y * y]
}

pub fn evaluate(coefficients: &[Vec3; 9], normal: Vec3) -> Vec3 {
    coefficients.iter().zip(terms(normal)).map(|(&coefficient, term)| coefficient * term).sum()
}

/// Fits the diffuse light from `radiance`. A sun makes the fit ring, so it is softened just enough
/// that it nowhere falls below half of `diffuse`, a coarse map of the true answer.
pub fn fit(radiance: &Level, diffuse: &Level) -> [Vec3; 9] {
    let sharp = project(radiance);
    let windowed = |factor: f32| array::from_fn(|at| sharp[at] * factor.powi(WINDOW_POWERS[at]));
    let holds_up = |coefficients: &[Vec3; 9]| {
        let mut normals = radiance.patches().map(|patch| patch.direction);
        normals.all(|n| evaluate(coefficients, n).cmpge(diffuse.sample(n) / 2.0).all())
    };
    let mut candidates = [1.0, 0.95, 0.9, 0.85].into_iter().map(windowed);
    candidates.find(holds_up).unwrap_or_else(|| windowed(SAFE_WINDOW))
}

fn project(radiance: &Level) -> [Vec3; 9] {
    let sphere: f32 = radiance.patches().map(|patch| patch.solid_angle).sum();
    let mean = radiance.patches().map(|p| p.radiance * p.solid_angle).sum::<Vec3>() / sphere;
    // Taking the mean out first keeps the grid's small errors away from an even sky.
    let mut coefficients = [Vec3::ZERO; 9];
    coefficients[0] = mean;
    for patch in radiance.patches() {
        let power = (patch.radiance - mean) * patch.solid_angle / PI;
        for (at, term) in terms(patch.direction).into_iter().enumerate() {
            coefficients[at] += power * term * GAINS[at];
        }
    }
    coefficients
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_smooth_sky_matches_the_cosine_integral() {
        let sky =
            Level::from_fn(32, |d| Vec3::splat((1.0 + d.dot(Vec3::new(0.6, 0.3, -0.7))).powi(2)));
        let coefficients = project(&sky);
        for normal in Level::from_fn(7, |direction| direction).texels {
            let lit = sky
                .patches()
                .map(|p| p.radiance * p.solid_angle * p.direction.dot(normal).max(0.0));
            let expected = lit.sum::<Vec3>() / PI;
            assert!(evaluate(&coefficients, normal).abs_diff_eq(expected, 0.01), "at {normal}");
        }
    }
}
