//! Passes from one image to another.

use crate::render::{FramePacket, context::Context, graph::ImageHandle};

/// To add one, implement this and list it in `frame.rs`.
pub trait PostPass {
    /// How many pixels away it reads, or `None` if this frame does not need it. Regions are drawn
    /// with a halo that wide, so that no seam shows.
    fn reach(&self, packet: &FramePacket) -> Option<u32>;

    /// Writes every pixel of `target`. `source` is wider by the reach, except at the frame's edges.
    fn record(&self, cx: &mut Context, source: ImageHandle, target: ImageHandle);
}
