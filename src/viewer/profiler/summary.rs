//! The figures that the overlay prints.

use super::history::{FrameHistory, Record};
use crate::{
    profile::Verdict,
    span::{Activity, ms_in},
    timing::{Pass, PassTimes, RegionTiming, median, percentile},
};

/// Medians and percentiles are over this many of the latest frames.
pub(super) const SPREAD_FRAMES: usize = 200;
/// The rate, the shares and the verdict are of the frames in this time, or of this many if more.
const RECENT_MS: f64 = 1000.0;
const RECENT_FRAMES: usize = 8;

#[derive(Clone, Copy, Default)]
pub(super) struct Percentiles {
    pub median: f64,
    pub p99: f64,
}

impl Percentiles {
    fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        Self { median: median(values.clone()), p99: percentile(values, 0.99) }
    }
}

#[derive(Default)]
pub(super) struct TimingSummary {
    /// The mean of recent frames.
    pub frame_ms: f64,
    pub frame: Percentiles,
    pub latency: Percentiles,
    pub balance: f64,
    pub verdict: Option<Verdict>,
    /// Each GPU has an entry at its position, up to the last one that has drawn.
    pub gpus: Vec<GpuSummary>,
}

pub(super) struct GpuSummary {
    /// The mean times over the recent frames that this GPU drew.
    pub passes: PassTimes,
    pub copy_ms: f64,
    /// This GPU's fraction of all recent pixels.
    pub share: f64,
    pub allocated_bytes: u64,
    /// There is one entry for each of [`rows`].
    pub spreads: Vec<Percentiles>,
}

/// What is timed on each GPU. [`Activity::Draw`] is its passes from end to end.
pub(super) fn rows() -> impl Iterator<Item = Activity> {
    use Activity::{Compose, Copy, Draw, Paint};
    Pass::ALL.into_iter().map(Activity::Pass).chain([Draw, Copy, Compose, Paint])
}

pub(super) fn ms_of(row: Activity, record: &Record, region: &RegionTiming) -> f64 {
    match row {
        Activity::Pass(pass) => region.passes[pass],
        Activity::Copy => region.copy_ms,
        Activity::Compose | Activity::Paint if region.gpu == 0 => ms_in(&record.timing.spans, row),
        _ => ms_in(&region.spans, row),
    }
}

impl TimingSummary {
    pub fn of(history: &FrameHistory) -> Self {
        let latest: Vec<_> = history.iter().rev().take(SPREAD_FRAMES).collect();
        let regions = latest.iter().flat_map(|record| &record.timing.regions);
        let Some(last_gpu) = regions.map(|region| region.gpu).max() else { return Self::default() };
        let (mut count, mut total_ms) = (0, 0.0);
        for record in &latest {
            (count, total_ms) = (count + 1, total_ms + record.frame_ms);
            // Where GPUs take turns, it takes a few rounds to see each one's share.
            if record.follows_rest
                || total_ms > RECENT_MS && count >= RECENT_FRAMES.max(4 * last_gpu)
            {
                break;
            }
        }
        let (recent, frame_ms) = (&latest[..count], total_ms / count as f64);
        let timings: Vec<_> = recent.iter().map(|record| &record.timing).collect();
        Self {
            frame_ms,
            frame: Percentiles::of(latest.iter().map(|record| record.frame_ms)),
            latency: Percentiles::of(latest.iter().map(|record| record.timing.latency_ms())),
            balance: median(timings.iter().map(|timing| timing.balance())),
            verdict: Verdict::of(&timings, frame_ms),
            gpus: (0..=last_gpu).map(|gpu| GpuSummary::of(gpu, &latest, recent)).collect(),
        }
    }
}

impl GpuSummary {
    fn of(gpu: usize, latest: &[&Record], recent: &[&Record]) -> Self {
        let (drawn, recently) = (drawn_by(gpu, latest), drawn_by(gpu, recent));
        let spread =
            |row| Percentiles::of(drawn.iter().map(|(record, region)| ms_of(row, record, region)));
        let mut summary = Self {
            passes: PassTimes::default(),
            copy_ms: 0.0,
            share: 0.0,
            allocated_bytes: drawn.first().map_or(0, |(_, region)| region.allocated_bytes),
            spreads: rows().map(spread).collect(),
        };
        for (record, region) in &recently {
            summary.passes += region.passes.scaled(1.0 / recently.len() as f64);
            summary.copy_ms += region.copy_ms / recently.len() as f64;
            summary.share += record.timing.share_of(region) / recent.len() as f64;
        }
        summary
    }

    pub fn busy_ms(&self) -> f64 {
        self.passes.total() + self.copy_ms
    }
}

fn drawn_by<'a>(gpu: usize, records: &[&'a Record]) -> Vec<(&'a Record, &'a RegionTiming)> {
    records.iter().filter_map(|&record| Some((record, record.region_of(gpu)?))).collect()
}
