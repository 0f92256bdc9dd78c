//! How far around a region each pass must work for the region's own pixels to come out right.

use glam::DVec2;

use crate::{
    layout::MAX_VIEWS,
    render::FramePacket,
    view::{Rect, Size},
};

/// A batch saves the fixed cost of each dispatch. Beyond this many pixels that no longer shows, and
/// more views would only take memory.
const MAX_BATCH_PIXELS: u64 = 1 << 23;

/// How many pixels away the screen-space passes of a frame read, after `render_scale`.
pub struct Reaches {
    /// SSAO reads depths, and shading reads SSAO.
    pub ssao: u32,
    pub ssao_blur: u32,
    /// Those of the post passes that are on, in order.
    pub post: Vec<u32>,
}

impl Reaches {
    pub fn total(&self) -> u32 {
        self.ssao + self.ssao_blur + self.post.iter().sum::<u32>()
    }
}

/// Rectangles of the scaled frame. Each holds the next, with the halo that the next one's pass reads.
pub struct Extents {
    /// The frame's size after `render_scale`.
    pub size: Size,
    pub scale: DVec2,
    /// Where primitives are rasterised.
    pub drawn: Rect,
    pub ssao_rect: Rect,
    pub shaded: Rect,
    /// What each post pass writes.
    pub post: Vec<Rect>,
    /// What is delivered, in the pixels of the unscaled frame.
    pub region: Rect,
}

impl Extents {
    /// The most views worth drawing as one batch.
    pub fn max_views(&self) -> u32 {
        (MAX_BATCH_PIXELS / self.drawn.area()).clamp(1, MAX_VIEWS.into()) as u32
    }

    pub fn new(packet: &FramePacket, region: Rect, reaches: &Reaches) -> Self {
        let (frame, size) = (packet.view.size, packet.scaled_size());
        let scale = DVec2::new(size.width.into(), size.height.into())
            / DVec2::new(frame.width.into(), frame.height.into());
        let mut shaded = if size == frame {
            region
        } else {
            let start = DVec2::new(region.x.into(), region.y.into()) * scale;
            let end = DVec2::new(region.right().into(), region.bottom().into()) * scale;
            Rect::between(start.as_uvec2().into(), end.ceil().as_uvec2().into()).with_halo(1, size)
        };
        let mut post = Vec::new();
        for &reach in reaches.post.iter().rev() {
            post.insert(0, shaded);
            shaded = shaded.with_halo(reach, size);
        }
        let ssao_rect = shaded.with_halo(reaches.ssao_blur, size);
        Self {
            size,
            scale,
            drawn: ssao_rect.with_halo(reaches.ssao, size),
            ssao_rect,
            shaded,
            post,
            region,
        }
    }
}

/// The cells_touched of a grid that `rect` touches.
pub fn cells_touched(rect: Rect, side: u32) -> Rect {
    let end = [rect.right().div_ceil(side), rect.bottom().div_ceil(side)];
    Rect::between([rect.x / side, rect.y / side], end)
}
