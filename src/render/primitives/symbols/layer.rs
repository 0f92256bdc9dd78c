//! Which targets the next frames show, and how.

use std::{
    collections::{BTreeSet, HashSet},
    sync::{Arc, Mutex, OnceLock},
};

use anyhow::{Result, ensure};
use glam::DVec3;
use rayon::prelude::*;

use super::atlas::Atlas;
use crate::{
    gpu::lock,
    layout::STYLE_SHOWN,
    scene::tracks::{
        Affiliation, Chunk, Compass, MAX_AFFILIATIONS, MAX_SYMBOLS, Source, Target, Targets, Tracks,
    },
};

/// A scene's tracks, with their symbols ready to upload.
pub(super) struct PackedTracks {
    pub(super) tracks: Tracks,
    pub(super) atlas: Atlas,
    pub(super) compass: Compass,
}

impl PackedTracks {
    fn new(mut tracks: Tracks, up: DVec3) -> Result<Arc<Self>> {
        check_count(tracks.target_count(), Targets::MAX, "targets")?;
        check_count(tracks.symbols.len(), MAX_SYMBOLS, "types of target")?;
        check_count(tracks.affiliations.len(), MAX_AFFILIATIONS, "affiliations")?;
        ensure!(!tracks.symbols.is_empty(), "the targets have no symbols; give them at least one");
        if tracks.affiliations.is_empty() {
            tracks.affiliations.push(Affiliation::none());
        }
        Ok(Arc::new(Self {
            atlas: Atlas::new(&tracks.symbols),
            compass: tracks.compass(up),
            tracks,
        }))
    }
}

fn check_count(count: usize, most: usize, what: &str) -> Result<()> {
    ensure!(count <= most, "there are {count} {what}, and the limit is {most}; show fewer");
    Ok(())
}

/// Targets that are hidden or shown together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Group {
    Kind(u16),
    Affiliation(u16),
}

/// The loaded scene's targets. A change shows in every frame that is submitted after it, and in
/// none that was submitted before.
#[derive(Clone)]
pub struct SymbolLayer {
    packed: Arc<PackedTracks>,
    /// In place of the scene's own.
    replacement: Option<Targets>,
    hidden: HashSet<Group>,
    selection: BTreeSet<usize>,
    /// The last snapshot and its time, until something changes.
    last: Arc<Mutex<Option<TimedSnapshot>>>,
}

type TimedSnapshot = (f64, Arc<SymbolSnapshot>);

/// The layer at one moment.
pub struct SymbolSnapshot {
    pub(super) packed: Arc<PackedTracks>,
    pub(super) targets: Targets,
    /// One for each kind, then one for each affiliation.
    pub(super) styles: Vec<u32>,
    census: OnceLock<Census>,
}

/// How many targets of each group are present, whether or not the group is hidden.
#[derive(Clone, Debug, Default)]
pub struct Census {
    kinds: Vec<usize>,
    affiliations: Vec<usize>,
}

impl Census {
    fn of(snapshot: &SymbolSnapshot) -> Self {
        let Tracks { symbols, affiliations, .. } = &snapshot.packed.tracks;
        let (kinds, sides) = (symbols.len(), affiliations.len());
        let zeros = || vec![0; kinds + sides];
        let count = |mut counts: Vec<usize>, chunk: &Arc<Chunk>| {
            for target in chunk.targets.iter().filter(|target| !target.hidden) {
                let (kind, side) = (usize::from(target.kind), usize::from(target.affiliation));
                if kind < kinds {
                    counts[kind] += 1;
                    counts[kinds + if side < sides { side } else { 0 }] += 1;
                }
            }
            counts
        };
        let add = |a: Vec<usize>, b: Vec<usize>| a.iter().zip(b).map(|(a, b)| a + b).collect();
        let mut counts = snapshot.targets.chunks().par_iter().fold(zeros, count).reduce(zeros, add);
        Self { affiliations: counts.split_off(kinds), kinds: counts }
    }

    pub fn count(&self, group: Group) -> usize {
        let count = match group {
            Group::Kind(kind) => self.kinds.get(usize::from(kind)),
            Group::Affiliation(side) => self.affiliations.get(usize::from(side)),
        };
        count.copied().unwrap_or(0)
    }
}

impl SymbolLayer {
    /// Each target has a second id, for when it is selected.
    pub(in crate::render) const ID_COUNT: u32 = 2 * Targets::MAX as u32;

