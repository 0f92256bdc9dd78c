//! Permutation losses: how much worse the forest predicts a held-out row when one setting takes
//! its value from another row, the donor.
//!
//! Each loss is kept beside its donor's bin. A region counts only donors from inside itself, so a
//! setting that merely chooses between regions is not blamed within them.

use fastrand::Rng;
use rayon::prelude::*;

use super::{
    Samples,
    forest::Forest,
    region::{BinRange, Region},
    setting::SettingColumn,
};

/// Donors for each row and setting: one from each eighth of the setting's values.
const DONORS: usize = 8;
/// The most rows that are probed. Judging a region takes time in proportion.
const MAX_PROBES: usize = 20_000;
/// How many rows go through a tree while it is in the cache.
const BATCH: usize = 1024;

/// How well the forest predicts rows that it never saw.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Accuracy {
    /// The root of the mean squared error, in the target's unit.
    pub rmse: f64,
    /// The share of the target's variance that is explained.
    pub r_squared: f64,
}

impl Accuracy {
    pub fn supports_findings(self) -> bool {
        self.r_squared >= 0.1
    }
}

/// A setting's mean loss in a region.
#[derive(Clone, Copy, Default)]
pub(super) struct Importance {
    pub mean: f64,
    pub standard_error: f64,
}

pub(super) struct Losses {
    pub accuracy: Accuracy,
    pub probe_count: usize,
    settings: Vec<SettingLosses>,
}

/// One setting's part of every probed row.
struct SettingLosses {
    whole: BinRange,
    is_rounded: bool,
    sorted_bins: Vec<u8>,
    bins: Vec<u8>,
    swaps: Vec<Swaps>,
    /// The mean over all donors, which serves any region that does not cut this setting.
    means: Vec<f32>,
}

#[derive(Clone, Copy)]
struct Swaps {
    donors: [u8; DONORS],
    losses: [f32; DONORS],
}

struct Probe {
    row: usize,
    bins: Vec<u8>,
    error: f32,
    swaps: Vec<Swaps>,
}

impl Losses {
    pub fn measure(samples: &Samples, forest: &Forest, rng: &mut Rng) -> Self {
        let rows = rng.choose_multiple(0..samples.times.len(), MAX_PROBES);
        let mut settings: Vec<_> =
            samples.settings.iter().map(|setting| SettingLosses::new(setting, &rows)).collect();
        let probe = |&row| Probe {
            row,
            bins: samples.settings.iter().map(|setting| setting.rows[row]).collect(),
            error: 0.0,
            swaps: settings.iter().map(|setting| setting.draw_donors(rng)).collect(),
        };
        let mut probes: Vec<Probe> = rows.iter().map(probe).collect();
        probes.par_chunks_mut(BATCH).for_each(|batch| run_probes(forest, batch));

        for (index, setting) in settings.iter_mut().enumerate() {
            setting.swaps = probes.iter().map(|probe| probe.swaps[index]).collect();
            let mean = |swaps: &Swaps| swaps.losses.iter().sum::<f32>() / DONORS as f32;
            setting.means = setting.swaps.iter().map(mean).collect();
        }
        let squared_error = LossMoments::of(probes.iter().map(|probe| probe.error)).mean_square();
        let variance = LossMoments::of(rows.iter().map(|&row| forest.targets[row])).variance();
        let accuracy = Accuracy {
            rmse: squared_error.sqrt() * forest.scale,
            r_squared: if variance > 0.0 { 1.0 - squared_error / variance } else { 0.0 },
        };
        Self { accuracy, probe_count: rows.len(), settings }
    }

    /// The probes that lie in a region.
    pub fn probes_in(&self, region: &Region) -> Vec<u32> {
        let mut probes: Vec<u32> = (0..self.probe_count as u32).collect();
        for (setting, &span) in self.settings.iter().zip(&region.0) {
            if span != setting.whole {
                // Unlike `retain`, this has no branch to mispredict.
                let mut kept = 0;
                for next in 0..probes.len() {
                    probes[kept] = probes[next];
                    kept += usize::from(span.contains(setting.bins[probes[next] as usize]));
                }
                probes.truncate(kept);
            }
        }
        probes
    }

