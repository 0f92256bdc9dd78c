//! Recent frames, each with what the views need of it.

use std::{collections::VecDeque, sync::Arc, time::Instant};

use crate::{
    balance::cell_costs,
    profile::{Lanes, Slice},
    span::{Span, ms_between},
    timing::{FrameTiming, RegionTiming},
};

const KEPT: usize = 1024;
/// With no frame in flight for this long, the viewer was resting and not merely slow.
const REST_MS: f64 = 100.0;

#[derive(Clone)]
pub(super) struct Record {
    /// Counts all records, kept or not.
    pub serial: usize,
    /// The counts of work are dropped from this, because they are large.
    pub timing: FrameTiming,
    /// The time since the frame before or, after a rest, its own latency.
    pub frame_ms: f64,
    pub follows_rest: bool,
    pub slices: Vec<Slice>,
    pub cell_costs: Vec<f32>,
}

impl Record {
    pub fn region_of(&self, gpu: usize) -> Option<&RegionTiming> {
        self.timing.regions.iter().find(|region| region.gpu == gpu)
    }

    pub fn end(&self) -> Instant {
        let shown = self.timing.spans.last().map(|span| span.end);
        shown.into_iter().fold(self.timing.assembled, Instant::max)
    }
}

#[derive(Clone, Default)]
pub(super) struct FrameHistory {
    records: VecDeque<Arc<Record>>,
    lanes: Lanes,
}

impl FrameHistory {
    pub fn push(&mut self, mut timing: FrameTiming) {
        let cell_costs = cell_costs(&timing);
        timing.regions.iter_mut().for_each(|region| region.work = Vec::new());
        let before =
            self.latest().filter(|last| ms_between(last.end(), timing.submitted) < REST_MS);
        let since = before.map_or(timing.submitted, |last| last.timing.assembled);
        let record = Record {
            serial: self.latest().map_or(0, |last| last.serial + 1),
            frame_ms: ms_between(since, timing.assembled),
            follows_rest: before.is_none(),
            slices: self.lanes.place_frame(&timing),
            cell_costs,
            timing,
        };
        if self.records.len() == KEPT {
            self.records.pop_front();
        }
        self.records.push_back(Arc::new(record));
    }

    /// Adds the coordinator's or the compositor's spans to the latest frame.
    pub fn amend(&mut self, spans: &[Span]) {
        if let Some(record) = self.records.back_mut().map(Arc::make_mut) {
            record.timing.spans.extend(spans);
            record.slices.extend(self.lanes.place(0, spans));
        }
    }

    pub fn latest(&self) -> Option<&Record> {
        self.iter().next_back()
    }

    pub fn get(&self, serial: usize) -> Option<&Record> {
        self.iter().nth(serial.checked_sub(self.iter().next()?.serial)?)
    }

    pub fn worst(&self) -> Option<&Record> {
        self.iter().max_by(|a, b| a.frame_ms.total_cmp(&b.frame_ms))
    }

    /// Iterates from the oldest record to the newest.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Record> + ExactSizeIterator + Clone {
        self.records.iter().map(|record| &**record)
    }
}
