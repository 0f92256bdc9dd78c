//! A list of targets that is cheap to copy and to change in part.

use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;

use super::Target;
use crate::view::Bounds;

/// Targets in drawing order: where two overlap at one depth, the later is on top.
///
/// Clones share the chunks that neither has changed. So a frame in flight keeps the targets it was
/// given, and a GPU uploads only the chunks that it has not seen, however many frames it skipped.
#[derive(Clone, Debug, Default)]
pub struct Targets {
    chunks: Vec<Arc<Chunk>>,
}

/// Consecutive targets, and how far they can get.
#[derive(Debug)]
pub struct Chunk {
    pub targets: Vec<Target>,
    bounds: Bounds,
    top_speed: f32,
    widest_circle: f32,
    times: [f32; 2],
}

impl Chunk {
    /// The length of every chunk but the last.
    pub const LENGTH: usize = 8192;

    fn new(targets: Vec<Target>) -> Arc<Self> {
        let positions = targets.iter().map(|target| target.position);
        let bounds = positions.filter(|position| position.is_finite()).collect();
        let (mut top_speed, mut widest_circle, mut times) = (0f32, 0f32, [f32::MAX, f32::MIN]);
        for target in targets.iter().filter(|target| target.speed != 0.0) {
            let radius = target.speed / target.turn_rate.to_radians();
            top_speed = top_speed.max(target.speed.abs());
            widest_circle = widest_circle.max(2.0 * radius.abs());
            times = [times[0].min(target.time), times[1].max(target.time)];
        }
        Arc::new(Self { targets, bounds, top_speed, widest_circle, times })
    }

    /// A box that holds all of its targets at `time`.
    pub fn bounds_at(&self, time: f64) -> Bounds {
        let [first, last] = self.times.map(|then| (time - f64::from(then)).abs());
        let reach = (f64::from(self.top_speed) * first.max(last)).min(self.widest_circle.into());
        // The margin is for a GPU's single precision.
        let reach = DVec3::splat(1.01 * reach);
        Bounds { min: self.bounds.min - reach, max: self.bounds.max + reach }
    }
}

impl Targets {
    /// The most that one scene draws.
    pub const MAX: usize = 1 << 25;

    /// Makes `count` targets from their indices, on all cores.
    pub fn generate(count: usize, target: impl Fn(usize) -> Target + Sync) -> Self {
        let chunk = |first: usize| {
            Chunk::new((first..count.min(first + Chunk::LENGTH)).map(&target).collect())
        };
        Self { chunks: (0..count).into_par_iter().step_by(Chunk::LENGTH).map(chunk).collect() }
    }

    pub fn len(&self) -> usize {
        let last = self.chunks.last();
        last.map_or(0, |last| (self.chunks.len() - 1) * Chunk::LENGTH + last.targets.len())
    }

    pub fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }

    pub fn par_iter(&self) -> impl IndexedParallelIterator<Item = &Target> {
        (0..self.len()).into_par_iter().with_min_len(Chunk::LENGTH).map(|index| &self[index])
    }

    /// Replaces some targets, by index. Only the chunks that they lie in are copied.
    ///
    /// # Panics
    /// If an index is out of range.
    pub fn update(&mut self, changes: impl IntoIterator<Item = (usize, Target)>) {
        let mut changed = vec![None; self.chunks.len()];
        for (index, target) in changes {
            let chunk = index / Chunk::LENGTH;
            let targets = changed[chunk].get_or_insert_with(|| self.chunks[chunk].targets.clone());
            targets[index % Chunk::LENGTH] = target;
        }
        let changed = self.chunks.par_iter_mut().zip(changed);
        changed.for_each(|(chunk, targets)| *chunk = targets.map_or(chunk.clone(), Chunk::new));
    }

    /// The box round their positions as given.
    pub fn bounds(&self) -> Bounds {
        self.chunks.iter().map(|chunk| chunk.bounds).fold(Bounds::EMPTY, Bounds::union)
    }

    /// Whether any of them has a speed.
    pub fn are_moving(&self) -> bool {
        self.chunks.iter().any(|chunk| chunk.top_speed > 0.0)
    }

    pub fn chunks(&self) -> &[Arc<Chunk>] {
        &self.chunks
    }
}

impl std::ops::Index<usize> for Targets {
    type Output = Target;

    fn index(&self, index: usize) -> &Target {
        &self.chunks[index / Chunk::LENGTH].targets[index % Chunk::LENGTH]
    }
}

impl From<&[Target]> for Targets {
    fn from(targets: &[Target]) -> Self {
        let chunks = targets.par_chunks(Chunk::LENGTH).map(|chunk| Chunk::new(chunk.to_vec()));
        Self { chunks: chunks.collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_update_copies_only_its_own_chunks_and_leaves_clones_alone() {
        let before = Targets::generate(20_000, |index| Target::at(DVec3::X * index as f64));
        let mut after = before.clone();
        after.update([(9000, Target::at(DVec3::Y))]);
        let pairs = before.chunks().iter().zip(after.chunks());
        assert_eq!(pairs.map(|(a, b)| Arc::ptr_eq(a, b)).collect::<Vec<_>>(), [true, false, true]);
        assert_eq!((before[9000].position.x, after[9000].position), (9000.0, DVec3::Y));
        assert_eq!((after.len(), after.bounds().max), (20_000, DVec3::new(19_999.0, 1.0, 0.0)));
    }
}
