//! Finding an OBJ file's materials, and expressing them in the metallic-roughness model.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use glam::Vec3;

use super::{
    mtl::{self, Definition},
    textures,
};
use crate::{
    import::{
        files,
        model::{self, Model},
        text,
    },
    scene::{Alpha, Material},
};

/// The material for each of `names`, where the `mtllib` statements lead to one.
pub fn load(
    path: &Path,
    libraries: &[&[u8]],
    names: &[&[u8]],
    model: &mut Model,
) -> Vec<Option<Material>> {
    let (definitions, mut problems) = read_libraries(path, libraries, !names.is_empty());
    let mut by_name = HashMap::new();
    // An exact name is preferred, so those go in last.
    by_name.extend(definitions.iter().map(|(name, definition)| (loose(name), definition)));
    by_name.extend(definitions.iter().map(|(name, definition)| (name.clone(), definition)));
    let find = |name: &str| by_name.get(name).or_else(|| by_name.get(&loose(name))).copied();
    let used: Vec<_> = names.iter().map(|name| find(&text::name(name))).collect();

    let mut unknown = names.iter().zip(&used).filter(|(_, definition)| definition.is_none());
    if let Some((name, _)) = unknown.next().filter(|_| problems.is_empty()) {
        let (name, more) = (text::name(name), unknown.count());
        let others = if more > 0 { format!(" or {more} more") } else { String::new() };
        problems.insert(format!("no MTL file defines the material `{name}`{others}"));
    }
    problems.into_iter().for_each(|problem| model.warn(format!("drawn in grey: {problem}")));

    let mut materials: Vec<_> = used.iter().map(|definition| definition.map(convert)).collect();
    let pairs = used.iter().zip(&mut materials);
    textures::attach(pairs.filter_map(|(d, material)| d.zip(material.as_mut())).collect(), model);
    materials
}

fn loose(name: &str) -> String {
    name.trim_matches('"').to_lowercase()
}

/// The definitions, and what kept any library from being read.
fn read_libraries(
    path: &Path,
    statements: &[&[u8]],
    is_needed: bool,
) -> (Vec<(String, Definition)>, BTreeSet<String>) {
    let folder = path.parent().unwrap_or(path);
    let (mut definitions, mut problems) = (Vec::new(), BTreeSet::new());
    let mut seen = BTreeSet::new();
    let statements = statements.iter().filter(|&&statement| seen.insert(statement));
    for library in statements.flat_map(|statement| locate(folder, &text::name(statement))) {
        let read = |path: PathBuf| mtl::read(&path).with_context(|| path.display().to_string());
        match library.and_then(read) {
            Ok(found) => definitions.extend(found),
            Err(error) => _ = problems.insert(format!("{error:#}")),
        }
    }
    // People rename a model and its library together, leaving the old name inside.
    let namesake = path.with_extension("mtl");
    if definitions.is_empty()
        && is_needed
        && let Some(name) = namesake.file_name()
        && let Ok(found) =
            files::locate(folder, &name.to_string_lossy()).and_then(|p| mtl::read(&p))
    {
        return (found, BTreeSet::new());
    }
    (definitions, problems)
}

/// A statement names one library, which may have spaces in its name, or several.
fn locate(folder: &Path, statement: &str) -> Vec<Result<PathBuf>> {
    let whole = files::locate(folder, statement);
    let ends_name = |word: &&str| word.trim_end_matches('"').to_lowercase().ends_with(".mtl");
    let words: Vec<_> = statement.split_whitespace().take_while(|&word| word != "#").collect();
    let names = words.split_inclusive(ends_name).map(|words| words.join(" "));
    if whole.is_ok() { vec![whole] } else { names.map(|n| files::locate(folder, &n)).collect() }
}

fn convert(definition: &Definition) -> Material {
    let plain = model::light_grey();
    // `Tr` is the opposite of `d`, but enough exporters confuse them that invisible means opaque.
    let opacity = definition.fraction("d").or(definition.fraction("tr").map(|tr| 1.0 - tr));
    let opacity = opacity.filter(|&opacity| opacity > 0.0).unwrap_or(1.0);
    let diffuse = definition.color("kd").unwrap_or(plain.base_color.truncate());
    // The roughness whose highlight is as wide as that of a Blinn-Phong exponent.
    let from_exponent = definition.number("ns").map(|ns| (2.0 / (ns + 2.0)).powf(0.25));
    let is_matte = definition.color("ks") == Some(Vec3::ZERO) && definition.number("pr").is_none();
    Material {
        base_color: diffuse.min(Vec3::ONE).extend(opacity),
        alpha: if opacity < 1.0 { Alpha::Blend } else { Alpha::Opaque },
        roughness: match is_matte {
            true => 1.0,
            false => definition.fraction("pr").or(from_exponent).unwrap_or(plain.roughness),
        },
        metallic: definition.fraction("pm").unwrap_or(0.0),
        emissive: definition.color("ke").unwrap_or_default(),
        clearcoat: definition.fraction("pc").unwrap_or(0.0),
        clearcoat_roughness: definition.fraction("pcr").unwrap_or(0.0),
        sheen_color: Vec3::splat(definition.fraction("ps").unwrap_or(0.0)),
        sheen_roughness: 0.5,
        ..plain
    }
}
