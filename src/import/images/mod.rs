//! Decoding textures and environments.

mod openexr;
#[cfg(test)]
mod tests;
mod texels;
mod tiff;

use std::{io::Cursor, path::Path};

use anyhow::{Context, Result, ensure};
use image::{
    DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits, Rgb32FImage, RgbaImage,
    codecs::hdr::HdrDecoder,
};

pub(super) use self::texels::{Meaning, Picture};
use super::{files, limits::IMAGE_SIDE, paths};

/// Finds and decodes the image that a model in `folder` calls `name`.
pub(super) fn load(folder: &Path, name: &str) -> Result<Picture> {
    let path = paths::locate(folder, name)?;
    let picture = files::read(&path).and_then(|bytes| Picture::decode(&bytes));
    picture.with_context(|| path.display().to_string())
}

/// Decodes an image into sRGB colours.
pub(super) fn decode(bytes: &[u8]) -> Result<RgbaImage> {
    Ok(Picture::decode(bytes)?.into_texels(Meaning::Color).image)
}

/// Decodes an image into linear radiance, with whatever broken pixels it has.
pub(super) fn decode_radiance(bytes: &[u8]) -> Result<Rgb32FImage> {
    let picture = Picture::decode(bytes)?;
    let (width, height) = dimensions(bytes)?;
    // A texture that is opened along with its model must not become the sky.
    ensure!(
        picture.is_float() || width.abs_diff(2 * height) <= 1,
        "at {width}x{height} it is no panorama; an environment is twice as wide as it is high"
    );
    Ok(picture.into_linear())
}

/// The width and height, from the header alone.
pub(super) fn dimensions(bytes: &[u8]) -> Result<(u32, u32)> {
    match format_of(bytes) {
        ImageFormat::OpenExr => openexr::dimensions(bytes),
        ImageFormat::Tiff => tiff::dimensions(bytes),
        ImageFormat::Hdr => Ok(HdrDecoder::new_nonstrict(bytes)?.dimensions()),
        format => Ok(ImageReader::with_format(Cursor::new(bytes), format).into_dimensions()?),
    }
}

fn format_of(bytes: &[u8]) -> ImageFormat {
    match bytes {
        // Radiance files name the program that wrote them here, and BigTIFF has its own number.
        [b'#', b'?', ..] => ImageFormat::Hdr,
        [b'I', b'I', 43, 0, ..] | [b'M', b'M', 0, 43, ..] => ImageFormat::Tiff,
        // TGA is the one format with no signature.
        _ => image::guess_format(bytes).unwrap_or(ImageFormat::Tga),
    }
}

fn decode_any(bytes: &[u8]) -> Result<DynamicImage> {
    let (width, height) = dimensions(bytes)?;
    IMAGE_SIDE.check(width.max(height).into())?;
    ensure!(width > 0 && height > 0, "it has no pixels");
    // The default allowance is too small for the largest images, at four floats a pixel.
    let mut limits = Limits::default();
    limits.max_alloc = limits.max_alloc.map(|base| base + u64::from(width * height) * 16);
    match format_of(bytes) {
        ImageFormat::OpenExr => openexr::decode(bytes),
        ImageFormat::Tiff => tiff::decode(bytes, limits.max_alloc.unwrap_or(u64::MAX) as usize),
        ImageFormat::Hdr => Ok(DynamicImage::from_decoder(HdrDecoder::new_nonstrict(bytes)?)?),
        format => {
            let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
            reader.limits(limits);
            Ok(reader.decode()?)
        }
    }
}
