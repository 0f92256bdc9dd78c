//! Assembles frames from their regions, and reads them back.

use std::time::Duration;

use anyhow::{Context, Result};
use image::RgbaImage;

use crate::{
    error::invalid,
    gpu::{Buffer, Commands, Gpu, Image, Memory, Purpose},
    span::{Activity, Span},
    view::{Rect, Size},
};

pub struct Compositor {
    gpu: Gpu,
    commands: Commands,
    timeout: Option<Duration>,
    /// The last frame, without any overlay.
    pub canvas: Option<Image>,
    readback: Option<Buffer>,
}

impl Compositor {
    pub fn new(gpu: &Gpu, timeout: Option<Duration>) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            commands: Commands::new(gpu, Purpose::Compose)?,
            timeout,
            canvas: None,
            readback: None,
        })
    }

    pub fn forget_frame(&mut self) {
        (self.canvas, self.readback) = (None, None);
    }

    /// Lets go of what only its finished submission still holds, such as an earlier canvas.
    pub fn release(&mut self) {
        self.commands.release();
    }

    /// Copies each region into the frame, and returns when the GPU did it.
    pub fn compose<'a>(
        &mut self,
        size: Size,
        regions: impl Iterator<Item = (&'a Buffer, Rect)>,
    ) -> Result<Span> {
        let kept = self.canvas.take().filter(|canvas| canvas.size() == size);
        let canvas = kept.map_or_else(|| Image::canvas(&self.gpu, size), Ok)?;
        self.commands.begin()?;
        regions.for_each(|(pixels, region)| self.commands.copy_to_image(pixels, &canvas, region));
        self.commands.finish(self.timeout)?;
        self.canvas = Some(canvas);
        self.commands.last_span(Activity::Compose)
    }

    pub fn frame(&self) -> Result<Image> {
        self.canvas.clone().with_context(|| invalid!("no frame has been drawn"))
    }

    /// Copies the frame, or a painted copy of it, to host memory.
    pub fn read(&mut self, source: &Image) -> Result<RgbaImage> {
        let (size, bytes) = (source.size(), 4 * source.size().area());
        let kept =
            self.readback.take().filter(|buffer| buffer.size() == bytes.next_multiple_of(16));
        let readback = self
            .readback
            .insert(kept.map_or_else(|| Buffer::new(&self.gpu, bytes, Memory::Readback), Ok)?);
        self.commands.begin()?;
        self.commands.copy_from_image(source, readback);
        self.commands.finish(self.timeout)?;
        RgbaImage::from_raw(size.width, size.height, readback.read(bytes as usize))
            .context("a short frame")
    }
}
