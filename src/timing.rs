//! The one record of what a frame cost. It feeds the balancer, the overlay, traces, `bench`
//! and `sample`.

use std::{
    ops::{AddAssign, Index, IndexMut},
    time::Instant,
};

pub use crate::span::Pass;
use crate::{
    span::{Activity, Span, ms_between, ms_in},
    view::{Rect, Size, View},
};

/// Milliseconds in each pass; zero for one that did not run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PassTimes([f64; Pass::ALL.len()]);

impl PassTimes {
    pub fn total(&self) -> f64 {
        self.0.iter().sum()
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self(self.0.map(|ms| ms * factor))
    }
}

impl Index<Pass> for PassTimes {
    type Output = f64;

    fn index(&self, pass: Pass) -> &f64 {
        &self.0[pass as usize]
    }
}

impl IndexMut<Pass> for PassTimes {
    fn index_mut(&mut self, pass: Pass) -> &mut f64 {
        &mut self.0[pass as usize]
    }
}

impl AddAssign for PassTimes {
    fn add_assign(&mut self, other: Self) {
        Pass::ALL.into_iter().for_each(|pass| self[pass] += other[pass]);
    }
}

/// The cells in which GPUs count their work: squares laid over the whole frame, row by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkGrid {
    /// A cell's side in pixels. The frame's edge cuts the last row and column.
    pub cell: u32,
    pub columns: u32,
    pub rows: u32,
}

impl WorkGrid {
    /// The most cells along either side.
    pub const MAX_SIDE: u32 = 48;

    pub fn over(frame: Size) -> Self {
        let cell = frame.width.max(frame.height).div_ceil(Self::MAX_SIDE).next_multiple_of(16);
        Self { cell, columns: frame.width.div_ceil(cell), rows: frame.height.div_ceil(cell) }
    }

    pub fn cell_count(self) -> usize {
        (self.columns * self.rows) as usize
    }
}

/// What one GPU did in one cell. Work in a halo, and a meshlet that only reaches into the region,
/// count towards the nearest cell of the region.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CellWork {
    /// Meshlets that survived culling, counted at their centres.
    pub clusters: u32,
    /// Their triangles, lines and points, and the particles drawn.
    pub triangles: u32,
    /// Tiles visited by large triangles.
    pub large_tiles: u32,
    /// Opaque pixels shaded.
    pub pixels: u32,
    /// Lights looped over, summed over those pixels.
    pub lights: u32,
    /// Transparent fragments shaded.
    pub fragments: u32,
    /// The nearest surface's distance along the view direction; zero where there is none.
    pub distance: f32,
}

impl CellWork {
    fn with(self, more: Self) -> Self {
        let nearer = more.distance > 0.0 && !(0.0 < self.distance && self.distance < more.distance);
        Self {
            clusters: self.clusters.saturating_add(more.clusters),
            triangles: self.triangles.saturating_add(more.triangles),
            large_tiles: self.large_tiles.saturating_add(more.large_tiles),
            pixels: self.pixels.saturating_add(more.pixels),
            lights: self.lights.saturating_add(more.lights),
            fragments: self.fragments.saturating_add(more.fragments),
            distance: if nearer { more.distance } else { self.distance },
        }
    }
}

/// One GPU's part of a frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RegionTiming {
    /// The GPU's position among those in use.
    pub gpu: usize,
    /// The pixels it delivered, without their halo.
    pub region: Rect,
    pub passes: PassTimes,
    /// Sending the pixels to the primary.
    pub copy_ms: f64,
    /// Composing and drawing the overlay. Zero on all but the primary.
    pub compose_ms: f64,
    /// The frame's whole [`WorkGrid`], zero outside the region; empty if nothing was counted.
    pub work: Vec<CellWork>,
    /// What the GPU's thread and queues did, each in order.
    pub spans: Vec<Span>,
    /// The buffers and images on its device afterwards.
    pub allocated_bytes: u64,
    /// What its submissions took from the host: uniforms, poses, targets and edits.
    pub uploaded_bytes: u64,
}

impl RegionTiming {
    /// Adds the work counted in one more strip of the region.
    pub fn add_work(&mut self, more: Vec<CellWork>) {
        if self.work.is_empty() {
            self.work = more;
            return;
        }
        self.work.iter_mut().zip(more).for_each(|(cell, more)| *cell = cell.with(more));
    }

    /// Sums the grid into one cell, for records that are kept long.
    pub fn merge_work(&mut self) {
        self.work = Vec::from_iter(self.work.iter().copied().reduce(CellWork::with));
    }

    /// Its submissions from end to end, which the passes should add up to.
    pub fn draw_ms(&self) -> f64 {
        ms_in(&self.spans, Activity::Draw)
    }

    /// Those that culling left.
    pub fn primitives(&self) -> u64 {
        self.work.iter().map(|cell| u64::from(cell.triangles)).sum()
    }

    /// What its thread spent on commands and their results.
    pub fn cpu_ms(&self) -> f64 {
        ms_in(&self.spans, Activity::Record) + ms_in(&self.spans, Activity::Collect)
    }

    /// All that the frame cost this GPU.
    pub fn busy_ms(&self) -> f64 {
        self.passes.total() + self.copy_ms + self.compose_ms
    }
}

/// One finished frame.
#[derive(Clone, Debug, PartialEq)]
pub struct FrameTiming {
    /// Frames are numbered from zero as they are submitted.
    pub frame: u64,
    pub view: View,
    /// The pixels that each region also drew on every side, for screen-space passes.
    pub halo: u32,
    /// One for each GPU that drew, so none is empty. Together they tile the frame.
    pub regions: Vec<RegionTiming>,
    pub submitted: Instant,
    pub assembled: Instant,
    /// What the coordinator and the compose queue did, each in order.
    pub spans: Vec<Span>,
}

impl FrameTiming {
    /// The fastest GPU's time over the slowest's: 1 when all finish together.
    pub fn balance(&self) -> f64 {
        let times = || self.regions.iter().map(RegionTiming::busy_ms);
        let slowest = times().fold(0.0, f64::max);
        if slowest > 0.0 { times().fold(slowest, f64::min) / slowest } else { 1.0 }
    }

    pub fn latency_ms(&self) -> f64 {
        ms_between(self.submitted, self.assembled)
    }

    /// The part of the frame's pixels that a region holds.
    pub fn share_of(&self, region: &RegionTiming) -> f64 {
        region.region.area() as f64 / self.view.size.area() as f64
    }
}

/// The value that `fraction` of `values` lie at or below; zero for no values.
pub fn percentile(values: impl IntoIterator<Item = f64>, fraction: f64) -> f64 {
    let mut sorted: Vec<f64> = values.into_iter().collect();
    sorted.sort_by(f64::total_cmp);
    let rank = (fraction * sorted.len() as f64).ceil() as usize;
    sorted.get(rank.saturating_sub(1)).copied().unwrap_or(0.0)
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    percentile(values, 0.5)
}
