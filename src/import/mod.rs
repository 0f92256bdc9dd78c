//! Files in, scenes out.

mod files;
mod geometry;
mod gltf;
mod images;
mod inputs;
mod limits;
mod model;
mod obj;
mod paths;
mod ply;
mod scene_file;
mod snapshot;
mod stl;
mod stream;
#[cfg(test)]
mod testing;
mod text;
mod tracks;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use image::Rgb32FImage;

pub(crate) use self::snapshot::Snapshot;
pub use self::{
    inputs::is_input,
    paths::is_same_file,
    tracks::{
        AngleFormat, ClockDays, ColumnChoice, RepeatedHour, Role, TimeUnit, TrackOptions, Zone,
    },
};
use crate::{
    error::or_invalid,
    scene::{Scene, Transform, demo},
};

/// Loads and combines files and `demo:NAME` built-ins. `count` sets the size of the built-ins.
pub fn load_all(sources: &[PathBuf], count: Option<u64>) -> Result<Scene> {
    load_all_with(sources, count, &TrackOptions::default())
}

/// As [`load_all`], told how to read track files.
pub fn load_all_with(
    sources: &[PathBuf],
    count: Option<u64>,
    options: &TrackOptions,
) -> Result<Scene> {
    options.symbols.iter().for_each(|source| inputs::remember_pictures(source));
    sources.iter().for_each(|source| inputs::expect_model(source));
    let mut scene = Scene::default();
    for source in sources {
        let name = source.file_name().unwrap_or_default().to_string_lossy();
        scene.merge_under(
            &name,
            Transform::default(),
            demo_name(source)
                .map_or_else(|| load_with(source, options), |name| demo::build(name, count))
                .map_err(or_invalid)?,
        );
        limits::check_scene(&scene).with_context(|| format!("with {}", source.display()))?;
    }
    tracks::review(&mut scene).map_err(or_invalid)?;
    Ok(scene)
}

/// Of models, targets and scene files. A `.txt` file can hold targets too, but rarely does.
pub const SCENE_EXTENSIONS: [&str; 8] = ["gltf", "glb", "obj", "ply", "stl", "csv", "tsv", "toml"];
pub const ENVIRONMENT_EXTENSIONS: [&str; 8] =
    ["hdr", "exr", "tif", "tiff", "png", "jpg", "jpeg", "webp"];

pub fn is_scene(path: &Path) -> bool {
    SCENE_EXTENSIONS.contains(&&*extension(path))
}

pub fn is_environment(path: &Path) -> bool {
    ENVIRONMENT_EXTENSIONS.contains(&&*extension(path))
}

fn is_track_file(path: &Path) -> bool {
    ["csv", "tsv", "txt"].contains(&&*extension(path))
}

/// The `NAME` of `demo:NAME`.
pub fn demo_name(source: &Path) -> Option<&str> {
    source.to_str()?.strip_prefix("demo:")
}

/// Loads one file, by its extension. Errors and warnings start with the file's path.
pub fn load(path: impl AsRef<Path>) -> Result<Scene> {
    load_with(path.as_ref(), &TrackOptions::default()).map_err(or_invalid)
}

fn load_with(path: &Path, options: &TrackOptions) -> Result<Scene> {
    inputs::expect_model(path);
    let loaded = snapshot::unless_changed(|| load_by_extension(path, options));
    let mut scene = loaded.with_context(|| path.display().to_string())?;
    inputs::mark_loaded(path);
    for warning in &mut scene.warnings {
        *warning = format!("{}: {warning}", path.display());
    }
    Ok(scene)
}

/// Loads an equirectangular image as linear radiance.
pub fn load_environment(path: &Path) -> Result<Rgb32FImage> {
    snapshot::unless_changed(|| read_environment(path)).with_context(|| path.display().to_string())
}

fn read_environment(path: &Path) -> Result<Rgb32FImage> {
    images::decode_radiance(&files::read(path)?)
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn load_by_extension(path: &Path, options: &TrackOptions) -> Result<Scene> {
    inputs::remember(path);
    let scene = match extension(path).as_str() {
        "gltf" | "glb" => gltf::load(path)?,
        "obj" => obj::load(path)?,
        "ply" => ply::load(path)?,
        "stl" => stl::load(path)?,
        "toml" => scene_file::load(path, options)?,
        _ if is_track_file(path) => tracks::load(path, options)?,
        _ if is_environment(path) => {
            Scene { environment: Some(read_environment(path)?), ..Scene::default() }
        }
        _ => {
            // A missing file or a folder is the likelier mistake.
            files::open(path)?;
            bail!(
                "this kind of file is not supported; \
                 use .gltf, .glb, .obj, .ply, .stl, .csv, .toml, .hdr or .exr"
            )
        }
    };
    limits::check_scene(&scene)?;
    scene.validate_structure()?;
    Ok(scene)
}

/// Notes the files that a model refers to, without loading it.
fn remember_references(path: &Path) {
    // What a model cannot be read far enough to name is beyond protecting.
    let _ = match extension(path).as_str() {
        "gltf" | "glb" => gltf::remember_references(path),
        "obj" => obj::remember_references(path),
        "ply" => ply::remember_references(path),
        "toml" => scene_file::remember_references(path),
        _ => Ok(()),
    };
}

#[cfg(test)]
mod tests {
    use super::{testing::*, *};

    #[test]
    fn combines_files_and_built_ins() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("dots.obj");
        std::fs::write(&file, "usemtl absent\nv 0 0 0\np 1 1\n").unwrap();
        let scene = load_all(&["demo:statues".into(), file.clone()], Some(5000)).unwrap();
        assert_sound(&scene);
        let alone = demo::build("statues", Some(5000)).unwrap().summary();
        assert_eq!((scene.summary().triangles, scene.summary().points), (alone.triangles, 2));
        assert!(scene.warnings[0].starts_with(file.to_str().unwrap()));
    }

    #[test]
    fn refuses_other_kinds_of_file_and_missing_ones() {
        assert_says(&refusal("model.fbx", "data"), "not supported; use .gltf");
        assert_says(&refusal("sky.hdr", "some text"), "not a usable PNG");
        assert_says(&format!("{:#}", load("absent.fbx").unwrap_err()), "no such file");
    }
}
