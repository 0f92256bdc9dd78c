//! Decoding textures and environments.

use std::{io::Cursor, path::Path};

use anyhow::{Context, Result, ensure};
use image::{DynamicImage, ImageFormat, ImageReader, Limits, Rgb32FImage, RgbaImage};

use super::{files, limits::IMAGE_SIDE};

/// The brightest texel that a half-precision texture holds.
const MAX_RADIANCE: f32 = 65_504.0;

/// Finds and decodes the image that a model in `folder` calls `name`.
pub(super) fn load(folder: &Path, name: &str) -> Result<RgbaImage> {
    let path = files::locate(folder, name)?;
    files::read(&path).and_then(|bytes| decode(&bytes)).with_context(|| path.display().to_string())
}

/// Decodes a PNG, JPEG, WebP, BMP or TGA image, whatever its file was called.
pub(super) fn decode(bytes: &[u8]) -> Result<RgbaImage> {
    let image =
        decode_any(bytes).context("it is not a usable PNG, JPEG, WebP, BMP or TGA image")?;
    Ok(image.into_rgba8())
}

/// Decodes a Radiance or OpenEXR image into finite radiance that is never negative.
pub(super) fn decode_radiance(bytes: &[u8]) -> Result<Rgb32FImage> {
    ensure!(
        matches!(image::guess_format(bytes), Ok(ImageFormat::Hdr | ImageFormat::OpenExr)),
        "it is not a Radiance or OpenEXR image; save the environment as .hdr or .exr"
    );
    let mut image = decode_any(bytes).context("the image cannot be decoded")?.into_rgb32f();
    for value in image.iter_mut() {
        *value = if value.is_nan() { 0.0 } else { value.clamp(0.0, MAX_RADIANCE) };
    }
    Ok(image)
}

fn decode_any(bytes: &[u8]) -> Result<DynamicImage> {
    // TGA is the one format with no signature.
    let format = image::guess_format(bytes).unwrap_or(ImageFormat::Tga);
    let reader = || ImageReader::with_format(Cursor::new(bytes), format);
    let (width, height) = reader().into_dimensions()?;
    IMAGE_SIDE.check(width.max(height).into())?;
    ensure!(width > 0 && height > 0, "it has no pixels");
    // The default allowance is too small for the largest images, at four floats a pixel.
    let mut limits = Limits::default();
    limits.max_alloc = limits.max_alloc.map(|base| base + u64::from(width * height) * 16);
    let mut reader = reader();
    reader.limits(limits);
    Ok(reader.decode()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
        let mut bytes = Cursor::new(Vec::new());
        image.into().write_to(&mut bytes, format).unwrap();
        bytes.into_inner()
    }

    #[test]
    fn tells_formats_apart_by_content() {
        let image = RgbaImage::from_fn(3, 2, |x, y| [x as u8, y as u8, 7, 255].into());
        for format in [ImageFormat::Png, ImageFormat::Tga, ImageFormat::Bmp, ImageFormat::WebP] {
            assert_eq!(decode(&encoded(image.clone(), format)).unwrap(), image, "{format:?}");
        }
        assert!(decode(b"not an image at all, but some text").is_err());
    }

    #[test]
    fn refuses_an_image_past_the_limit() {
        let error = decode(&encoded(RgbaImage::new(16_385, 1), ImageFormat::Png)).unwrap_err();
        assert!(format!("{error:#}").contains("the limit is 16384"));
    }

    #[test]
    fn radiance_is_made_finite_and_positive() {
        let texels = vec![f32::NAN, -1.0, f32::INFINITY, 0.5, 2.0, 0.0];
        let bytes = encoded(Rgb32FImage::from_raw(2, 1, texels).unwrap(), ImageFormat::OpenExr);
        let safe = [0.0, 0.0, MAX_RADIANCE, 0.5, 2.0, 0.0];
        assert_eq!(decode_radiance(&bytes).unwrap().into_raw(), safe);
    }
}