    pub fn importances(&self, region: &Region, probes: &[u32]) -> Vec<Importance> {
        let settings = self.settings.iter().zip(&region.0);
        settings.map(|(setting, &span)| setting.importance(span, probes)).collect()
    }
}

/// Until the last step, `error` and `losses` hold sums of predictions.
fn run_probes(forest: &Forest, probes: &mut [Probe]) {
    for (index, tree) in forest.trees.iter().enumerate() {
        for probe in probes.iter_mut().filter(|probe| forest.held_out[probe.row] >> index & 1 == 1)
        {
            probe.error += tree.predict(&probe.bins);
            for (setting, swaps) in probe.swaps.iter_mut().enumerate() {
                tree.add_predictions(0, &probe.bins, setting, &swaps.donors, &mut swaps.losses);
            }
        }
    }
    for probe in probes {
        let trees = forest.held_out[probe.row].count_ones() as f32;
        let error_of = |sum: f32| sum / trees - forest.targets[probe.row];
        probe.error = error_of(probe.error);
        for loss in probe.swaps.iter_mut().flat_map(|swaps| &mut swaps.losses) {
            *loss = error_of(*loss).powi(2) - probe.error.powi(2);
        }
    }
}

impl SettingLosses {
    fn new(setting: &SettingColumn, rows: &[usize]) -> Self {
        let bins: Vec<u8> = rows.iter().map(|&row| setting.rows[row]).collect();
        let mut sorted_bins = bins.clone();
        sorted_bins.sort_unstable();
        let (whole, is_rounded) = (setting.whole_span(), setting.is_rounded);
        Self { whole, is_rounded, sorted_bins, bins, swaps: Vec::new(), means: Vec::new() }
    }

    fn draw_donors(&self, rng: &mut Rng) -> Swaps {
        let count = self.sorted_bins.len();
        let donor = |eighth| self.sorted_bins[(eighth * count + rng.usize(..count)) / DONORS];
        Swaps { donors: std::array::from_fn(donor), losses: [0.0; DONORS] }
    }

    fn importance(&self, mut span: BinRange, probes: &[u32]) -> Importance {
        let probes = probes.iter().map(|&probe| probe as usize);
        if span == self.whole {
            return LossMoments::of(probes.map(|probe| self.means[probe])).importance(1.0);
        }
        if self.is_rounded && span.last - span.first > 2 {
            // A step may lie inside the bin next to a cut, where no cut can part it.
            span.first += u8::from(span.first > self.whole.first);
            span.last -= u8::from(span.last < self.whole.last);
        }
        let mean_inside = |probe: usize| {
            let Swaps { donors, losses } = self.swaps[probe];
            let inside = donors.map(|donor| f32::from(span.contains(donor)));
            let sum: f32 = inside.iter().zip(losses).map(|(inside, loss)| inside * loss).sum();
            let count: f32 = inside.iter().sum();
            (count > 0.0 && span.contains(self.bins[probe])).then_some(sum / count)
        };
        // Loss grows with the square of a setting's range. Undoing that means that a bottleneck
        // cannot be hidden by slicing it thinly.
        let inside = self.sorted_bins.partition_point(|&bin| bin <= span.last)
            - self.sorted_bins.partition_point(|&bin| bin < span.first);
        let narrowing = self.sorted_bins.len() as f64 / inside.max(1) as f64;
        LossMoments::of(probes.filter_map(mean_inside)).importance(narrowing.powi(2))
    }
}

struct LossMoments {
    count: f64,
    sum: f64,
    squares: f64,
}

impl LossMoments {
    fn of(values: impl Iterator<Item = f32>) -> Self {
        let (count, sum, squares) = values.map(f64::from).fold((0, 0.0, 0.0), |sums, value| {
            (sums.0 + 1, sums.1 + value, sums.2 + value * value)
        });
        Self { count: f64::from(count.max(1)), sum, squares }
    }

    fn mean_square(&self) -> f64 {
        self.squares / self.count
    }

    fn variance(&self) -> f64 {
        (self.mean_square() - (self.sum / self.count).powi(2)).max(0.0)
    }

    fn importance(&self, scale: f64) -> Importance {
        Importance {
            mean: scale * (self.sum / self.count).max(0.0),
            standard_error: scale * (self.variance() / self.count).sqrt(),
        }
    }
}
