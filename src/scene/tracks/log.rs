//! Reports of targets over time, and where they put each target at any moment.

use std::sync::Arc;

use glam::DVec3;

use super::{Compass, Space, Target, map};
use crate::table::Table;

#[derive(Clone, Copy, Debug)]
pub struct Report {
    /// In seconds on any clock, the same for all reports.
    pub time: f64,
    pub target: Target,
    /// The row of the table that it was read from.
    pub row: u32,
}

#[derive(Clone, Debug)]
pub struct Log {
    /// Target after target, each one's in the order of time.
    pub reports: Vec<Report>,
    /// Where each target's reports start, then where the last one's end.
    pub starts: Vec<u32>,
    /// The first and last time, unless the reports have none.
    pub period: Option<[f64; 2]>,
    pub table: Arc<Table>,
}

impl Log {
    pub fn target_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The last report by `time`, or else the first; and the one that follows it, if any.
    pub fn reports_around(&self, target: usize, time: f64) -> (&Report, Option<&Report>) {
        let reports = self.reports_of(target);
        let last = reports.partition_point(|report| report.time <= time).saturating_sub(1);
        (&reports[last], reports.get(last + 1))
    }

    /// A target waits at its first report until that is due, and stays at its last.
    pub fn target_at(&self, target: usize, time: f64, space: Space, compass: Compass) -> Target {
        let step = |from: &Report, to: &Report| {
            let step = to.target.position - from.target.position;
            if space == Space::Map { step.with_x(map::wrapped(step.x)) } else { step }
        };
        let (from, to) = self.reports_around(target, time);
        let (mut state, mut course) = (from.target, DVec3::ZERO);
        if let Some(to) = to {
            let share = ((time - from.time) / (to.time - from.time)).max(0.0);
            let turn = map::wrapped(f64::from(to.target.heading - state.heading));
            course = step(from, to);
            state.position += course * share;
            state.heading += if turn.is_finite() { (turn * share) as f32 } else { 0.0 };
        } else if let [.., before, last] = self.reports_of(target) {
            course = step(before, last);
        }
        if state.heading.is_nan() {
            state.heading = compass.heading_of(course).unwrap_or(Target::NO_HEADING);
        }
        state
    }

    fn reports_of(&self, target: usize) -> &[Report] {
        &self.reports[self.starts[target] as usize..self.starts[target + 1] as usize]
    }
}
