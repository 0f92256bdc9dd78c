//! From a file's bytes to its JSON document, if it is one that can be drawn.

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;

use super::json::{Document, objects};

/// Extensions that are honoured, or that cannot change the picture.
const KNOWN_EXTENSIONS: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld",
];

objects! {
    /// Read before the rest, whose layout other versions and unknown extensions may change.
    Header {
        asset: Asset,
        extensions_used: Vec<String>,
        extensions_required: Vec<String>,
    }
    Asset {
        version: Option<String>,
        min_version: Option<String>,
    }
}

/// The document, and a GLB's binary chunk. The content tells GLB from text, not the file's name.
pub fn open<'a>(
    file: &'a [u8],
    warnings: &mut Vec<String>,
) -> Result<(Document, Option<&'a [u8]>)> {
    let (json, binary) = if file.starts_with(b"glTF") { split_glb(file)? } else { (file, None) };
    let (text, ..) = encoding_rs::UTF_8.decode(json);
    // Some exporters pad the JSON chunk with zeros instead of spaces.
    let text = text.trim_end_matches('\0');
    let header: Header = parse(text)?;
    check_version(&header.asset)?;
    if let Some(names) = unknown(&header.extensions_required) {
        bail!("it requires {names}, which is not supported; export it without that extension");
    }
    if let Some(names) = unknown(&header.extensions_used) {
        warnings.push(format!("drawn without {names}, which is not supported"));
    }
    Ok((parse(text)?, binary))
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).context("its JSON cannot be read").map_err(super::damaged)
}

fn split_glb(file: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let cut_short = || format!("it is cut short at {} bytes; copy or export it again", file.len());
    let word = |at: usize| {
        let bytes = file.get(at..).and_then(<[u8]>::first_chunk).with_context(cut_short)?;
        anyhow::Ok(u32::from_le_bytes(*bytes) as usize)
    };
    let version = word(4)?;
    ensure!(version == 2, "it is GLB version {version}; convert it to glTF 2.0");
    let (mut json, mut binary) = (None, None);
    let (mut at, end) = (12, word(8)?);
    while at + 8 <= end && binary.is_none() {
        let next = at + 8 + word(at)?;
        let chunk = file.get(at + 8..next).with_context(cut_short)?;
        match &file[at + 4..at + 8] {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = Some(chunk),
            _ => {}
        }
        at = next;
    }
    Ok((json.context("it has no JSON chunk; export it again")?, binary))
}

/// Any 2.x file can be drawn as 2.0, unless its `minVersion` says otherwise.
fn check_version(asset: &Asset) -> Result<()> {
    let version = asset.version.as_ref();
    let version = version.context("it has no asset.version, so it is not glTF; export it again")?;
    let major = version.split('.').next();
    ensure!(major == Some("2"), "it is glTF version {version}; convert it to glTF 2.0");
    if let Some(least) = &asset.min_version {
        let numbers: Option<Vec<u32>> = least.split('.').map(|part| part.parse().ok()).collect();
        ensure!(
            numbers.is_some_and(|numbers| numbers.as_slice() < [2, 1].as_slice()),
            "its minVersion is {least}, and only glTF 2.0 is supported; export it as glTF 2.0"
        );
    }
    Ok(())
}

fn unknown(extensions: &[String]) -> Option<String> {
    let names = extensions.iter().map(String::as_str);
    let unknown: Vec<_> = names.filter(|name| !KNOWN_EXTENSIONS.contains(name)).collect();
    (!unknown.is_empty()).then(|| unknown.join(", "))
}
