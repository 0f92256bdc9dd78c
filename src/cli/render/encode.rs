//! Encodes a file as its rows arrive, so that a poster is never whole in memory.

use std::{
    cell::RefCell,
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use crate::{render::PixelFormat, view::Size};
use anyhow::Result;
use exr::{
    block::{self, UncompressedBlock, writer::ChunksWriter},
    compression::Compression,
    meta::{
        BlockDescription,
        attribute::{ChannelDescription, LineOrder, SampleType},
        header::Header,
    },
};
use image::{GenericImageView, ImageFormat, Rgb, RgbaImage, codecs::jpeg::JpegEncoder};

use super::{rows::Rows, video};
use crate::cli::output;

const JPEG_QUALITY: u8 = 92;
/// JPEG is encoded in blocks of this many rows.
const JPEG_BLOCK_ROWS: u32 = 8;
const PNG_CHUNK_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileFormat {
    Png,
    Jpeg,
    Exr,
    Video,
}

impl FileFormat {
    pub fn of(file: &Path) -> Option<Self> {
        match &*file.extension()?.to_str()?.to_lowercase() {
            "png" => Some(Self::Png),
            "jpg" | "jpeg" => Some(Self::Jpeg),
            "exr" => Some(Self::Exr),
            "mp4" => Some(Self::Video),
            _ => None,
        }
    }

    pub fn has_alpha(self) -> bool {
        matches!(self, Self::Png | Self::Exr)
    }

    pub fn pixels(self) -> PixelFormat {
        if self == Self::Exr { PixelFormat::Linear } else { PixelFormat::Srgb }
    }
}

/// What all the files of a run have in common.
#[derive(Clone, Copy)]
pub struct Encoding {
    pub format: FileFormat,
    pub size: Size,
    pub fps: f64,
    /// A file holds the rows of one frame or, for a video, of all frames.
    pub rows_per_file: u64,
}

impl Encoding {
    /// Writes all of a file or none of it.
    pub fn write(&self, path: &Path, mut bands: impl Iterator<Item = Vec<u8>>) -> Result<()> {
        let row_bytes = self.format.pixels().bytes(self.size.width.into()) as usize;
        let rows = Rows::new(&mut bands, row_bytes);
        output::write_whole(path, |file, temporary| {
            let mut out = BufWriter::new(file);
            match self.format {
                FileFormat::Png => png(&mut out, self.size, rows)?,
                FileFormat::Jpeg => jpeg(&mut out, self.size, rows)?,
                FileFormat::Exr => exr(&mut out, self.size, rows)?,
                FileFormat::Video => {
                    video::encode(temporary, self.size, self.fps, self.rows_per_file, rows)?
                }
            }
            Ok(out.flush()?)
        })
    }
}

pub fn write_image(file: &Path, image: &RgbaImage, format: ImageFormat) -> Result<()> {
    output::write_whole(file, |file, _| {
        let mut out = BufWriter::new(file);
        image.write_to(&mut out, format)?;
        Ok(out.flush()?)
    })
}

fn png(out: impl Write, size: Size, mut rows: Rows) -> Result<()> {
    let mut encoder = png::Encoder::new(out, size.width, size.height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    let mut stream = writer.stream_writer_with_size(PNG_CHUNK_BYTES)?;
    for _ in 0..size.height {
        stream.write_all(rows.take()?)?;
    }
    stream.finish()?;
    Ok(writer.finish()?)
}

/// An image that can be read only downwards, a row of blocks at a time, as JPEG reads one.
struct Scrolling<'a> {
    size: Size,
    window: RefCell<RowWindow<'a>>,
}

struct RowWindow<'a> {
    rows: Rows<'a>,
    pixels: Vec<[u8; 4]>,
    /// The first row that it has not yet reached.
    bottom: u32,
    outcome: Result<()>,
}

impl GenericImageView for Scrolling<'_> {
    type Pixel = Rgb<u8>;

    fn dimensions(&self) -> (u32, u32) {
        (self.size.width, self.size.height)
    }

    fn get_pixel(&self, x: u32, y: u32) -> Rgb<u8> {
        let RowWindow { rows, pixels, bottom, outcome } = &mut *self.window.borrow_mut();
        let start = |y: u32| (y % JPEG_BLOCK_ROWS * self.size.width) as usize;
        while *bottom <= y {
            let place = &mut pixels[start(*bottom)..][..self.size.width as usize];
            match rows.take() {
                Ok(row) => place.as_flattened_mut().copy_from_slice(row),
                Err(error) => *outcome = Err(error),
            }
            *bottom += 1;
        }
        let [red, green, blue, _] = pixels[start(y) + x as usize];
        Rgb([red, green, blue])
    }
}

fn jpeg(out: impl Write, size: Size, rows: Rows) -> Result<()> {
    let pixels = vec![[0; 4]; (JPEG_BLOCK_ROWS * size.width) as usize];
    let window = RefCell::new(RowWindow { rows, pixels, bottom: 0, outcome: Ok(()) });
    let image = Scrolling { size, window };
    JpegEncoder::new_with_quality(out, JPEG_QUALITY).encode_image(&image)?;
    image.window.into_inner().outcome
}

fn exr(out: &mut BufWriter<&File>, size: Size, mut rows: Rows) -> Result<()> {
    // The file lists channels by name, which is the reverse of their order in a pixel.
    let channels =
        ["A", "B", "G", "R"].map(|name| ChannelDescription::named(name, SampleType::F16));
    let sides = (size.width as usize, size.height as usize);
    let mut header = Header::new("color".into(), sides, channels.into_iter().collect())
        .with_encoding(Compression::ZIP16, BlockDescription::ScanLines, LineOrder::Increasing);
    header.own_attributes.layer_name = None;
    let mut outcome = Ok(());
    let written = block::write(out, [header].into_iter().collect(), true, |meta, chunks| {
        let mut compressor = chunks.sequential_blocks_compressor(&meta);
        outcome = meta.enumerate_ordered_header_block_indices().try_for_each(|(number, index)| {
            let mut data = Vec::new();
            for _ in 0..index.pixel_size.height() {
                let (halves, _) = rows.take()?.as_chunks::<2>();
                for channel in (0..4).rev() {
                    data.extend(halves[channel..].iter().step_by(4).flatten());
                }
            }
            anyhow::Ok(compressor.compress_block(number, UncompressedBlock { index, data })?)
        });
        Ok(())
    });
    outcome.and(written.map_err(Into::into))
}
