//! Convolves a map with the GGX lobe.
//!
//! Random samples turn a small sun into fireflies. Here every texel of the source counts towards
//! every result, and those far from the lobe's centre count in groups, as in Barnes-Hut.

use glam::Vec3;

use super::octahedral::{Level, Patch};

/// A group counts as one light while it is narrower than this much of its distance.
const OPENING: f32 = 0.6;

/// A square of texels. Its light has a centre of its own, so that a sun stays where it is.
#[derive(Clone, Copy)]
struct Group {
    center: Vec3,
    solid_angle: f32,
    light_center: Vec3,
    power: Vec3,
}

impl Group {
    fn of(Patch { direction, solid_angle, radiance }: Patch) -> Self {
        Self {
            center: direction,
            solid_angle,
            light_center: direction,
            power: radiance * solid_angle,
        }
    }

    fn join(parts: impl Iterator<Item = Self> + Clone) -> Self {
        let sum = |term: fn(&Self) -> Vec3| parts.clone().map(|part| term(&part)).sum::<Vec3>();
        let center = sum(|part| part.center * part.solid_angle).normalize();
        Self {
            center,
            solid_angle: parts.clone().map(|part| part.solid_angle).sum(),
            light_center: sum(|part| part.light_center * part.power.element_sum())
                .normalize_or(center),
            power: sum(|part| part.power),
        }
    }
}

/// A quadtree of groups. The first tier is the texels, and the last is 4 by 4.
pub struct LightTree {
    side: usize,
    tiers: Vec<Vec<Group>>,
}

impl LightTree {
    pub fn new(source: &Level) -> Self {
        let side = source.side as usize;
        let mut tiers = vec![source.patches().map(Group::of).collect::<Vec<_>>()];
        for tier in 1..=(side / 4).ilog2() as usize {
            let join =
                |at| Group::join(children(at, side >> (tier - 1)).map(|at| tiers[tier - 1][at]));
            tiers.push((0..(side >> tier).pow(2)).map(join).collect());
        }
        Self { side, tiers }
    }

    /// The mean radiance in the lobe of a surface that is seen along its `normal`.
    pub fn reflected(&self, normal: Vec3, alpha: f32) -> Vec3 {
        let mut lobe = Lobe { normal, alpha2: alpha * alpha, sum: Vec3::ZERO, weight: 0.0 };
        let top = self.tiers.len() - 1;
        (0..self.tiers[top].len()).for_each(|at| self.gather(top, at, &mut lobe));
        lobe.sum / lobe.weight
    }

    fn gather(&self, tier: usize, at: usize, lobe: &mut Lobe) {
        let group = &self.tiers[tier][at];
        // The lobe is flat near its centre, and even the widest has an edge at the horizon.
        let distance2 = (lobe.normal.distance_squared(group.center) + lobe.alpha2).min(1.0);
        if tier > 0 && group.solid_angle > OPENING * OPENING * distance2 {
            for child in children(at, self.side >> (tier - 1)) {
                self.gather(tier - 1, child, lobe);
            }
        } else {
            lobe.sum += group.power * lobe.towards(group.light_center);
            lobe.weight += group.solid_angle * lobe.towards(group.center);
        }
    }
}

/// The cells under cell `at`, in the finer grid of this `side`. If that is odd, the last row and
/// column go with those before them.
fn children(at: usize, side: usize) -> impl Iterator<Item = usize> + Clone {
    let half = side / 2;
    let under = |index: usize| 2 * index..if index + 1 == half { side } else { 2 * index + 2 };
    let (rows, columns) = (under(at >> half.ilog2()), under(at & (half - 1)));
    rows.flat_map(move |row| columns.clone().map(move |column| row * side + column))
}

struct Lobe {
    normal: Vec3,
    alpha2: f32,
    sum: Vec3,
    weight: f32,
}

impl Lobe {
    /// The GGX distribution times the cosine, up to a constant. Written with the chord between
    /// the directions, which stays precise in a narrow lobe.
    fn towards(&self, light: Vec3) -> f32 {
        let chord2 = self.normal.distance_squared(light);
        let spread = self.alpha2 + (1.0 - self.alpha2) * chord2 / 4.0;
        (1.0 - chord2 / 2.0).max(0.0) / (spread * spread)
    }
}
