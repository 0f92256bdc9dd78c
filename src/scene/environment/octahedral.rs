//! Maps of the whole sphere of directions on one square.

use glam::{Vec2, Vec2Swizzles, Vec3, Vec3Swizzles, Vec4};
use rayon::prelude::*;

/// An octahedral map. A direction `d` lies at `p = d.xz / (|x| + |y| + |z|)`, folded to
/// `(1 - |p.yx|) * sign(p)` where `y < 0`. Texel `(i, j)` holds `p = (i, j) / (side - 1) * 2 - 1`,
/// so edge texels lie on the seams and clamped bilinear filtering is seamless. With an odd side
/// they also lie on the creases at `x = 0` and `z = 0`, where filtering across would draw a line.
#[derive(Clone, Debug, PartialEq)]
pub struct Level {
    pub side: u32,
    /// Row by row: texel `(i, j)` is at `j * side + i`.
    pub texels: Vec<Vec3>,
}

/// The part of the sphere that one texel stands for.
pub(super) struct Patch {
    pub direction: Vec3,
    pub solid_angle: f32,
    pub radiance: Vec3,
}

impl Level {
    pub(super) fn from_fn(side: u32, radiance: impl Fn(Vec3) -> Vec3 + Sync) -> Self {
        Self::of_points(side, |point| radiance(unfold(point).0))
    }

    /// Each texel is the mean of `count` by `count` samples spread over it.
    pub(super) fn averaging(side: u32, count: u32, radiance: impl Fn(Vec3) -> Vec3 + Sync) -> Self {
        Self::of_points(side, |point| {
            let taps = taps(point, side, count);
            // Over a crease or a seam, the taps' middle lies above or below the texel's direction.
            let own = unfold(point).0;
            let north = Vec3::Y.reject_from_normalized(own).normalize_or_zero();
            let shift = -mean(taps.clone(), |direction| direction).project_onto_normalized(north);
            mean(taps, |direction| radiance((direction + shift).normalize()))
        })
    }

    /// Keeps every other row and column, and all of the light.
    pub(super) fn halved(&self) -> Self {
        let side = self.side.div_ceil(2);
        Self::of_points(side, |point| mean(taps(point, side, 2), |towards| self.sample(towards)))
    }

    fn of_points(side: u32, texel: impl Fn(Vec2) -> Vec3 + Sync) -> Self {
        let texels = (0..side * side).into_par_iter().map(|at| texel(center(at, side)));
        Self { side, texels: texels.collect() }
    }

    /// Filters between texels, as a GPU does.
    pub fn sample(&self, direction: Vec3) -> Vec3 {
        let upper = direction.xz() / direction.abs().element_sum();
        let point = if direction.y < 0.0 { fold(upper) } else { upper };
        let side = self.side as i32;
        bilinear((point + 1.0) / spacing(self.side), |i, j| {
            self.texels[(j.clamp(0, side - 1) * side + i.clamp(0, side - 1)) as usize]
        })
    }

    /// The mean width of a texel, in radians.
    pub(super) fn texel_angle(&self) -> f32 {
        std::f32::consts::PI.sqrt() * spacing(self.side)
    }

    pub(super) fn patches(&self) -> impl Iterator<Item = Patch> {
        let side = self.side;
        // Half of an edge texel lies over the seam, where its twin counts it.
        let width =
            move |at: u32| spacing(side) * if at == 0 || at == side - 1 { 0.5 } else { 1.0 };
        self.texels.iter().zip(0..).map(move |(&radiance, at)| {
            let (direction, density) = unfold(center(at, side));
            Patch {
                direction,
                solid_angle: density * width(at % side) * width(at / side),
                radiance,
            }
        })
    }
}

fn spacing(side: u32) -> f32 {
    2.0 / (side - 1) as f32
}

fn center(at: u32, side: u32) -> Vec2 {
    Vec2::new((at % side) as f32, (at / side) as f32) * spacing(side) - 1.0
}

/// Directions spread over the texel at `point`, each with its weight.
fn taps(point: Vec2, side: u32, count: u32) -> impl Iterator<Item = (Vec3, f32)> + Clone {
    let offset = move |tap: u32| ((tap as f32 + 0.5) / count as f32 - 0.5) * spacing(side);
    (0..count * count)
        .map(move |tap| unfold(point + Vec2::new(offset(tap % count), offset(tap / count))))
}

fn mean(taps: impl Iterator<Item = (Vec3, f32)>, value: impl Fn(Vec3) -> Vec3) -> Vec3 {
    let sum: Vec4 = taps.map(|(direction, weight)| value(direction).extend(1.0) * weight).sum();
    sum.truncate() / sum.w
}

fn fold(point: Vec2) -> Vec2 {
    (1.0 - point.yx().abs()) * point.signum()
}

/// The direction at a point of the map, and the solid angle per unit of area there.
/// A point a little past an edge continues over the seam.
fn unfold(point: Vec2) -> (Vec3, f32) {
    let point = if point.x.abs() > 1.0 { Vec2::X * 2.0 * point.signum() - point } else { point };
    let point = if point.y.abs() > 1.0 { Vec2::Y * 2.0 * point.signum() - point } else { point };
    let y = 1.0 - point.abs().element_sum();
    let across = if y < 0.0 { fold(point) } else { point };
    let on_octahedron = Vec3::new(across.x, y, across.y);
    let scale = on_octahedron.length_recip();
    (on_octahedron * scale, scale.powi(3))
}

/// Interpolates a grid whose values lie at whole coordinates.
pub(super) fn bilinear(at: Vec2, value: impl Fn(i32, i32) -> Vec3) -> Vec3 {
    let corner = at.floor();
    let (blend, [i, j]) = (at - corner, corner.as_ivec2().to_array());
    let row = |j| value(i, j).lerp(value(i + 1, j), blend.x);
    row(j).lerp(row(j + 1), blend.y)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sampling_finds_the_direction_that_a_texel_holds() {
        let map = Level::averaging(64, 2, |direction| direction);
        assert!(map.texels[0].y < -0.99 && map.texels[32 * 64 + 63].x > 0.99);
        for direction in Level::from_fn(23, |direction| direction).texels {
            assert!(map.sample(direction).distance(direction) < 0.03, "{direction}");
        }
    }

    #[test]
    fn texels_agree_across_the_seams() {
        let map = Level::averaging(16, 3, |direction| direction);
        for (a, b) in (0..16).map(|at| (at, 15 - at)) {
            for (a, b) in [(a, b), (240 + a, 240 + b), (16 * a, 16 * b), (16 * a + 15, 16 * b + 15)]
            {
                assert!(map.texels[a].distance(map.texels[b]) < 1e-5);
            }
        }
    }
}
