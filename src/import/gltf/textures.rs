//! Decoding the images that materials use.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet, HashMap},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::RgbaImage;
use rayon::prelude::*;

use super::{
    asset::Asset,
    json::{Id, material::Image},
    material, uri,
};
use crate::{
    import::{
        images::{self, Meaning, Picture},
        limits,
    },
    scene::Scene,
};

/// Decodes each image that the scene's materials name, once, and renumbers their textures from the
/// file's images to the scene's. A texture whose image cannot be had is dropped with a warning.
pub fn load_images(asset: &Asset, scene: &mut Scene) -> Result<()> {
    let all = &asset.document.images;
    // Exporters often list one file once for each material.
    let mut first_alike = HashMap::new();
    let mut meanings = BTreeMap::<usize, BTreeSet<Meaning>>::new();
    for (slot, texture) in scene.materials.iter_mut().flat_map(|material| &mut material.textures) {
        texture.image = *first_alike.entry(&all[texture.image]).or_insert(texture.image);
        meanings.entry(texture.image).or_default().insert(Meaning::of(*slot));
    }
    let used = Vec::from_iter(meanings);

    let encoded: Vec<_> = used.par_iter().map(|(index, _)| fetch(asset, &all[*index])).collect();
    limits::TEXTURE_PIXELS.check(encoded.iter().flatten().filter_map(|bytes| area(bytes)).sum())?;
    let decoded: Vec<_> = (encoded.into_par_iter().zip(&used).with_max_len(1))
        .map(|(bytes, (index, meanings))| {
            let picture = decode(&bytes?).with_context(|| describe(&all[*index]))?;
            anyhow::Ok(picture.into_versions(meanings.iter().copied().collect()))
        })
        .collect();

    let mut renumbered = HashMap::new();
    for (&(index, _), versions) in used.iter().zip(decoded) {
        let versions = versions.unwrap_or_else(|cause| {
            scene.warnings.push(format!("drawn without {}: {cause:#}", Id::<Image>::new(index)));
            Vec::new()
        });
        for (meanings, texels) in versions {
            let made = (scene.add_image(texels.image), texels.gain);
            renumbered.extend(meanings.into_iter().map(|meaning| ((index, meaning), made)));
        }
    }
    for material in &mut scene.materials {
        for (slot, mut texture) in std::mem::take(&mut material.textures) {
            if let Some(&(image, gain)) = renumbered.get(&(texture.image, Meaning::of(slot))) {
                texture.image = image;
                material.emissive *= gain;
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

fn fetch<'a>(asset: &'a Asset, image: &Image) -> Result<Cow<'a, [u8]>> {
    match (image.buffer_view, &image.uri) {
        (Some(view), _) => asset.view(view).map(Cow::Borrowed),
        (None, Some(uri)) => uri::read(asset.folder, uri).map(Cow::Owned),
        (None, None) => bail!("it has neither a URI nor a buffer view"),
    }
}

/// The pixels that decoding would give, from the header alone.
fn area(bytes: &[u8]) -> Option<u64> {
    let (width, height) = if bytes.starts_with(&ktx2::MAGIC) {
        ktx2_size(bytes).ok()?
    } else {
        images::dimensions(bytes).ok()?
    };
    limits::IMAGE_SIDE.check(width.max(height).into()).ok()?;
    Some(u64::from(width) * u64::from(height))
}

fn decode(bytes: &[u8]) -> Result<Picture> {
    if !bytes.starts_with(&ktx2::MAGIC) {
        return Picture::decode(bytes);
    }
    let (width, height) = ktx2_size(bytes)?;
    let pixels = Transcoder::new(bytes)
        .and_then(|image| image.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE))
        .map_err(|cause| anyhow!("it is not a usable ETC1S or UASTC image ({cause:?})"))?;
    RgbaImage::from_raw(width, height, pixels).map(Picture::from).context("it has too few pixels")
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
