//! Where and when the targets are first shown: the bulk of them, at a moment when many are present.

use glam::DVec3;
use rayon::prelude::*;

use super::{Log, Presence, Report, Source, Space, Tracks, map};
use crate::{scene::fringe::inner_box, view::Bounds};

/// About this many positions decide where the bulk lies.
const SAMPLE_POSITIONS: usize = 20_000;
/// A stray is this many times as far from the middle as the rest reach.
const STRAY_DISTANCE: f64 = 5.0;
/// A target with more reports than this among the strays, and others in the bulk, travels there.
const STRAY_REPORTS: usize = 3;
/// A crowd's thin fringe is one position in this many on each side.
const FRINGE: usize = 1000;
/// The first moment is chosen from this many, by about this many targets of each log.
const SAMPLE_MOMENTS: usize = 128;
const SAMPLE_TARGETS: usize = 500;

/// A place where a target is seen.
#[derive(Clone, Copy)]
struct Sighting {
    position: DVec3,
    /// The source and the number of the target.
    target: (usize, usize),
    /// A target that reports often counts for more than one that reports once, but not much more.
    weight: f64,
}

impl Tracks {
    /// The box round the targets all through their reports, without the few that lie far off.
    /// On a map it runs on past x = 180 if that makes it smaller.
    pub fn bulk(&self) -> Bounds {
        let mut sample = self.sightings();
        if sample.is_empty() {
            return Bounds::EMPTY;
        }
        self.unwrap_longitudes(&mut sample);
        self.drop_strays(&mut sample);
        self.unwrap_longitudes(&mut sample);
        let core = without_fringe(&sample);
        // The sample misses the very outermost positions, which the margin takes in.
        let margin = DVec3::splat((core.max - core.min).max_element() / 8.0);
        let reach = Bounds { min: core.min - margin, max: core.max + margin };
        let include = |bounds: Bounds, position| {
            self.within(reach, position).map_or(bounds, |it| bounds.including(it))
        };
        let boxes = self.sources.iter().map(|source| match source {
            Source::Targets(_) => core,
            Source::Log(log) => (log.reports.par_iter().map(|report| report.target.position))
                .fold(|| Bounds::EMPTY, include)
                .reduce(|| core, Bounds::union),
        });
        boxes.fold(core, Bounds::union)
    }

    /// The part of a map that shows the bulk of the targets, or the world if there are none.
    pub fn map_area(&self) -> Bounds {
        let world = Bounds { min: map::position(-180.0, -70.0), max: map::position(179.9, 70.0) };
        Some(self.bulk()).filter(|bulk| !bulk.is_empty()).unwrap_or(world)
    }

    /// The logs' reports that the first view leaves out, each as its log and its row.
    pub fn strays(&self) -> Vec<(&Log, usize)> {
        let Bounds { min, max } = self.bulk();
        let margin = (max - min) * (1.0 / map::FILL - 1.0) / 2.0;
        let bulk = Bounds { min: min - margin, max: max + margin };
        let strays = self.logs().flat_map(|log| {
            let outside = log
                .reports
                .iter()
                .filter(move |it| self.within(bulk, it.target.position).is_none());
            outside.map(move |report| (log, report.row as usize))
        });
        strays.collect()
    }

    /// The time of the first picture. For snapshots it is the end, when all have reported. For
    /// recordings it is zero, unless few targets are in view by then: then it is the first time at
    /// which about as many are as ever will be.
    pub fn opening_time(&self) -> f64 {
        if !self.logs().any(|log| matches!(log.presence, Presence::Recording(_))) {
            return self.duration();
        }
        let (start, bulk) = (self.clock_at(0.0), self.bulk());
        let timed = || self.logs().filter(|log| log.period.is_some());
        let stride = |log: &Log| log.target_count() / SAMPLE_TARGETS + 1;
        let targets = |log: &Log| (0..log.target_count()).step_by(stride(log));
        let is_framed = |report: &Report| self.within(bulk, report.target.position).is_some();
        let count_in = |log: &Log, time: f64| {
            let shows = |&target: &usize| {
                let around = log.reports_around(target, time);
                log.presence.shows(target, around, time) && is_framed(around.0)
            };
            targets(log).filter(shows).count() * stride(log)
        };
        let arrival = |log: &Log, target| {
            log.reports_of(target).iter().find(|report| is_framed(report)).map(|it| it.time)
        };
        let arrivals = timed().flat_map(|log| targets(log).filter_map(move |it| arrival(log, it)));
        let mut moments: Vec<_> = arrivals.chain([start]).collect();
        moments.sort_unstable_by(f64::total_cmp);
        moments.dedup();
        let moments = Vec::from_iter(moments.iter().step_by(moments.len() / SAMPLE_MOMENTS + 1));
        let count_at = |&&time: &&f64| timed().map(|log| count_in(log, time)).sum::<usize>();
        let counts: Vec<_> = moments.par_iter().map(count_at).collect();
        let most = counts.iter().copied().max().unwrap_or(0);
        let busy = counts.iter().position(|&count| 20 * count >= 19 * most);
        busy.filter(|_| 4 * counts[0] < most).map_or(0.0, |at| moments[at] - start)
    }