    pub(in crate::render) fn new(tracks: Tracks, up: DVec3) -> Result<Self> {
        let (hidden, selection, last) = Default::default();
        Ok(Self {
            packed: PackedTracks::new(tracks, up)?,
            replacement: None,
            hidden,
            selection,
            last,
        })
    }

    /// Whether the scene's own targets differ with time.
    pub(in crate::render) fn is_animated(&self) -> bool {
        let is_moving =
            |source: &Source| matches!(source, Source::Targets(all) if all.are_moving());
        self.tracks().duration() > 0.0 || self.tracks().sources.iter().any(is_moving)
    }

    /// The symbols, the affiliations and the targets that the scene came with.
    pub fn tracks(&self) -> &Tracks {
        &self.packed.tracks
    }

    /// Shows these targets in place of the scene's. To change only some, [`Targets::update`] a
    /// clone of the last ones: GPUs then upload only the chunks that differ.
    pub fn set_targets(&mut self, targets: Targets) -> Result<()> {
        check_count(targets.len(), Targets::MAX, "targets")?;
        self.selection.split_off(&targets.len());
        self.replacement = Some(targets);
        self.last = Arc::default();
        Ok(())
    }

    /// A target as it is drawn at `time`.
    pub fn target(&self, index: usize, time: f64) -> Option<Target> {
        let targets = &self.snapshot(time).targets;
        (index < targets.len()).then(|| targets[index].reckoned(time, self.packed.compass))
    }

    /// Counts the targets that are present at `time`.
    pub fn census(&self, time: f64) -> Census {
        let snapshot = self.snapshot(time);
        snapshot.census.get_or_init(|| Census::of(&snapshot)).clone()
    }

    pub fn is_hidden(&self, group: Group) -> bool {
        self.hidden.contains(&group)
    }

    pub fn set_hidden(&mut self, group: Group, hidden: bool) {
        let _ = if hidden { self.hidden.insert(group) } else { self.hidden.remove(&group) };
        self.last = Arc::default();
    }

    /// The targets that get a box, besides those whose records ask for one.
    pub fn selection(&self) -> &BTreeSet<usize> {
        &self.selection
    }

    /// Replaces the selection. Indices past the last target are dropped.
    pub fn select(&mut self, targets: impl IntoIterator<Item = usize>) {
        let own = || self.tracks().target_count();
        let count = self.replacement.as_ref().map_or_else(own, Targets::len);
        self.selection = targets.into_iter().filter(|&index| index < count).collect();
        self.last = Arc::default();
    }

    pub(in crate::render) fn snapshot(&self, time: f64) -> Arc<SymbolSnapshot> {
        let plays = self.replacement.is_none() && self.tracks().duration() > 0.0;
        let time = if plays { time } else { 0.0 };
        let mut last = lock(&self.last);
        last.take_if(|(known, _)| *known != time);
        last.get_or_insert_with(|| (time, Arc::new(self.take_snapshot(time)))).1.clone()
    }

    fn take_snapshot(&self, time: f64) -> SymbolSnapshot {
        let PackedTracks { tracks, compass, .. } = &*self.packed;
        let plain = self.replacement.clone().unwrap_or_else(|| tracks.targets_at(time, *compass));
        let mut targets = plain.clone();
        targets
            .update(self.selection.iter().map(|&at| (at, Target { selected: true, ..plain[at] })));

        let kinds = (0..).map(Group::Kind).zip(tracks.symbols.iter().map(|it| it.color));
        let sides =
            (0..).map(Group::Affiliation).zip(tracks.affiliations.iter().map(|it| it.color));
        let style = |(group, [red, green, blue]): (Group, [u8; 3])| {
            u32::from_le_bytes([red, green, blue, 0])
                | (STYLE_SHOWN * u32::from(!self.is_hidden(group)))
        };
        SymbolSnapshot {
            packed: self.packed.clone(),
            targets,
            styles: kinds.chain(sides).map(style).collect(),
            census: OnceLock::new(),
        }
    }
}

impl SymbolSnapshot {
    pub(super) fn shows(&self, target: &Target) -> bool {
        let (kinds, sides) = self.styles.split_at(self.packed.tracks.symbols.len());
        let side = sides.get(usize::from(target.affiliation)).unwrap_or(&sides[0]);
        let style = kinds.get(usize::from(target.kind)).map_or(0, |kind| kind & side);
        !target.hidden && target.size > 0 && style & STYLE_SHOWN != 0
    }
}
