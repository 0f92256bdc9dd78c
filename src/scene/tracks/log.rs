//! Reports of targets over time, and where they put each target at any moment.

use std::sync::Arc;

use glam::DVec3;

use super::{Compass, Presence, Report, Space, Target, map};
use crate::table::{Doubt, Table};

/// What is known of a log's zero of time, which matters where several logs play together.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    /// Whether its times count from 1970.
    pub is_dated: bool,
    pub doubt: Option<Doubt>,
}

#[derive(Clone, Debug)]
pub struct Log {
    /// Target after target, each one's in the order of time.
    pub reports: Vec<Report>,
    /// Where each target's reports start, then where the last one's end.
    pub starts: Vec<u32>,
    /// The first and last time, unless the reports have none.
    pub period: Option<[f64; 2]>,
    pub clock: Clock,
    pub presence: Presence,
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

    pub fn is_present(&self, target: usize, time: f64) -> bool {
        self.presence.shows(target, self.reports_around(target, time), time)
    }

    /// A target that is not present is hidden, and waits at its last report, or else its first.
    pub fn target_at(&self, target: usize, time: f64, space: Space, compass: Compass) -> Target {
        let step = |from: &Report, to: &Report| {
            let step = to.target.position - from.target.position;
            if space == Space::Map { step.with_x(map::wrapped(step.x)) } else { step }
        };
        let (from, to) = self.reports_around(target, time);
        let (mut state, mut course) = (from.target, DVec3::ZERO);
        state.hidden |= !self.presence.shows(target, (from, to), time);
        if let Some(to) = to.filter(|to| self.presence.bridges(target, from, to)) {
            let share = ((time - from.time) / (to.time - from.time)).max(0.0);
            let turn = map::wrapped(f64::from(to.target.heading - state.heading));
            course = step(from, to);
            state.position += course * share;
            state.heading += if turn.is_finite() { (turn * share) as f32 } else { 0.0 };
        } else if state.heading.is_nan() && !state.hidden {
            let reports = self.reports_of(target);
            let past = &reports[..reports.partition_point(|report| report.time < from.time)];
            course = past.last().map_or(course, |before| step(before, from));
        }
        if state.heading.is_nan() {
            state.heading = compass.heading_of(course).unwrap_or(Target::NO_HEADING);
        }
        state
    }

    pub(super) fn reports_of(&self, target: usize) -> &[Report] {
        &self.reports[self.starts[target] as usize..self.starts[target + 1] as usize]
    }
}
