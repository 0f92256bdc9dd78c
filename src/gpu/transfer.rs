//! Commands that move bytes.

use std::{ops::Range, sync::atomic::Ordering};

use anyhow::Result;
use ash::vk;

use super::{Buffer, Commands, Image, Memory, image::ALL_LEVELS};
use crate::view::{Rect, Size};

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

impl Commands {
    /// Repeats `word` over a range of whole words.
    pub fn fill(&mut self, buffer: &Buffer, bytes: Range<u64>, word: u32) {
        assert!(!bytes.is_empty() && (bytes.start | bytes.end).is_multiple_of(4));
        let (access, raw) = (self.access(buffer, bytes.clone(), true), buffer.0.raw);
        self.order(vec![access]);
        // SAFETY: the range lies in a held buffer.
        unsafe {
            self.device().cmd_fill_buffer(self.raw, raw, bytes.start, bytes.end - bytes.start, word)
        };
    }

    pub fn copy(&mut self, source: &Buffer, bytes: Range<u64>, target: &Buffer, offset: u64) {
        assert!(!bytes.is_empty());
        let size = bytes.end - bytes.start;
        let region = vk::BufferCopy { src_offset: bytes.start, dst_offset: offset, size };
        let accesses = vec![
            self.access(source, bytes, false),
            self.access(target, offset..offset.saturating_add(size), true),
        ];
        self.order(accesses);
        // SAFETY: both ranges lie in held buffers.
        unsafe { self.device().cmd_copy_buffer(self.raw, source.0.raw, target.0.raw, &[region]) };
    }

    pub fn upload(&mut self, bytes: &[u8], target: &Buffer, offset: u64) -> Result<()> {
        let (staging, start) = self.stage_bytes(bytes)?;
        self.copy(&staging, start..start + bytes.len() as u64, target, offset);
        Ok(())
    }

    /// Fills a rectangle of one mip level from tightly packed rows.
    pub fn upload_image(
        &mut self,
        pixels: &[u8],
        target: &Image,
        level: u32,
        rect: Rect,
    ) -> Result<()> {
        assert!(rect.area() <= pixels.len() as u64 / 4, "too few pixels for {rect:?}");
        let (staging, start) = self.stage_bytes(pixels)?;
        self.copy_to_level(&staging, image_copy(&staging, start, target, level, rect), target);
        Ok(())
    }

    /// Fills a rectangle of an image from the tightly packed rows that a buffer starts with.
    pub fn copy_to_image(&mut self, source: &Buffer, target: &Image, rect: Rect) {
        self.copy_to_level(source, image_copy(source, 0, target, 0, rect), target);
    }

    pub fn copy_from_image(&mut self, source: &Image, target: &Buffer) {
        let region = image_copy(target, 0, source, 0, source.size().rect());
        let (source, target) = (self.use_image(source), self.use_buffer(target));
        self.barrier();
        // SAFETY: the region lies in both, and they are held.
        unsafe {
            self.device().cmd_copy_image_to_buffer(self.raw, source, GENERAL, target, &[region])
        };
    }

    /// Stretches one canvas over another, converting its format.
    pub fn blit(&mut self, source: &Image, target: &Image) {
        let whole = |size: Size| {
            [
                vk::Offset3D::default(),
                vk::Offset3D { x: size.width as i32, y: size.height as i32, z: 1 },
            ]
        };
        let region = vk::ImageBlit::default()
            .src_subresource(layer(0))
            .src_offsets(whole(source.size()))
            .dst_subresource(layer(0))
            .dst_offsets(whole(target.size()));
        let (source, target) = (self.use_image(source), self.use_image(target));
        self.barrier();
        // SAFETY: the region is the whole of both held images.
        unsafe {
            self.device().cmd_blit_image(
                self.raw,
                source,
                GENERAL,
                target,
                GENERAL,
                &[region],
                vk::Filter::NEAREST,
            );
        }
    }

    /// Holds an image, and gives it the general layout on its first use.
    pub(super) fn use_image(&mut self, image: &Image) -> vk::Image {
        self.hold(image.0.clone());
        if !image.0.is_general.swap(true, Ordering::Relaxed) {
            self.change_layout(image, vk::ImageLayout::UNDEFINED, GENERAL);
        }
        image.0.raw
    }

    pub(super) fn change_layout(&self, image: &Image, from: vk::ImageLayout, to: vk::ImageLayout) {
        let barriers = [vk::ImageMemoryBarrier2::default()
            .src_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
            .src_access_mask(vk::AccessFlags2::MEMORY_WRITE)
            .dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
            .dst_access_mask(vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE)
            .old_layout(from)
            .new_layout(to)
            .image(image.0.raw)
            .subresource_range(ALL_LEVELS)];
        let dependency = vk::DependencyInfo::default().image_memory_barriers(&barriers);
        // SAFETY: the buffer is recording, and callers hold the image and know its layout.
        unsafe { self.device().cmd_pipeline_barrier2(self.raw, &dependency) };
    }

    fn copy_to_level(&mut self, source: &Buffer, region: vk::BufferImageCopy, target: &Image) {
        let (source, target) = (self.use_buffer(source), self.use_image(target));
        self.barrier();
        // SAFETY: the region lies in both, and they are held.
        unsafe {
            self.device().cmd_copy_buffer_to_image(self.raw, source, target, GENERAL, &[region])
        };
    }

    /// Puts bytes where the GPU can copy them from, and says where that is.
    fn stage_bytes(&mut self, bytes: &[u8]) -> Result<(Buffer, u64)> {
        let length = (bytes.len() as u64).next_multiple_of(16);
        let (buffer, start) = match self.staging.take() {
            Some((buffer, taken)) if taken + length <= buffer.size() => (buffer, taken),
            outgrown => {
                let size = length.max(outgrown.map_or(4096, |(buffer, _)| 2 * buffer.size()));
                (Buffer::new(&self.gpu, size, Memory::Upload)?, 0)
            }
        };
        buffer.write(start, bytes);
        self.uploaded_bytes += bytes.len() as u64;
        self.staging = Some((buffer.clone(), start + length));
        Ok((buffer, start))
    }
}

fn layer(level: u32) -> vk::ImageSubresourceLayers {
    vk::ImageSubresourceLayers::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .mip_level(level)
        .layer_count(1)
}

fn image_copy(
    buffer: &Buffer,
    offset: u64,
    image: &Image,
    level: u32,
    rect: Rect,
) -> vk::BufferImageCopy {
    assert!(level < image.0.levels, "the image has no level {level}");
    let fits = |start: u32, length: u32, side: u32| {
        length > 0 && start.checked_add(length).is_some_and(|end| end <= (side >> level).max(1))
    };
    let Size { width, height } = image.size();
    assert!(
        fits(rect.x, rect.width, width) && fits(rect.y, rect.height, height),
        "{rect:?} is outside the image"
    );
    buffer.assert_holds(offset, 4 * rect.area());
    vk::BufferImageCopy::default()
        .buffer_offset(offset)
        .image_subresource(layer(level))
        .image_offset(vk::Offset3D { x: rect.x as i32, y: rect.y as i32, z: 0 })
        .image_extent(vk::Extent3D { width: rect.width, height: rect.height, depth: 1 })
}
