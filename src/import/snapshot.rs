//! The state that a scene's files were in when it was loaded, which tells when they change.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    fs, mem,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Result, bail};

use super::paths;

thread_local! {
    /// What the load on this thread has met so far. An importer therefore notes its files before
    /// it hands them to other threads to read.
    static RECORDING: RefCell<Option<Snapshot>> = const { RefCell::new(None) };
}

#[derive(Clone, Default)]
pub(crate) struct Snapshot {
    /// The stamp is `None` for a file that does not exist.
    files: BTreeMap<PathBuf, Option<Stamp>>,
    /// Names that led to no file, each with the folder of the model that used it.
    missing: BTreeSet<(PathBuf, String)>,
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    /// This also moves when a file is replaced by one with the same date, or made readable.
    #[cfg(unix)]
    status_changed: (i64, i64),
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let metadata = fs::metadata(path).ok()?;
        Some(Self {
            length: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            status_changed: (metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}

impl Snapshot {
    /// Runs `load`, and returns its files as they were before it read them. Calls may nest.
    pub fn during<T>(load: impl FnOnce() -> T) -> (T, Self) {
        let mut outer = RECORDING.replace(Some(Self::default()));
        let outcome = load();
        let own = RECORDING.take().unwrap_or_default();
        if let Some(outer) = &mut outer {
            for (path, stamp) in &own.files {
                outer.files.entry(path.clone()).or_insert(*stamp);
            }
            outer.missing.extend(own.missing.iter().cloned());
        }
        RECORDING.set(outer);
        (outcome, own)
    }

    /// Brings the snapshot up to date, and says whether anything had changed.
    pub fn refresh(&mut self) -> bool {
        for (folder, name) in mem::take(&mut self.missing) {
            match paths::locate(&folder, &name) {
                Ok(found) => _ = self.files.insert(found, None),
                Err(_) => _ = self.missing.insert((folder, name)),
            }
        }
        let mut has_changed = false;
        for (path, known) in &mut self.files {
            let now = Stamp::of(path);
            has_changed |= mem::replace(known, now) != now;
        }
        has_changed
    }
}

/// Runs `load`, and fails if any of its files changed meanwhile, since the outcome could then be a
/// mixture of two versions.
pub(super) fn unless_changed<T>(load: impl FnOnce() -> Result<T>) -> Result<T> {
    let (outcome, snapshot) = Snapshot::during(load);
    for (path, before) in snapshot.files {
        let (Some(before), now) = (before, Stamp::of(&path)) else { continue };
        // A log of targets may be opened while reports are still being added to it.
        let has_grown = now.is_some_and(|now| now.length > before.length);
        // A new mode or link changes no byte.
        let is_same =
            now.is_some_and(|now| (now.length, now.modified) == (before.length, before.modified));
        if !(is_same || has_grown && super::is_track_file(&path)) {
            let name = path.file_name().unwrap_or_default().display();
            bail!("{name} changed while it was being read; open it again once it is saved");
        }
    }
    outcome
}

pub(super) fn note_file(path: &Path) {
    record(|it| _ = it.files.entry(path.to_owned()).or_insert_with(|| Stamp::of(path)));
}

pub(super) fn note_missing(folder: &Path, name: &str) {
    record(|it| _ = it.missing.insert((folder.to_owned(), name.to_owned())));
}

fn record(add: impl FnOnce(&mut Snapshot)) {
    RECORDING.with_borrow_mut(|recording| recording.as_mut().map(add));
}

#[cfg(test)]
mod tests {
    use std::{
        sync::atomic::{AtomicBool, Ordering::Relaxed},
        thread,
    };

    use super::*;
    use crate::import::{self, testing::*};

    #[test]
    fn a_file_that_changes_during_a_load_fails_it_unless_it_is_a_log_that_grew() {
        for (name, contents, fails) in
            [("a.bin", "longer", true), ("a.csv", "x", true), ("a.csv", "longer", false)]
        {
            let folder = folder_with(&[(name, b"old")]);
            let path = folder.path().join(name);
            let outcome = unless_changed(|| {
                import::files::read(&path)?;
                Ok(fs::write(&path, contents)?)
            });
            assert_eq!(outcome.is_err_and(|e| e.to_string().contains("changed while")), fails);
        }
    }

    #[test]
    fn a_model_that_is_saved_over_and_over_never_crashes_or_mixes() {
        let version =
            |z: u8| format!("v 0 0 {z}\nv 1 0 {z}\nv 0 1 {z}\nf -3 -2 -1\n").repeat(50_000);
        let versions = [version(1), version(2)];
        let folder = folder_with(&[("a.obj", versions[0].as_bytes())]);
        let (path, is_done) = (folder.path().join("a.obj"), AtomicBool::new(false));
        let outcomes = thread::scope(|scope| {
            scope.spawn(|| {
                for text in versions.iter().cycle().take_while(|_| !is_done.load(Relaxed)) {
                    fs::write(&path, text).unwrap();
                    thread::sleep(std::time::Duration::from_millis(5));
                }
            });
            let heights = |_| import::load(&path).map(|scene| scene.summary().bounds);
            let outcomes = Vec::from_iter((0..20).map(heights));
            is_done.store(true, Relaxed);
            outcomes
        });
        assert!(outcomes.iter().flatten().all(|bounds| bounds.min.z == bounds.max.z));
        assert_eq!(import::load(&path).unwrap().summary().triangles, 50_000);
    }
}
