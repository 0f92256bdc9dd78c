//! The bytes that a URI stands for: a local file, or data within the URI itself.

use std::path::Path;

use anyhow::{Context, Result};
use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use percent_encoding::percent_decode_str;

use super::bytes::Bytes;
use crate::import::{inputs, paths};

pub fn open(folder: &Path, uri: &str) -> Result<Bytes> {
    if is_data(uri) {
        return decode_data(uri).map(Bytes::InMemory).map_err(super::damaged);
    }
    // Not every exporter escapes names, so `100%25.png` may be a file's real name.
    let path = paths::locate(folder, &percent_decode_str(uri).decode_utf8_lossy())
        .or_else(|error| paths::locate(folder, uri).map_err(|_| error))?;
    Bytes::open(&path).with_context(|| format!("`{uri}`"))
}

pub fn read(folder: &Path, uri: &str) -> Result<Vec<u8>> {
    match open(folder, uri)? {
        Bytes::InMemory(bytes) => Ok(bytes),
        file => Ok(file.get(0..file.len()).with_context(|| format!("`{uri}`"))?.into_owned()),
    }
}

/// Notes the file that a URI names, whether or not it will be read.
pub fn remember(folder: &Path, uri: &str) {
    if !uri.is_empty() && !is_data(uri) {
        let unescaped = percent_decode_str(uri).decode_utf8_lossy();
        inputs::remember_named(folder, &unescaped);
        if unescaped != uri {
            inputs::remember_named(folder, uri);
        }
    }
}

pub fn is_data(uri: &str) -> bool {
    uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"))
}

fn decode_data(uri: &str) -> Result<Vec<u8>> {
    let (header, payload) = uri.split_once(',').context("its data URI has no data")?;
    let mut bytes: Vec<u8> = percent_decode_str(payload).collect();
    if !header.ends_with(";base64") {
        return Ok(bytes);
    }
    // Line breaks and padding carry nothing, and writers disagree on both.
    bytes.retain(|&byte| byte != b'=' && !byte.is_ascii_whitespace());
    STANDARD_NO_PAD.decode(bytes).context("its data URI is not valid base64")
}
