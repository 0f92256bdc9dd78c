//! Axis-aligned boxes in single precision.

use glam::{DAffine3, Vec3, Vec3A};

#[derive(Clone, Copy, PartialEq)]
pub struct Aabb {
    pub min: Vec3,
    pub max: Vec3,
}

impl Aabb {
    /// The box of anything that moves, which is never culled.
    pub const ENDLESS: Self = Self { min: Vec3::splat(-1e18), max: Vec3::splat(1e18) };

    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        let widen = |(min, max): (Vec3A, Vec3A), point: Vec3| {
            (min.min(point.into()), max.max(point.into()))
        };
        let (min, max) = points.into_iter().fold((Vec3A::INFINITY, Vec3A::NEG_INFINITY), widen);
        Self { min: min.into(), max: max.into() }
    }

    pub fn union(boxes: impl IntoIterator<Item = Self>) -> Self {
        Self::around(boxes.into_iter().flat_map(|aabb| [aabb.min, aabb.max]))
    }

    pub fn is_endless(self) -> bool {
        self.max == Self::ENDLESS.max
    }

    pub fn touches(self, other: Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    /// With room for the rounding of a GPU's transform.
    pub fn transformed(self, transform: DAffine3) -> Self {
        let (center, extent) = (self.center().as_dvec3(), self.extent().as_dvec3());
        let stretch = transform.matrix3.abs();
        let reach = stretch * extent + 4e-6 * (stretch * (center.abs() + extent)).max_element();
        let center = transform.transform_point3(center);
        let Self { min, max } = Self::ENDLESS;
        let [min, max] = [center - reach, center + reach].map(|end| end.as_vec3().clamp(min, max));
        Self { min, max }
    }

    // Halving first keeps the largest floats finite.
    pub fn center(self) -> Vec3 {
        self.max / 2.0 + self.min / 2.0
    }

    pub fn extent(self) -> Vec3 {
        self.max / 2.0 - self.min / 2.0
    }
}
