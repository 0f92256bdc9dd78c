//! Commands that run shaders.

use std::ops::Range;

use anyhow::Result;
use ash::vk;

use super::{
    Buffer, Call, Commands, Image, call::PUSH_CONSTANT_BYTES, hazards::Access,
    pipeline::PipelineKind,
};
use crate::view::{Rect, Size};

/// How many groups a dispatch runs.
#[derive(Clone, Copy)]
pub enum Groups<'a> {
    Grid([u32; 3]),
    /// Three words in a buffer, at this offset.
    Indirect(&'a Buffer, u64),
}

/// Triangles for the hardware rasteriser. The vertex shader fetches its own vertices.
pub enum Draw<'a> {
    /// Blended into an image.
    Blended { target: &'a Image, vertices: Range<u32> },
    /// Counted by four words in a buffer, at this offset. Fragments write to buffers alone.
    Indirect { frame: Size, cull_back: bool, arguments: (&'a Buffer, u64) },
}

impl Commands {
    pub fn dispatch(&mut self, call: &Call, groups: Groups) -> Result<()> {
        let arguments = if let Groups::Indirect(buffer, offset) = groups {
            Some((buffer, offset))
        } else {
            None
        };
        self.bind(call, PipelineKind::Compute, arguments)?;
        // SAFETY: the pipeline and its sets are bound, and an argument buffer is held.
        unsafe {
            match groups {
                Groups::Grid([x, y, z]) => self.device().cmd_dispatch(self.raw, x, y, z),
                Groups::Indirect(buffer, offset) => {
                    self.device().cmd_dispatch_indirect(self.raw, buffer.0.raw, offset)
                }
            }
        }
        Ok(())
    }

    /// The viewport is always the whole frame, so the scissor cannot move a pixel.
    pub fn draw(&mut self, call: &Call, scissor: Rect, draw: Draw) -> Result<()> {
        let (frame, target, cull_back, arguments) = match draw {
            Draw::Blended { target, .. } => {
                self.use_image(target);
                (target.size(), Some(&target.0), false, None)
            }
            Draw::Indirect { frame, cull_back, arguments } => {
                (frame, None, cull_back, Some(arguments))
            }
        };
        self.bind(
            call,
            PipelineKind::Graphics { target: target.map(|image| image.format), cull_back },
            arguments,
        )?;
        let attachment = target.map(|image| {
            let info = vk::RenderingAttachmentInfo::default().image_view(image.view);
            info.image_layout(vk::ImageLayout::GENERAL).load_op(vk::AttachmentLoadOp::LOAD)
        });
        let scissor = scissor.intersect(frame.rect());
        let area = vk::Rect2D {
            offset: vk::Offset2D { x: scissor.x as i32, y: scissor.y as i32 },
            extent: vk::Extent2D { width: scissor.width, height: scissor.height },
        };
        let rendering = vk::RenderingInfo::default()
            .render_area(area)
            .layer_count(1)
            .color_attachments(attachment.as_slice());
        let viewport = vk::Viewport::default()
            .width(frame.width as f32)
            .height(frame.height as f32)
            .max_depth(1.0);
        // SAFETY: the pipeline suits the attachment, the area lies within it, and all is held.
        unsafe {
            self.device().cmd_begin_rendering(self.raw, &rendering);
            self.device().cmd_set_viewport(self.raw, 0, &[viewport]);
            self.device().cmd_set_scissor(self.raw, 0, &[area]);
            match draw {
                Draw::Blended { vertices, .. } => {
                    self.device().cmd_draw(self.raw, vertices.len() as u32, 1, vertices.start, 0);
                }
                Draw::Indirect { arguments: (buffer, offset), .. } => {
                    self.device().cmd_draw_indirect(self.raw, buffer.0.raw, offset, 1, 0);
                }
            }
            self.device().cmd_end_rendering(self.raw);
        }
        Ok(())
    }

    /// Also orders the command after those that it depends on.
    fn bind(
        &mut self,
        call: &Call,
        kind: PipelineKind,
        arguments: Option<(&Buffer, u64)>,
    ) -> Result<()> {
        let compiled = self.gpu.pipeline(call, kind)?;
        let mut accesses = Vec::new();
        for resource in &call.resources {
            let ((buffers, bytes), is_write) = (resource.buffers(), resource.is_written());
            accesses.extend(buffers.iter().map(|it| Access {
                buffer: self.use_buffer(it),
                bytes: bytes.clone(),
                is_write,
            }));
        }
        accesses.extend(arguments.map(|(buffer, offset)| {
            self.access(buffer, offset..offset + size_of::<vk::DrawIndirectCommand>() as u64, false)
        }));
        let sets = self.descriptor_sets(&compiled, call)?;
        let point = match kind {
            PipelineKind::Compute => vk::PipelineBindPoint::COMPUTE,
            PipelineKind::Graphics { .. } => vk::PipelineBindPoint::GRAPHICS,
        };
        let mut constants = [0; PUSH_CONSTANT_BYTES as usize / 4];
        constants[..call.push_constants.len()].copy_from_slice(&call.push_constants);
        match kind {
            PipelineKind::Graphics { target: Some(_), .. } => self.barrier(),
            _ => self.order(accesses),
        }
        // SAFETY: the sets and constants follow the pipeline's layout, and the device owns both.
        unsafe {
            let device = self.device();
            device.cmd_bind_pipeline(self.raw, point, compiled.raw);
            device.cmd_bind_descriptor_sets(self.raw, point, compiled.layout, 0, &sets, &[]);
            device.cmd_push_constants(
                self.raw,
                compiled.layout,
                kind.stages(),
                0,
                bytemuck::bytes_of(&constants),
            );
        }
        Ok(())
    }
}
