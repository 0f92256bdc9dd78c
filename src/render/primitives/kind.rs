//! What a kind of primitive does on one GPU.

use std::any::Any;

use anyhow::Result;

use crate::render::{
    FramePacket, context::Context, graph::BufferHandle, passes::Shading, view::RasterTargets,
};

/// It rasterises into the shared visibility buffer, under ids of its own, and shades the pixels that
/// those ids win. Its shaders add to the `work` counts, which the balancer learns from.
pub trait PrimitiveKind: Any {
    /// A rough count of its operations in a whole frame, where a triangle is one.
    fn guess_work(&self, packet: &FramePacket) -> u64;

    /// Uploads, poses or simulates, once for all the views of a batch.
    fn update(&mut self, cx: &mut Context) -> Result<()>;

    fn rasterize(&mut self, cx: &mut Context, targets: RasterTargets, phase: Phase);

    /// Where each range of ids that it shades apart starts, in rising order.
    fn first_ids(&self, packet: &FramePacket) -> Vec<u32>;

    fn shade(&self, cx: &mut Context, shading: &Shading);
}

/// Each comes with the Hi-Z pyramid, if the frame has one.
#[derive(Clone, Copy)]
pub enum Phase {
    /// Opaque primitives that the last frame's pyramid does not hide. They hide others in turn.
    Early(BufferHandle<u32>),
    /// All other opaque primitives.
    Late(Option<BufferHandle<u32>>),
    /// This comes last, so that hidden fragments are never stored.
    Transparent(Option<BufferHandle<u32>>),
}
