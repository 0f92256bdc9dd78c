//! A bounding volume hierarchy for the CPU, which finds the boxes that a segment passes through.

use glam::{Vec3, Vec3A};

use crate::bake::{Aabb, arranged};

const FAN: usize = 4;

/// From `start` to `start + span`.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub start: Vec3A,
    pub span: Vec3A,
}

impl Segment {
    /// How far along it, from 0 to 1, it passes through a triangle (Möller and Trumbore).
    pub fn crossing(self, [a, b, c]: [Vec3A; 3]) -> Option<f32> {
        let (first, second, offset) = (b - a, c - a, self.start - a);
        let (p, q) = (self.span.cross(second), offset.cross(first));
        let [u, v, along] =
            (Vec3::new(offset.dot(p), self.span.dot(q), second.dot(q)) / first.dot(p)).into();
        (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && (0.0..=1.0).contains(&along)).then_some(along)
    }

    fn meets(self, aabb: Aabb) -> bool {
        // An infinite reciprocal would give no number where the segment lies in a face.
        let scale = self.span.recip().clamp(Vec3A::splat(-1e30), Vec3A::splat(1e30));
        let [a, b] = [aabb.min, aabb.max].map(|side| (Vec3A::from(side) - self.start) * scale);
        a.min(b).max_element().max(0.0) <= a.max(b).min_element().min(1.0)
    }
}

pub(super) struct Bvh {
    /// What each box of the first tier stands for.
    items: Vec<usize>,
    /// Each box holds a run of those in the tier before.
    tiers: Vec<Vec<Aabb>>,
}

impl Bvh {
    pub fn new(boxes: impl Iterator<Item = (usize, Aabb)>) -> Self {
        let leaves = arranged(&Vec::from_iter(boxes), 1, |(_, aabb)| aabb.center());
        let (items, first) = leaves.into_iter().unzip();
        let above = |tier: &Vec<Aabb>| {
            let joined = tier.chunks(FAN).map(|run| Aabb::union(run.iter().copied()));
            (tier.len() > FAN).then(|| joined.collect())
        };
        Self { items, tiers: std::iter::successors(Some(first), above).collect() }
    }

    pub fn visit(&self, segment: Segment, found: &mut impl FnMut(usize)) {
        self.descend(self.tiers.len() - 1, 0, segment, found);
    }

    fn descend(&self, tier: usize, first: usize, segment: Segment, found: &mut impl FnMut(usize)) {
        let run = self.tiers[tier].iter().enumerate().skip(first).take(FAN);
        for (index, _) in run.filter(|(_, aabb)| segment.meets(**aabb)) {
            match tier {
                0 => found(self.items[index]),
                _ => self.descend(tier - 1, index * FAN, segment, found),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_segment_finds_the_boxes_that_it_meets_and_no_others() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut point = || Vec3::from_array(std::array::from_fn(|_| random.f32()));
        let cube = |min: Vec3| Aabb { min, max: min + 0.1 };
        let boxes = Vec::from_iter((0..777).map(|_| cube(point())));
        let bvh = Bvh::new(boxes.iter().copied().enumerate());
        for _ in 0..50 {
            let segment =
                Segment { start: point().into(), span: (point() - 0.5).with_y(0.0).into() };
            let mut found = Vec::new();
            bvh.visit(segment, &mut |index| found.push(index));
            found.sort_unstable();
            assert_eq!(
                found,
                Vec::from_iter((0..777).filter(|&index| segment.meets(boxes[index])))
            );
            let halfway = Aabb::around([(segment.start + segment.span / 2.0).into()]);
            assert!((0..777).all(|index| !boxes[index].touches(halfway) || found.contains(&index)));
        }
    }
}
