//! Which files are open, and which come next in their folder.

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use crate::import;

#[derive(Clone, Default)]
pub(super) struct Sources {
    models: Vec<PathBuf>,
    /// The environment stays when the models change.
    environment: Option<PathBuf>,
}

impl Sources {
    /// Models replace the models, and an environment the environment. A folder stands for its first model.
    pub fn with(&self, paths: &[PathBuf]) -> Result<Self> {
        let (mut environments, paths): (Vec<_>, Vec<_>) =
            paths.iter().cloned().partition(|path| import::is_environment(path));
        let resolve =
            |path: PathBuf| if path.is_dir() { Ok(scenes_in(&path)?.remove(0)) } else { Ok(path) };
        let models = paths.into_iter().map(resolve).collect::<Result<Vec<_>>>()?;
        Ok(Self {
            models: if models.is_empty() { self.models.clone() } else { models },
            environment: environments.pop().or_else(|| self.environment.clone()),
        })
    }

    /// Finds the model that many places after the first one in its folder, wrapping round.
    pub fn stepped(&self, by: isize) -> Result<Self> {
        let (current, folder) = self
            .models
            .first()
            .zip(self.folder())
            .context("Open a file or a folder first: the arrows step through its models")?;
        let (mut files, key) = (scenes_in(folder)?, order_of(current));
        // The current file may have been deleted, or be of a kind that is not listed.
        let place = match files.binary_search_by_key(&key, |file| order_of(file)) {
            Ok(place) => place as isize + by,
            Err(place) => place as isize + by - isize::from(by > 0),
        };
        let next = files.swap_remove(place.rem_euclid(files.len() as isize) as usize);
        Ok(Self { models: vec![next], ..self.clone() })
    }

    /// The folder of the first model, or `None` for a built-in scene.
    pub fn folder(&self) -> Option<&Path> {
        let folder =
            self.models.first().filter(|model| import::demo_name(model).is_none())?.parent()?;
        Some(if folder == Path::new("") { Path::new(".") } else { folder })
    }

    /// Combines these models with the environment of `other`.
    pub fn lit_as(&self, other: &Self) -> Self {
        Self { environment: other.environment.clone(), ..self.clone() }
    }

    pub fn has_models_of(&self, other: &Self) -> bool {
        self.models == other.models
    }

    pub fn all(&self) -> Vec<PathBuf> {
        self.models.iter().chain(&self.environment).cloned().collect()
    }
}

pub(super) fn title_of(sources: &[PathBuf]) -> String {
    let name = sources.first().map(|first| first.file_name().unwrap_or(first.as_os_str()));
    name.unwrap_or_default().to_string_lossy().into_owned()
}

/// Lists a folder's scenes in order of name, and fails if there are none.
fn scenes_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let is_shown = |entry: &fs::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    let paths = entries.flatten().filter(is_shown).map(|entry| entry.path());
    let mut files = Vec::from_iter(paths.filter(|path| import::is_scene(path) && path.is_file()));
    files.sort_by_cached_key(|file| order_of(file));
    anyhow::ensure!(
        !files.is_empty(),
        "{} holds no models; choose a folder with .gltf, .glb, .obj, .ply, .stl, .csv or .toml files in it",
        folder.display()
    );
    Ok(files)
}

/// Ignores case, and pads numbers so that 9 comes before 10.
fn order_of(file: &Path) -> (Vec<u8>, Option<std::ffi::OsString>) {
    let name = file.file_name().unwrap_or_default().as_encoded_bytes().to_ascii_lowercase();
    let runs = name.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    let padded = runs.flat_map(|run| {
        let padding = if run[0].is_ascii_digit() { 20_usize.saturating_sub(run.len()) } else { 0 };
        std::iter::repeat_n(b'0', padding).chain(run.iter().copied())
    });
    (padded.collect(), file.file_name().map(OsStr::to_owned))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_through_a_folder_in_natural_order_and_keeps_the_environment() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["b10.stl", "B9.OBJ", "a.glb", "a.bin", "._a.glb", "sky.hdr"] {
            fs::write(folder.path().join(name), "").unwrap();
        }
        let first = Sources::default().with(&[folder.path().into(), "sky.hdr".into()]).unwrap();
        let name = |sources: &Sources, by| title_of(&sources.stepped(by).unwrap().all());
        assert_eq!(
            [0, 1, 2, 3, -1].map(|by| name(&first, by)),
            ["a.glb", "B9.OBJ", "b10.stl", "a.glb", "b10.stl"]
        );
        let gone = first.with(&[folder.path().join("b1.ply")]).unwrap();
        assert_eq!([1, -1].map(|by| name(&gone, by)), ["B9.OBJ", "a.glb"]);
        assert_eq!(gone.all()[1], Path::new("sky.hdr"));
        assert!(first.with(&["demo:hall".into()]).unwrap().stepped(1).is_err());
    }
}
