//! Notices when the files of a scene change.
//!
//! It asks the file system, and does not wait for notice from it: that also works over a network,
//! and when a program saves by renaming.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant, SystemTime},
};

use crate::import;

const INTERVAL: Duration = Duration::from_millis(250);

/// `None` for a file that is missing.
type Stamp = Option<(SystemTime, u64)>;

pub(super) struct Watcher {
    stamps: BTreeMap<PathBuf, Stamp>,
    has_seen_change: bool,
    pub looks_at: Instant,
}

impl Watcher {
    pub fn new(sources: Vec<PathBuf>) -> Self {
        let mut watcher =
            Self { stamps: BTreeMap::new(), has_seen_change: false, looks_at: Instant::now() };
        watcher.add(sources);
        watcher
    }

    /// True once files have changed and then held still, so that none is read half written.
    pub fn sees_change(&mut self) -> bool {
        if Instant::now() < self.looks_at {
            return false;
        }
        self.looks_at = Instant::now() + INTERVAL;
        let mut is_changing = false;
        for (file, known) in &mut self.stamps {
            let now = stamp(file);
            is_changing |= std::mem::replace(known, now) != now;
        }
        self.add(import::all_inputs());
        std::mem::replace(&mut self.has_seen_change, is_changing) && !is_changing
    }

    fn add(&mut self, files: Vec<PathBuf>) {
        for file in files {
            self.stamps.entry(file).or_insert_with_key(|file| stamp(file));
        }
    }
}

fn stamp(file: &Path) -> Stamp {
    fs::metadata(file).and_then(|found| Ok((found.modified()?, found.len()))).ok()
}