    fn sightings(&self) -> Vec<Sighting> {
        let mut sample = Vec::new();
        for (number, source) in self.sources.iter().enumerate() {
            let count = match source {
                Source::Targets(all) => all.len(),
                Source::Log(log) => log.reports.len(),
            };
            let stride = count / SAMPLE_POSITIONS + 1;
            let sighting = |at: usize| {
                let (seen, target, reports) = match source {
                    Source::Targets(all) => (&all[at], at, 1.0),
                    Source::Log(log) => {
                        let target = log.starts.partition_point(|&start| start as usize <= at) - 1;
                        (&log.reports[at].target, target, log.reports_of(target).len() as f64)
                    }
                };
                let weight = stride as f64 * f64::sqrt(reports).min(4.0) / reports;
                let target = (number, target);
                (!seen.hidden).then_some(Sighting { position: seen.position, target, weight })
            };
            sample.extend((0..count).step_by(stride).filter_map(sighting));
        }
        sample.retain(|sighting| sighting.position.is_finite());
        sample
    }

    /// Cuts a map open where there are no targets, and none pass.
    fn unwrap_longitudes(&self, sample: &mut [Sighting]) {
        if self.space != Space::Map {
            return;
        }
        let legs = sample.windows(2).filter(|pair| pair[0].target == pair[1].target);
        let passed = legs.flat_map(|pair| {
            let (from, span) =
                (pair[0].position.x, map::wrapped(pair[1].position.x - pair[0].position.x));
            let steps = (span.abs() / 10.0) as u32 + 1;
            (1..steps).map(move |step| from + span * f64::from(step) / f64::from(steps))
        });
        let west = map::western_edge(sample.iter().map(|it| it.position.x).chain(passed));
        for sighting in sample {
            let x = map::wrapped(sighting.position.x);
            sighting.position.x = if x < west { x + map::WORLD } else { x };
        }
    }

    fn drop_strays(&self, sample: &mut Vec<Sighting>) {
        let along = |axis: usize| quantile(sample, 0.5, |position| position[axis]);
        let middle = DVec3::from_array([0, 1, 2].map(along));
        let distance = |position| self.nearest_copy(position, middle).distance(middle);
        // In a small file, even one stray is a large share.
        let targets = sample.chunk_by(|a, b| a.target == b.target).count();
        let share = (5.0 / targets as f64).clamp(0.02, 0.21);
        let least = if self.space == Space::Map { map::LEAST_FRAMED } else { 0.0 };
        let limit = STRAY_DISTANCE * quantile(sample, 1.0 - share, distance).max(least);
        let is_near = |sighting: &Sighting| limit == 0.0 || distance(sighting.position) <= limit;
        let kept = sample.chunk_by(|a, b| a.target == b.target).flat_map(|track| {
            let near = track.iter().filter(|it| is_near(it)).count();
            let travels = near > 0 && track.len() - near > STRAY_REPORTS;
            track.iter().filter(move |it| travels || is_near(it))
        });
        *sample = kept.copied().collect();
    }

    /// A map repeats from east to west, so a position has a copy within half a world of any other.
    fn nearest_copy(&self, position: DVec3, to: DVec3) -> DVec3 {
        let copies =
            if self.space == Space::Map { ((to.x - position.x) / map::WORLD).round() } else { 0.0 };
        position + DVec3::X * copies * map::WORLD
    }

    /// The copy of a position that lies in a box, if any does.
    fn within(&self, bounds: Bounds, position: DVec3) -> Option<DVec3> {
        let position = self.nearest_copy(position, bounds.center());
        (position.cmpge(bounds.min).all() && position.cmple(bounds.max).all()).then_some(position)
    }
}

/// The value that a share of the sightings' weight does not exceed.
fn quantile(sample: &[Sighting], share: f64, value: impl Fn(DVec3) -> f64) -> f64 {
    let mut values: Vec<_> = sample.iter().map(|it| (value(it.position), it.weight)).collect();
    values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = share * values.iter().map(|&(_, weight)| weight).sum::<f64>();
    let reached = values.iter().find(|&&(_, weight)| {
        left -= weight;
        left <= 0.0
    });
    reached.unwrap_or(&values[values.len() - 1]).0
}

/// The box round a sample, less its thin fringe wherever that would take a fifth of the view.
fn without_fringe(sample: &[Sighting]) -> Bounds {
    let points = Vec::from_iter(sample.iter().map(|sighting| sighting.position));
    let inner = inner_box(&points, points.len() / FRINGE);
    let outer = Bounds::from_iter(points);
    let end = |near: DVec3, far: DVec3| {
        DVec3::select((far - near).abs().cmpgt((inner.max - inner.min) / 4.0), near, far)
    };
    Bounds { min: end(inner.min, outer.min), max: end(inner.max, outer.max) }
}
