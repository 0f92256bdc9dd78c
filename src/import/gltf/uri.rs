//! The bytes that a URI stands for: a local file, or data within the URI itself.

use std::{ops::Deref, path::Path};

use anyhow::{Context, Result};
use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use percent_encoding::percent_decode_str;

use crate::import::{
    files::{self, FileBytes},
    inputs,
};

pub enum Bytes<'a> {
    Borrowed(&'a [u8]),
    Decoded(Vec<u8>),
    File(FileBytes),
}

impl Deref for Bytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Decoded(bytes) => bytes,
            Self::File(bytes) => bytes,
        }
    }
}

pub fn read(folder: &Path, uri: &str) -> Result<Bytes<'static>> {
    if is_data(uri) {
        return decode_data(uri).map(Bytes::Decoded).map_err(super::damaged);
    }
    // Not every exporter escapes names, so `100%25.png` may be a file's real name.
    let path = files::locate(folder, &percent_decode_str(uri).decode_utf8_lossy())
        .or_else(|error| files::locate(folder, uri).map_err(|_| error))?;
    files::read(&path).map(Bytes::File).with_context(|| format!("`{uri}`"))
}

/// Keeps outputs off a file that is named but may never be read.
pub fn protect(folder: &Path, uri: &str) {
    if !is_data(uri) {
        inputs::remember(&folder.join(&*percent_decode_str(uri).decode_utf8_lossy()));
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
