//! Two-phase occlusion culling against a Hi-Z pyramid (Haar and Aaltonen, 2015).
//!
//! Early culling draws what the last frame's pyramid does not hide. A pyramid is built from that,
//! and late culling tests the rest against it. A stale pyramid thus costs time, and never a pixel.

use anyhow::Result;
use glam::{DMat4, DVec3, Mat4};

use crate::{
    gpu::{self, Memory},
    layout::{HIZ_CELL_SHIFT, HIZ_LEVELS, MESHLET_SIZE, ViewUniforms, VisibilityTexel, Work},
    render::{
        context::Context,
        graph::{BufferHandle, Threads, ltrb, shaders::HizBuild, with_headroom},
    },
    settings::DebugView,
    timing::Pass,
    view::{Rect, Size},
};

/// A GPU that draws a frame in strips, or stands in for several, has a pyramid for each region.
const MOST_PYRAMIDS: usize = 16;

/// The pyramid and a second phase are worth their cost where rasterising takes as long as this many
/// small triangles do. A real GPU also pays for each extra dispatch.
const WORTH_IT_PER_PIXEL: f64 = 1.5;
const WORTH_IT_ON_A_GPU: f64 = 12e6;
const TRIANGLES_PER_LARGE_TILE: f64 = 32.0;

/// The pyramids of earlier frames.
#[derive(Default)]
pub struct HizHistory {
    /// Whether any frame has had enough triangles. It is never cleared, because the frames that
    /// follow count only the triangles that culling leaves.
    is_worth_it: bool,
    frame: Option<Size>,
    /// The latest comes last.
    pyramids: Vec<Pyramid>,
}

struct Pyramid {
    cells: gpu::Buffer,
    drawn: Rect,
    viewpoint: DVec3,
    /// That of the first view of its batch.
    clip_from_world: Mat4,
}

impl HizHistory {
    /// Learns from the work counted in a rectangle of this many pixels.
    pub fn observe(&mut self, work: &[Work], pixels: u64, is_software: bool) {
        let cost = |cell: &Work| {
            f64::from(cell.triangles) + TRIANGLES_PER_LARGE_TILE * f64::from(cell.large_tiles)
        };
        let least =
            WORTH_IT_PER_PIXEL * pixels as f64 + if is_software { 0.0 } else { WORTH_IT_ON_A_GPU };
        self.is_worth_it |= work.iter().map(cost).sum::<f64>() > least;
    }

    /// This region's last pyramid, if the frame should use one. It must then be [built](build) anew.
    /// Writes the matrix and rectangle that it was built with into `views`.
    pub fn reproject(
        &mut self,
        cx: &mut Context,
        views: &mut [ViewUniforms],
    ) -> Result<Option<BufferHandle<u32>>> {
        let (settings, scene) = (&cx.packet.settings, &cx.packet.scene);
        let triangles =
            scene.shapes.iter().map(|it| it.meshlet_count * u64::from(MESHLET_SIZE)).sum::<u64>();
        self.is_worth_it |=
            cx.tuning.emulation.always_uses_hiz || triangles as f64 > 4.0 * WORTH_IT_ON_A_GPU;
        let has_occluders = scene.shapes.iter().any(|it| it.solid().next().is_some());
        // Overdraw would show what earlier frames hid.
        if !(settings.occlusion_culling && self.is_worth_it && has_occluders)
            || settings.debug_view == DebugView::Overdraw
        {
            return Ok(None);
        }

        let (size, drawn, viewpoint) =
            (cx.extents.size, cx.extents.drawn, cx.packet.view.camera.viewpoint());
        if self.frame.replace(size) != Some(size) {
            self.pyramids.clear();
        }
        let is_alike = |earlier: &Pyramid| 2 * earlier.drawn.intersect(drawn).area() > drawn.area();
        let alike = self.pyramids.iter().rposition(is_alike).map(|at| self.pyramids.remove(at));
        let clip_from_world = Mat4::from_cols_array(&views[0].clip_from_world);
        let now = |cells| Pyramid { cells, drawn, viewpoint, clip_from_world };
        // With room for the largest batch, a change of batch size loses no history.
        let most_views = if cx.tuning.is_software { 1 } else { cx.extents.max_views() };
        let bytes = 4 * cell_count(drawn) * u64::from(most_views);
        let earlier = alike.filter(|earlier| earlier.cells.size() >= bytes);
        let is_new = earlier.is_none();
        let fresh = || {
            gpu::Buffer::new(
                cx.gpu,
                with_headroom(bytes, u64::MAX),
                Memory::Shader { texel_words: 1 },
            )
            .map(now)
        };
        let earlier = earlier.map_or_else(fresh, Ok)?;
        let hiz = cx.graph.import(&earlier.cells);
        if is_new {
            // Zero is the depth of an empty pixel, so a new pyramid hides nothing.
            cx.graph.fill(hiz, cell_count(drawn), 0);
        }
        // World space is centred on the viewpoint, which has moved since.
        let moved = DMat4::from_translation(viewpoint - earlier.viewpoint).as_mat4();
        for view in views {
            view.earlier_clip_from_world = (earlier.clip_from_world * moved).to_cols_array();
            view.earlier_drawn = ltrb(earlier.drawn);
        }
        self.pyramids.drain(..self.pyramids.len().saturating_sub(MOST_PYRAMIDS - 1));
        self.pyramids.push(now(earlier.cells));
        Ok(Some(hiz))
    }
}

/// Builds the pyramid from what has been drawn so far.
pub fn build(cx: &mut Context, visibility: BufferHandle<VisibilityTexel>, hiz: BufferHandle<u32>) {
    cx.graph.timer = Pass::Cull;
    cx.graph.fill(hiz, cell_count(cx.extents.drawn), !0);
    cx.graph.dispatch(Threads::Rect(finest_level(cx.extents.drawn)), HizBuild { visibility, hiz });
}

/// A pyramid that hides nothing, for unoccluded culling.
pub fn empty(cx: &mut Context) -> BufferHandle<u32> {
    cx.graph.zeroed(cell_count(Size::new(1, 1).rect()))
}

/// Its cells start at the rectangle's corner.
fn finest_level(drawn: Rect) -> Rect {
    let cells = |side: u32| side.div_ceil(1 << HIZ_CELL_SHIFT);
    Size::new(cells(drawn.width), cells(drawn.height)).rect()
}

/// The cells of all levels, as `hiz_index` in the shaders lays them out.
fn cell_count(drawn: Rect) -> u64 {
    let Rect { width, height, .. } = finest_level(drawn);
    u64::from(width) * u64::from(2 * (height + HIZ_LEVELS))
}
