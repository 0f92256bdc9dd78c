//! Ships, aircraft and other targets, each drawn as a symbol of a fixed size on screen.

mod first_view;
mod log;
pub mod map;
mod presence;
mod report;
mod symbols;
mod target;
mod targets;

use glam::DVec3;
use rayon::prelude::*;

pub use self::{log::*, presence::*, report::*, symbols::*, target::*, targets::*};
use super::Scene;
use crate::{table::Table, view::Bounds};

/// What the targets' positions mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// Places on a [`map`], which repeats from east to west and has a graticule.
    Map,
    /// The scene's own coordinates.
    Scene,
}

#[derive(Clone, Debug)]
pub enum Source {
    Targets(Targets),
    Log(Log),
}

/// A scene's targets, numbered through its sources in order.
#[derive(Clone, Debug)]
pub struct Tracks {
    pub space: Space,
    pub symbols: Vec<Symbol>,
    /// The first stands for having none.
    pub affiliations: Vec<Affiliation>,
    pub sources: Vec<Source>,
}

impl Source {
    fn target_count(&self) -> usize {
        match self {
            Self::Targets(targets) => targets.len(),
            Self::Log(log) => log.target_count(),
        }
    }

    fn change_all(&mut self, change: impl Fn(Target) -> Target + Sync) {
        match self {
            Self::Targets(all) => *all = Targets::generate(all.len(), |index| change(all[index])),
            Self::Log(log) => log.reports.iter_mut().for_each(|at| at.target = change(at.target)),
        }
    }
}

impl Tracks {
    /// With the built-in symbols, and the affiliations none, friend, hostile, neutral and unknown.
    pub fn new(space: Space, targets: Targets) -> Self {
        let sides = ["friend", "hostile", "neutral", "unknown"].map(|it| Affiliation::named(it, 0));
        Self {
            space,
            symbols: Symbol::built_ins(),
            affiliations: [Affiliation::none()].into_iter().chain(sides).collect(),
            sources: vec![Source::Targets(targets)],
        }
    }

    /// The index of the symbol with this name.
    pub fn kind(&self, name: &str) -> Option<u16> {
        self.symbols.iter().position(|symbol| symbol.name == name).map(|index| index as u16)
    }

    pub fn target_count(&self) -> usize {
        self.sources.iter().map(Source::target_count).sum()
    }

    /// Seconds from the first report to the last.
    pub fn duration(&self) -> f64 {
        self.period().map_or(0.0, |[first, last]| last - first)
    }

    pub fn compass(&self, up: DVec3) -> Compass {
        if self.space == Space::Map { Compass::MAP } else { Compass::about(up) }
    }

    /// Every target, `time` seconds after the first report. Those that are not present are hidden.
    pub fn targets_at(&self, time: f64, compass: Compass) -> Targets {
        if let [Source::Targets(targets)] = &self.sources[..] {
            return targets.clone();
        }
        let clock = self.clock_at(time);
        Targets::generate(self.target_count(), |index| self.target_at(index, clock, compass))
    }

    /// The table and row of a target's last report by `time`, if it was read from one.
    pub fn row_of(&self, target: usize, time: f64) -> Option<(&Table, usize)> {
        let (Source::Log(log), index) = self.locate(target)? else { return None };
        Some((&log.table, log.reports_around(index, self.clock_at(time)).0.row as usize))
    }

    /// Whether a target has reported by `time`, and has not since fallen silent.
    pub fn is_present(&self, target: usize, time: f64) -> bool {
        self.locate(target).is_some_and(|(source, index)| match source {
            Source::Targets(_) => true,
            Source::Log(log) => log.is_present(index, self.clock_at(time)),
        })
    }

    /// The box round every position that is given.
    pub fn bounds(&self) -> Bounds {
        let bounds = self.sources.par_iter().map(|source| match source {
            Source::Targets(targets) => targets.bounds(),
            Source::Log(log) => log.reports.iter().map(|report| report.target.position).collect(),
        });
        bounds.reduce(|| Bounds::EMPTY, Bounds::union)
    }

    /// The sources that play back reports.
    pub fn logs(&self) -> impl Iterator<Item = &Log> {
        self.sources.iter().filter_map(|source| match source {
            Source::Targets(_) => None,
            Source::Log(log) => Some(log),
        })
    }

    /// Adds all of `other`. It is a map only if both are.
    pub fn merge(&mut self, mut other: Self) {
        let kinds = join(&mut self.symbols, other.symbols, |a, b| a == b);
        let sides = join(&mut self.affiliations, other.affiliations, |a, b| a.name == b.name);
        for source in &mut other.sources {
            source.change_all(|target| Target {
                kind: kinds.get(usize::from(target.kind)).copied().unwrap_or(u16::MAX),
                affiliation: sides.get(usize::from(target.affiliation)).copied().unwrap_or(0),
                ..target
            });
        }
        self.sources.append(&mut other.sources);
        if other.space == Space::Scene {
            self.space = Space::Scene;
        }
    }

    fn period(&self) -> Option<[f64; 2]> {
        let periods = self.logs().filter_map(|log| log.period);
        periods.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }

    fn clock_at(&self, time: f64) -> f64 {
        time + self.period().map_or(0.0, |[first, _]| first)
    }

    fn target_at(&self, target: usize, clock: f64, compass: Compass) -> Target {
        match self.locate(target).expect("a target's index") {
            (Source::Targets(targets), index) => targets[index],
            (Source::Log(log), index) => log.target_at(index, clock, self.space, compass),
        }
    }

    fn locate(&self, mut target: usize) -> Option<(&Source, usize)> {
        for source in &self.sources {
            match target.checked_sub(source.target_count()) {
                Some(rest) => target = rest,
                None => return Some((source, target)),
            }
        }
        None
    }
}

impl From<Tracks> for Scene {
    fn from(tracks: Tracks) -> Self {
        // A map has nothing that ambient occlusion could darken.
        let flat = "ssao_samples=0".parse().into_iter().filter(|_| tracks.space == Space::Map);
        Self { settings: flat.collect(), tracks: Some(tracks), ..Self::default() }
    }
}

/// Appends the items that `list` lacks, and says where in it each of `items` is.
fn join<T>(list: &mut Vec<T>, items: Vec<T>, same: impl Fn(&T, &T) -> bool) -> Vec<u16> {
    let place = |item| {
        let known = list.iter().position(|other| same(other, &item));
        known.unwrap_or_else(|| super::push(list, item)) as u16
    };
    items.into_iter().map(place).collect()
}
