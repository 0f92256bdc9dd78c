//! Saves pictures under names that are free.

use std::{
    fs::{self, File},
    io::{Cursor, ErrorKind, Write},
    path::Path,
};

use anyhow::{Context, Result};
use image::{ImageFormat, RgbaImage};

/// Writes `MODEL-N.png` in the current folder, and returns that name. No file is ever replaced.
pub(super) fn save(image: &RgbaImage, model: &str) -> Result<String> {
    let stem = Path::new(model).file_stem().unwrap_or_default().to_string_lossy().replace(':', "-");
    let mut png = Cursor::new(Vec::new());
    image.write_to(&mut png, ImageFormat::Png)?;
    let mut attempts = (1_u32..)
        .map(|number| format!("{stem}-{number}.png"))
        .map(|name| (File::create_new(&name), name));
    let is_taken = |error: &std::io::Error| error.kind() == ErrorKind::AlreadyExists;
    let (file, name) = attempts
        .find(|(file, _)| !file.as_ref().is_err_and(is_taken))
        .context("no free file name")?;
    file.and_then(|mut file| {
        file.write_all(png.get_ref()).inspect_err(|_| drop(fs::remove_file(&name)))
    })
    .with_context(|| {
        format!("cannot write {name} in the current folder; start in one that is writable")
    })?;
    Ok(name)
}
