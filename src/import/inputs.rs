//! Remembers the files that scenes are made of, so that no output is written over one.
//!
//! The record is kept for the whole process, since one scene's output may be another's texture.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, mem,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use anyhow::Result;

use super::{
    paths::{self, Identity},
    snapshot,
};

static INPUTS: Mutex<Inputs> =
    Mutex::new(Inputs { paths: BTreeSet::new(), by_identity: BTreeMap::new() });

/// Models that were named but not loaded, because they are hidden or something failed. Finding the
/// files that they refer to means reading them, so that waits until an existing file is at stake.
static UNREAD: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

struct Inputs {
    /// With symbolic links followed.
    paths: BTreeSet<PathBuf>,
    /// Finds a file under another name, such as a hard link.
    by_identity: BTreeMap<Identity, PathBuf>,
}

/// Whether any scene loaded so far was read from this file or refers to it, by whatever path.
pub fn is_input(path: &Path) -> bool {
    let Ok(real) = path.canonicalize() else { return false };
    search_unread_models();
    let inputs = lock(&INPUTS);
    // A deleted file's identity is soon given to another, so a match is confirmed.
    let alias = paths::identity(&real).and_then(|identity| inputs.by_identity.get(&identity));
    inputs.paths.contains(&real) || alias.is_some_and(|alias| paths::is_same_file(alias, &real))
}

/// Notes a file that the scene being loaded depends on. It need not exist.
pub(super) fn remember(path: &Path) {
    snapshot::note_file(path);
    protect(path);
}

/// As [`paths::locate`], but notes the file, or else the name in case a file of that name appears.
pub(super) fn locate(folder: &Path, name: &str) -> Result<PathBuf> {
    let found = paths::locate(folder, name);
    found.inspect(|path| remember(path)).inspect_err(|_| snapshot::note_missing(folder, name))
}

/// Notes the file that a model in `folder` calls `name`, whether or not it will be read.
pub(super) fn remember_named(folder: &Path, name: &str) {
    if !matches!(name, "" | ".") {
        drop(locate(folder, name));
    }
}

/// Notes a picture, or a folder and the pictures in it.
pub(super) fn remember_pictures(source: &Path) {
    remember(source);
    let paths = fs::read_dir(source).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| super::extension(path) == "png").for_each(|path| remember(&path));
}

/// Protects a model and all that it refers to, even if it is never loaded.
pub(super) fn expect_model(path: &Path) {
    protect(path);
    lock(&UNREAD).extend(std::path::absolute(path));
}

/// Says that a model has been loaded, which has noted all that it refers to.
pub(super) fn mark_loaded(path: &Path) {
    if let Ok(path) = std::path::absolute(path) {
        lock(&UNREAD).remove(&path);
    }
}

fn protect(path: &Path) {
    if let Ok(real) = path.canonicalize() {
        let mut inputs = lock(&INPUTS);
        inputs.by_identity.extend(paths::identity(&real).map(|identity| (identity, real.clone())));
        inputs.paths.insert(real);
    }
}

fn search_unread_models() {
    // The lock is held throughout, so that no other thread answers from half a record.
    let mut unread = lock(&UNREAD);
    mem::take(&mut *unread).iter().for_each(|model| super::remember_references(model));
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::import::{self, TrackOptions, testing::*};

    const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

    /// Loads the first file, and checks that all are then inputs and that a bystander is not.
    fn assert_all_are_inputs(files: &[(&str, &str)], loads: bool) {
        let folder = folder_with(&Vec::from_iter(files.iter().map(|(n, t)| (*n, t.as_bytes()))));
        fs::write(folder.path().join("bystander.png"), "").unwrap();
        assert_eq!(import::load_all(&[folder.path().join(files[0].0)], None).is_ok(), loads);
        for (name, _) in files {
            assert!(is_input(&folder.path().join(name)), "{name}");
        }
        assert!(!is_input(&folder.path().join("bystander.png")));
    }

    #[test]
    fn hidden_models_and_those_after_a_failure_keep_all_their_files() {
        let models = ["a.obj", "b.gltf", "c.ply", "d.csv", "e.obj"]
            .map(|name| format!("[[model]]\nfile = '{name}'\nlayer = 'x'\n"))
            .concat();
        let gltf = r#"{"buffers": [{"uri": "b%201.bin"}], "images": [{"uri": "B.PNG"}]}"#;
        for (opening, loads) in [("[layers]\nx = false", true), ("", false), ("typo = 1", false)] {
            let scene = format!("{opening}\n{models}");
            let files = [
                ("scene.toml", &*scene),
                ("a.obj", "v broken\nmtllib lib/m.mtl # its paint\n"),
                ("lib/m.mtl", "newmtl m\nmap_Kd -s 2 2 a.png\n"),
                ("lib/a.png", ""),
                ("b.gltf", gltf),
                ("b 1.bin", ""),
                ("b.png", ""),
                ("c.ply", "ply\ncomment TextureFile c.png\nelement broken\n"),
                ("c.png", ""),
                ("d.csv", ""),
                ("e.obj", "usemtl m"),
                ("e.mtl", "newmtl m\nmap_Kd e.png"),
                ("e.png", ""),
            ];
            assert_all_are_inputs(&files, loads);
        }
    }

    #[test]
    fn maps_that_are_never_drawn_are_inputs_however_they_are_named() {
        let model = format!("mtllib m.mtl\n{TRIANGLE}");
        let library = "map_Kd early.png\nnewmtl unused\nnorm n.png\nmap_Ka C:\\old\\MAPS\\A.png\n\
                       refl -type cube_top top.png\nrefl -type cube_left \"left side.png\"";
        let mut files = vec![("a.obj", &*model), ("m.mtl", library)];
        let maps = ["early.png", "n.png", "maps/a.png", "top.png", "left side.png"];
        files.extend(maps.map(|name| (name, "")));
        assert_all_are_inputs(&files, true);

        let gltf = r#"{"asset": {"version": "2.0"}, "buffers": [{"uri": "spare.bin"}]}"#;
        assert_all_are_inputs(&[("a.gltf", gltf), ("spare.bin", "")], true);
    }

    #[test]
    fn symbols_are_inputs_even_without_targets() {
        let folder = folder_with(&[("a.obj", TRIANGLE.as_bytes()), ("symbols/ship.png", b"")]);
        let mut options = TrackOptions::default();
        options.symbols.push(folder.path().join("symbols"));
        import::load_all_with(&[folder.path().join("a.obj")], None, &options).unwrap();
        assert!(is_input(&folder.path().join("symbols/ship.png")));
    }

    #[cfg(unix)]
    #[test]
    fn links_to_an_input_are_inputs() {
        let folder = folder_with(&[("a.obj", TRIANGLE.as_bytes())]);
        let [model, hard, soft] = ["a.obj", "hard", "soft"].map(|name| folder.path().join(name));
        fs::hard_link(&model, &hard).unwrap();
        std::os::unix::fs::symlink(&hard, &soft).unwrap();
        import::load(&model).unwrap();
        assert!(is_input(&hard) && is_input(&soft));
    }
}
