//! Notices when the files of a scene change.
//!
//! It asks the file system, and does not wait for notice from it: that also works over a network,
//! and when a program saves by renaming.

use std::{
    mem,
    sync::{
        Arc,
        mpsc::{self, Receiver, Sender},
    },
    time::{Duration, Instant},
};

use super::SceneReader;
use crate::import::Snapshot;

const INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Watcher {
    /// The files of the last load, whether or not it succeeded.
    files: Snapshot,
    /// Each load sends its files here as it ends.
    loads: (Sender<Snapshot>, Receiver<Snapshot>),
    has_seen_change: bool,
    pub looks_at: Instant,
}

impl Watcher {
    pub fn new() -> Self {
        let (files, loads) = (Snapshot::default(), mpsc::channel());
        Self { files, loads, has_seen_change: false, looks_at: Instant::now() }
    }

    /// Wraps `read` so that the files of whatever it last read are the ones that are watched. They
    /// are compared with how they were before the read, so a save in the middle of it is not missed.
    pub fn following(&self, read: SceneReader) -> SceneReader {
        let loads = self.loads.0.clone();
        Arc::new(move |sources| {
            let (outcome, files) = Snapshot::during(|| read(sources));
            // Nobody is listening once the window has closed.
            let _ = loads.send(files);
            outcome
        })
    }

    /// Watches nothing until the next load ends.
    pub fn forget(&mut self) {
        self.loads.1.try_iter().for_each(drop);
        (self.files, self.has_seen_change) = (Snapshot::default(), false);
    }

    /// True once files have changed and then held still, so that none is read half written.
    pub fn sees_change(&mut self) -> bool {
        let start = Instant::now();
        if start < self.looks_at {
            return false;
        }
        if let Some(files) = self.loads.1.try_iter().last() {
            (self.files, self.has_seen_change) = (files, false);
        }
        let is_changing = self.files.refresh();
        // Many files on a slow disk must not take up the window's time.
        self.looks_at = Instant::now() + INTERVAL.max(10 * start.elapsed());
        mem::replace(&mut self.has_seen_change, is_changing) && !is_changing
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, path::PathBuf};

    use super::*;
    use crate::import;

    /// Whether the watcher asks for a reload within two looks.
    fn reloads(watcher: &mut Watcher) -> bool {
        (0..2).any(|_| {
            watcher.looks_at = Instant::now();
            watcher.sees_change()
        })
    }

    #[test]
    fn watches_exactly_the_files_of_the_last_load() {
        let folder = tempfile::tempdir().unwrap();
        let save = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
        let model = |library| format!("mtllib {library}\nusemtl m\nv 0 0 0\np 1\n");
        save("a.obj", &model("first.mtl"));
        save("first.mtl", "newmtl m");
        save("b.obj", &model("second.mtl"));
        save("second.mtl", "newmtl m\nmap_Kd C:\\maps\\LATE.png");
        let hidden = "[layers]\nx = false\n[[model]]\nfile = 'a.obj'\nlayer = 'x'\n";
        save("s.toml", &format!("{hidden}[[model]]\nfile = 'c.obj'"));

        let mut watcher = Watcher::new();
        let read = watcher.following(Arc::new(|sources: &[PathBuf]| {
            import::load_all(sources, None)?;
            anyhow::bail!("only the files matter here")
        }));
        let open = |name: &str| drop(read(&[folder.path().join(name)]));
        for (opened, saved, text, expected) in [
            ("a.obj", "first.mtl", "newmtl m\n", true),
            ("b.obj", "first.mtl", "newmtl m\n\n", false),
            ("b.obj", "late.png", "not a picture", true),
            ("b.obj", "late.png", "still not a picture", true),
            ("s.toml", "a.obj", "v 1 1 1", false),
            ("s.toml", "c.obj", "v broken", true),
            ("s.toml", "c.obj", "v 0 0 0", true),
            ("absent.obj", "absent.obj", "v 0 0 0", true),
        ] {
            open(opened);
            // The watcher has not looked since the load, as when a save lands in the middle of one.
            save(saved, text);
            assert_eq!(reloads(&mut watcher), expected, "{saved} with {opened} open");
            assert!(!reloads(&mut watcher));
        }
    }
}
