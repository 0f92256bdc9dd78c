//! From a file's bytes to its JSON document, if it is one that can be drawn.

use std::{borrow::Cow, mem, ops::Range};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    bytes::Bytes,
    json::{Document, Versions, objects},
};

/// Extensions that are honoured, or that cannot change the picture.
const KNOWN_EXTENSIONS: &[&str] = &[
    "CESIUM_RTC",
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

const OLD_VERSION: &str = "it is glTF 1.0, which is not supported; convert it to glTF 2.0";

objects! {
    /// What can be read even where another version or an unknown extension changes the rest.
    Header {
        asset: Versions,
        /// A list in glTF 2.0. In earlier versions, which need not state a version, it is an object.
        scenes: Value,
        extensions_used: Vec<String>,
        extensions_required: Vec<String>,
    }
}

/// A file's JSON, and a GLB's binary chunk. The content tells GLB from text, not the file's name.
pub fn split(file: Bytes) -> Result<(String, Option<Bytes>)> {
    let is_glb = *file.get(0..file.len().min(4))? == *b"glTF";
    let (json, binary) = if is_glb { find_chunks(&file)? } else { (0..file.len(), None) };
    let json = file.get(json)?.into_owned();
    let mut text = match encoding_rs::UTF_8.decode(&json).0 {
        // Text with embedded buffers can be large, so it is not copied without need.
        Cow::Borrowed(text) if text.len() == json.len() => String::from_utf8(json)?,
        converted => converted.into_owned(),
    };
    // Some exporters pad the JSON chunk with zeros instead of spaces.
    text.truncate(text.trim_end_matches('\0').len());
    Ok((text, binary.map(|chunk| file.narrowed(chunk))))
}

/// Every URI of a buffer or an image, whatever else is wrong with the document.
pub fn uris(text: &str) -> Result<Vec<String>> {
    let document: Value = parse(text)?;
    let items = ["buffers", "images"].into_iter().flat_map(|name| match &document[name] {
        Value::Object(named) => named.values().collect(),
        list => Vec::from_iter(list.as_array().into_iter().flatten()),
    });
    Ok(items.filter_map(|item| item["uri"].as_str()).map(str::to_owned).collect())
}

pub fn document(text: &str, warnings: &mut Vec<String>) -> Result<Document> {
    let mut document = parse::<Document>(text);
    // The text can be large, so it is read a second time only to explain a failure.
    let header = match &mut document {
        Ok(document) => Header {
            asset: mem::take(&mut document.asset),
            scenes: Value::Null,
            extensions_used: mem::take(&mut document.extensions_used),
            extensions_required: mem::take(&mut document.extensions_required),
        },
        Err(_) => parse(text)?,
    };
    check_version(&header)?;
    if let Some(names) = unknown(&header.extensions_required) {
        bail!("it requires {names}, which is not supported; export it without that extension");
    }
    if let Some(names) = unknown(&header.extensions_used) {
        warnings.push(format!("drawn without {names}, which is not supported"));
    }
    document
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).context("its JSON cannot be read").map_err(super::damaged)
}

/// Where a GLB's JSON and binary chunks lie.
fn find_chunks(file: &Bytes) -> Result<(Range<usize>, Option<Range<usize>>)> {
    let length = file.len();
    let within = |range: Range<usize>| {
        ensure!(range.end <= length, "it is cut short at {length} bytes; copy or export it again");
        Ok(range)
    };
    let word = |at: usize| {
        let mut bytes = [0; 4];
        file.copy_to(within(at..at + 4)?.start, &mut bytes).map(|()| bytes)
    };
    let number = |at: usize| word(at).map(|bytes| u32::from_le_bytes(bytes) as usize);
    match number(4)? {
        1 => bail!(OLD_VERSION),
        2 => {}
        version => bail!("it is GLB version {version}; convert it to glTF 2.0"),
    }
    let (mut json, mut binary) = (None, None);
    let (mut at, end) = (12, number(8)?);
    while at + 8 <= end && binary.is_none() {
        let chunk = within(at + 8..at + 8 + number(at)?)?;
        let kind = word(at + 4)?;
        at = chunk.end;
        match &kind {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = Some(chunk),
            _ => {}
        }
    }
    Ok((json.context("it has no JSON chunk; export it again")?, binary))
}

/// Any 2.x file can be drawn as 2.0, unless its `minVersion` says otherwise.
fn check_version(Header { asset, scenes, .. }: &Header) -> Result<()> {
    let version = match &asset.version {
        Value::String(version) => version.clone(),
        Value::Number(version) => version.to_string(),
        _ if scenes.is_object() => bail!(OLD_VERSION),
        _ => bail!("it has no asset.version, so it is not glTF; export it again"),
    };
    match version.split('.').next() {
        Some("1") => bail!(OLD_VERSION),
        Some("2") => {}
        _ => bail!("it is glTF version {version}; convert it to glTF 2.0"),
    }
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
