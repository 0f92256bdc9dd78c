//! Decoding the images that materials use.

use std::{collections::HashMap, io::Cursor};

use anyhow::{Context, Result, anyhow, bail, ensure};
use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::{ImageReader, RgbaImage};
use rayon::prelude::*;

use super::{
    asset::Asset,
    json::Id,
    json_material::Image,
    material,
    uri::{self, Bytes},
};
use crate::{
    import::{images, limits},
    scene::Scene,
};

/// Decodes each image that the scene's materials name, once, and renumbers their textures from the
/// file's images to the scene's. A texture whose image cannot be had is dropped with a warning.
pub fn load_images(asset: &Asset, scene: &mut Scene) -> Result<()> {
    let all = &asset.document.images;
    all.iter().flat_map(|image| &image.uri).for_each(|name| uri::protect(asset.folder, name));
    // Exporters often list one file once for each material.
    let mut first_alike = HashMap::new();
    for (_, texture) in scene.materials.iter_mut().flat_map(|material| &mut material.textures) {
        texture.image = *first_alike.entry(&all[texture.image]).or_insert(texture.image);
    }
    let mut used: Vec<usize> = first_alike.into_values().collect();
    used.sort_unstable();

    let encoded: Vec<_> = used.par_iter().map(|&index| fetch(asset, &all[index])).collect();
    limits::TEXTURE_PIXELS.check(encoded.iter().flatten().filter_map(|bytes| area(bytes)).sum())?;
    let decoded: Vec<_> = (encoded.into_par_iter().zip(&used).with_max_len(1))
        .map(|(bytes, &index)| decode(&bytes?).with_context(|| describe(&all[index])))
        .collect();

    let mut renumbered = vec![None; all.len()];
    for (index, image) in used.into_iter().zip(decoded) {
        let id = Id::<Image>::new(index);
        match image {
            Ok(image) => renumbered[index] = Some(scene.add_image(image)),
            Err(cause) => scene.warnings.push(format!("drawn without {id}: {cause:#}")),
        }
    }
    for material in &mut scene.materials {
        for (slot, mut texture) in std::mem::take(&mut material.textures) {
            if let Some(image) = renumbered[texture.image] {
                texture.image = image;
                material.textures.push((slot, texture));
            } else {
                material::do_without(material, slot);
            }
        }
    }
    Ok(())
}

fn describe(image: &Image) -> String {
    let file = image.uri.as_ref().filter(|uri| !uri::is_data(uri));
    file.map_or("its embedded data".into(), |uri| format!("`{uri}`"))
}

fn fetch<'a>(asset: &'a Asset, image: &Image) -> Result<Bytes<'a>> {
    match (image.buffer_view, &image.uri) {
        (Some(view), _) => asset.view(view).map(Bytes::Borrowed),
        (None, Some(uri)) => uri::read(asset.folder, uri),
        (None, None) => bail!("it has neither a URI nor a buffer view"),
    }
}

/// The pixels that decoding would give, from the header alone.
fn area(bytes: &[u8]) -> Option<u64> {
    let (width, height) = if bytes.starts_with(&ktx2::MAGIC) {
        ktx2_size(bytes).ok()?
    } else {
        ImageReader::new(Cursor::new(bytes)).with_guessed_format().ok()?.into_dimensions().ok()?
    };
    limits::IMAGE_SIDE.check(width.max(height).into()).ok()?;
    Some(u64::from(width) * u64::from(height))
}

fn decode(bytes: &[u8]) -> Result<RgbaImage> {
    if !bytes.starts_with(&ktx2::MAGIC) {
        return images::decode(bytes);
    }
    let (width, height) = ktx2_size(bytes)?;
    let pixels = Transcoder::new(bytes)
        .and_then(|image| image.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE))
        .map_err(|cause| anyhow!("it is not a usable ETC1S or UASTC image ({cause:?})"))?;
    RgbaImage::from_raw(width, height, pixels).context("it has too few pixels")
}

/// Width and height, once every size that the transcoder would allocate on trust is checked.
fn ktx2_size(bytes: &[u8]) -> Result<(u32, u32)> {
    let reader = ktx2::Reader::new(bytes).context("it is not a usable KTX2 image")?;
    let ktx2::Header { pixel_width: width, pixel_height: height, .. } = reader.header();
    limits::IMAGE_SIDE.check(width.max(height).into())?;
    let is_single = reader.header().layer_count <= 1 && reader.header().face_count == 1;
    ensure!(is_single && width > 0 && height > 0, "it is not a single 2D image");
    // UASTC takes a byte a pixel, in blocks of 4x4; ETC1S takes less.
    let most = u64::from(width.next_multiple_of(4) * height.next_multiple_of(4));
    let fits = reader.levels().all(|level| level.uncompressed_byte_length <= most);
    ensure!(fits, "it is not a usable ETC1S or UASTC image (it holds too much for its size)");
    Ok((width, height))
}
