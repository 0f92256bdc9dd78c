//! OpenEXR images, whatever their channels and layers are called.

use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use exr::{
    block::{self, lines::LineRef, reader::ChunksReader},
    math::Vec2,
    meta::{attribute::SampleType, header::Header},
};
use half::f16;
use image::{DynamicImage, ImageBuffer};

use crate::import::limits::IMAGE_SIDE;

pub const HAS_CHROMA: &str = "it stores luminance and chroma; save it with R, G and B channels";

/// The channels that hold the picture.
struct Layer {
    /// A place among the file's headers.
    part: usize,
    /// Places among that header's channels. Grey has one channel three times over.
    color: [usize; 3],
    alpha: Option<usize>,
}

pub fn dimensions(bytes: &[u8]) -> Result<(u32, u32)> {
    let reader = block::read(Cursor::new(bytes), false)?;
    let header = reader.headers().first().context("it has no layers")?;
    let Vec2(width, height) = header.shared_attributes.display_window.size;
    Ok((width.try_into()?, height.try_into()?))
}

pub fn decode(bytes: &[u8]) -> Result<DynamicImage> {
    let (width, height) = dimensions(bytes)?;
    let reader = block::read(Cursor::new(bytes), false)?;
    let Layer { part, color, alpha } = choose_layer(reader.headers())?;
    let header = reader.headers()[part].clone();
    IMAGE_SIDE.check(header.layer_size.width().max(header.layer_size.height()) as u64)?;
    // The stored pixels may cover more or less than the picture does.
    let shift = |stored: i32, shown: i32| i64::from(stored) - i64::from(shown);
    let (stored, shown) =
        (header.own_attributes.layer_position, header.shared_attributes.display_window.position);
    let (left, top) = (shift(stored.x(), shown.x()), shift(stored.y(), shown.y()));

    let sources = Vec::from_iter(color.into_iter().chain(alpha));
    let row_length = width as usize * sources.len();
    let mut values = vec![0.0; row_length * height as usize];
    let blocks = reader
        .filter_chunks(false, |_, _, block| block.layer == part && block.level == Vec2(0, 0))?;
    blocks.decompress_sequential(false, |_, block| {
        for line in block.lines(&header.channels) {
            let (channel, Vec2(x, y)) = (line.location.channel, line.location.position);
            let (x, y) = (left + x as i64, top + y as i64);
            if !sources.contains(&channel) || !(0..height.into()).contains(&y) {
                continue;
            }
            let samples = samples_in(line, header.channels.list[channel].sample_type);
            let row = &mut values[y as usize * row_length..][..row_length];
            for target in (0..sources.len()).filter(|&target| sources[target] == channel) {
                let pixels = row.chunks_exact_mut(sources.len()).skip(x.max(0) as usize);
                let samples = samples.iter().skip((-x).max(0) as usize);
                pixels.zip(samples).for_each(|(pixel, &sample)| pixel[target] = sample);
            }
        }
        Ok(())
    })?;
    let image = match alpha {
        Some(_) => ImageBuffer::from_raw(width, height, values).map(DynamicImage::ImageRgba32F),
        None => ImageBuffer::from_raw(width, height, values).map(DynamicImage::ImageRgb32F),
    };
    image.context("it has too few pixels")
}

fn samples_in(line: LineRef, kind: SampleType) -> Vec<f32> {
    let (halves, words) = (line.value.as_chunks().0.iter(), line.value.as_chunks().0.iter());
    match kind {
        SampleType::F16 => halves.map(|&raw| f16::from_ne_bytes(raw).to_f32()).collect(),
        SampleType::F32 => words.map(|&raw| f32::from_ne_bytes(raw)).collect(),
        SampleType::U32 => words.map(|&raw| u32::from_ne_bytes(raw) as f32).collect(),
    }
}

/// Prefers the finished picture to a renderer's other passes, and colour to grey.
fn choose_layer(headers: &[Header]) -> Result<Layer> {
    const FINISHED: [&str; 6] = ["", "combined", "beauty", "rgba", "rgb", "image"];
    let mut candidates = Vec::new();
    for (part, header) in headers.iter().enumerate().filter(|(_, header)| !header.deep) {
        let part_name = header.own_attributes.layer_name.as_ref().map(ToString::to_string);
        let names =
            header.channels.list.iter().map(|channel| channel.name.to_string().to_lowercase());
        let names = Vec::from_iter(names);
        let names =
            Vec::from_iter(names.iter().map(|name| name.rsplit_once('.').unwrap_or(("", name))));
        // Channels are sorted by name, so those of a layer mostly lie together.
        let (plain, layered): (Vec<_>, Vec<_>) =
            (0..names.len()).partition(|&at| names[at].0.is_empty());
        for channels in
            [&plain[..]].into_iter().chain(layered.chunk_by(|&a, &b| names[a].0 == names[b].0))
        {
            let find = |wanted: &[&str]| {
                channels.iter().copied().find(|&at| wanted.contains(&names[at].1))
            };
            let triple = |[a, b, c]: [&[&str]; 3]| Some([find(a)?, find(b)?, find(c)?]);
            let choices = [
                triple([&["r", "red"], &["g", "green"], &["b", "blue"]]),
                triple([&["x"], &["y"], &["z"]]),
                find(&["y"]).map(|grey| [grey; 3]),
                find(&["r", "v"])
                    .or(channels.first().copied().filter(|_| names.len() == 1))
                    .map(|grey| [grey; 3]),
            ];
            let Some((kind, color)) = (0..).zip(choices).find_map(|(kind, it)| Some((kind, it?)))
            else {
                continue;
            };
            let layer = match names[color[0]].0 {
                "" => part_name.as_deref().unwrap_or_default().to_lowercase(),
                layer => layer.to_owned(),
            };
            let is_pass = !FINISHED.contains(&layer.rsplit('.').next().unwrap_or_default());
            let alpha = find(&["a", "alpha"]).filter(|&alpha| alpha != color[0]);
            let has_chroma = find(&["ry", "by"]).is_some() && kind > 0;
            candidates.push(((is_pass, kind), has_chroma, Layer { part, color, alpha }));
        }
    }
    let best = candidates.into_iter().min_by_key(|(rank, ..)| *rank);
    let (_, has_chroma, layer) = best.context("it has no colour or luminance channels")?;
    ensure!(!has_chroma, HAS_CHROMA);
    Ok(layer)
}
