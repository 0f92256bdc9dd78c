//! Pairs the time of each pass with the counter that drives it.

use std::{array, ops::Range};

use crate::{
    timing::{CellWork, Pass, RegionTiming, WorkGrid},
    view::Size,
};

/// A number for each kind of work, in the order of the constants below.
pub type PerKind = [f64; 6];

pub const TRIANGLES: usize = 0;
const LARGE_TILES: usize = 1;
pub const COVERED: usize = 2;
const LIGHTING: usize = 3;
const FRAGMENTS: usize = 4;
pub const AREA: usize = 5;

/// A cluster costs as much to set up as this many of its triangles cost to draw.
const TRIANGLES_PER_CLUSTER: f64 = 16.0;
/// The part of shading that is taken to follow the number of lights; the rest follows the pixels.
const LIGHTING_PART: f64 = 0.5;

/// The counted work of a cell. Its area is left out: that is the same everywhere.
pub fn counts(cell: &CellWork) -> PerKind {
    let mut counts = PerKind::default();
    counts[TRIANGLES] =
        f64::from(cell.triangles) + TRIANGLES_PER_CLUSTER * f64::from(cell.clusters);
    counts[LARGE_TILES] = cell.large_tiles.into();
    counts[COVERED] = cell.pixels.into();
    counts[LIGHTING] = cell.lights.into();
    counts[FRAGMENTS] = cell.fragments.into();
    counts
}

pub fn dot(a: &PerKind, b: &PerKind) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The rows of the cells that a region touches: each one's number, columns and work.
/// There are none if nothing was counted.
pub fn cell_rows(
    timing: &RegionTiming,
    grid: WorkGrid,
) -> impl Iterator<Item = (u32, Range<u32>, &[CellWork])> {
    let region = timing.region;
    let columns = region.x / grid.cell..region.right().div_ceil(grid.cell);
    (region.y / grid.cell..region.bottom().div_ceil(grid.cell)).filter_map(move |row| {
        let index = |column| (row * grid.columns + column) as usize;
        Some((row, columns.clone(), timing.work.get(index(columns.start)..index(columns.end))?))
    })
}

/// Amounts of work, and the time that they took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub counts: PerKind,
    pub ms: PerKind,
}

impl Tally {
    /// Tallies a region's passes, leaving out those that are a fixed cost.
    pub fn of(timing: &RegionTiming, frame: Size, halo: u32) -> Self {
        let mut tally = Self::default();
        for cell in cell_rows(timing, WorkGrid::over(frame)).flat_map(|(.., cells)| cells) {
            let counts = counts(cell);
            tally.counts = array::from_fn(|kind| tally.counts[kind] + counts[kind]);
        }
        tally.counts[AREA] = timing.region.with_halo(halo, frame).area() as f64;
        for pass in Pass::ALL {
            let ms = timing.passes[pass];
            match pass {
                Pass::Animate | Pass::Cull => {}
                Pass::Raster | Pass::Simulate | Pass::Particles => tally.charge(TRIANGLES, ms),
                Pass::RasterLarge | Pass::Symbols => tally.charge(LARGE_TILES, ms),
                Pass::Lights | Pass::Ssao => tally.charge(COVERED, ms),
                Pass::Transparency => tally.charge(FRAGMENTS, ms),
                Pass::Tiles | Pass::Resolve => tally.charge(AREA, ms),
                Pass::Shade => {
                    tally.charge(LIGHTING, ms * LIGHTING_PART);
                    tally.charge(COVERED, ms * (1.0 - LIGHTING_PART));
                }
            }
        }
        tally
    }

    /// Time with no work of its own kind goes to the covered pixels, or failing those to the area.
    fn charge(&mut self, kind: usize, ms: f64) {
        let counted = [kind, COVERED].into_iter().find(|&kind| self.counts[kind] > 0.0);
        self.ms[counted.unwrap_or(AREA)] += ms;
    }

    pub fn total_ms(&self) -> f64 {
        self.ms.iter().sum()
    }

    /// Milliseconds for one unit of each kind of work.
    pub fn rates(&self) -> PerKind {
        array::from_fn(|kind| self.ms[kind] / self.counts[kind].max(1.0))
    }

    /// The same work, with the time that it would take at the rates of `other`.
    pub fn at_rates_of(self, other: &Self) -> Self {
        let rates = other.rates();
        Self { ms: array::from_fn(|kind| rates[kind] * self.counts[kind]), ..self }
    }

    /// How many times longer this work took than it would at the rates of `other`.
    pub fn slowness_against(&self, other: &Self) -> f64 {
        self.total_ms() / self.at_rates_of(other).total_ms()
    }

    /// The same work, done on a GPU that takes `factor` times as long.
    pub fn slowed(self, factor: f64) -> Self {
        Self { ms: self.ms.map(|ms| ms * factor), ..self }
    }

    pub fn plus(self, other: Self) -> Self {
        self.combine(other, |a, b| a + b)
    }

    /// Moves this tally towards `other` by the fraction `gain`.
    pub fn towards(self, other: Self, gain: f64) -> Self {
        self.combine(other, |a, b| a + gain * (b - a))
    }

    fn combine(self, other: Self, f: impl Fn(f64, f64) -> f64) -> Self {
        let each = |a: PerKind, b: PerKind| array::from_fn(|kind| f(a[kind], b[kind]));
        Self { counts: each(self.counts, other.counts), ms: each(self.ms, other.ms) }
    }
}
