//! Morphological anti-aliasing (MLAA; Reshetov, 2009).

use super::PostPass;
use crate::{
    layout::MLAA_REACH,
    render::{
        FramePacket,
        context::Context,
        graph::{
            ImageHandle, Threads,
            shaders::{MlaaBlend, MlaaFind},
        },
    },
};

pub struct Mlaa;

impl PostPass for Mlaa {
    /// Jittered samples smooth edges better, and would only be blurred by it.
    fn reach(&self, packet: &FramePacket) -> Option<u32> {
        (packet.settings.antialias && !packet.accumulates()).then_some(MLAA_REACH)
    }

    fn record(&self, cx: &mut Context, source: ImageHandle, target: ImageHandle) {
        let edges = cx.graph.list(target.rect.area() / 4, 1);
        cx.graph.dispatch(Threads::Rect(target.rect), MlaaFind { source, target, edges });
        cx.graph.dispatch(Threads::List(edges.counter), MlaaBlend { source, target, edges });
    }
}
