//! Aids to looking at a model: the grid, the axes, triangles' edges and the debug views.

use super::transparency::SortedFragments;
use crate::{
    layout::{FEATURE_DOUBLE_SIDED, FEATURE_FLAT, FEATURE_LINES, FEATURE_POINTS},
    render::{
        context::Context,
        graph::{
            ImageHandle, Threads, ltrb,
            shaders::{Axes, Grid, Inspect, Overdraw},
        },
        view::RasterTargets,
    },
    settings::DebugView,
    timing::Pass,
    view::Rect,
};

/// The grid fades out at this many of the scene's radii.
const GRID_REACH: f64 = 2.5;
/// The side of the axes' square, as a share of the frame's shorter one.
pub const AXES_SHARE: f64 = 0.14;

/// Comes before transparency, so that it shows through glass.
pub fn draw_grid(
    Context { graph, packet, .. }: &mut Context,
    targets: RasterTargets,
    color: ImageHandle,
) {
    if !packet.settings.grid {
        return;
    }
    let (bounds, up) = (packet.scene.subject, packet.scene.up);
    let foot = bounds.center() - up * (bounds.max - bounds.center()).dot(up.abs());
    let radius = bounds.radius().max(1e-12);
    let grid = Grid {
        center: (foot - packet.view.camera.viewpoint()).as_vec3().extend(0.0).into(),
        spacing: 10_f64.powf((radius / 2.0).log10().floor()) as f32,
        reach: (GRID_REACH * radius) as f32,
        visibility: targets.visibility,
        color,
    };
    graph.timer = Pass::Shade;
    graph.dispatch(Threads::Rect(color.rect), grid);
}

pub fn inspect(
    Context { graph, packet, .. }: &mut Context,
    targets: RasterTargets,
    sorted: Option<SortedFragments>,
    color: ImageHandle,
) {
    graph.timer = Pass::Shade;
    if targets.counts_overdraw {
        graph.dispatch(Threads::Rect(color.rect), Overdraw { overdraw: targets.overdraw, color });
    }
    let shader = Inspect {
        shows_normals: packet.settings.debug_view == DebugView::Normals,
        shows_meshlets: packet.settings.debug_view == DebugView::Clusters,
        shows_edges: packet.settings.edges,
        has_fragments: sorted.is_some(),
        id_end: packet.scene.id_end,
        visibility: targets.visibility,
        fragment_counts: targets.fragment_counts,
        fragment_starts: sorted.map_or(targets.fragment_counts, |it| it.fragment_starts),
        fragments: targets.fragments.items,
        color,
        features: (FEATURE_FLAT | FEATURE_POINTS | FEATURE_LINES | FEATURE_DOUBLE_SIDED).into(),
    };
    if shader.shows_normals || shader.shows_meshlets || shader.shows_edges {
        graph.dispatch(Threads::Rect(color.rect), shader);
    }
}

/// They go in the frame's top right corner.
pub fn draw_axes(Context { graph, packet, extents, .. }: &mut Context, color: ImageHandle) {
    let size = extents.size;
    let side = (AXES_SHARE * f64::from(size.width.min(size.height))) as u32;
    let corner = Rect { x: size.width - side, y: 0, width: side, height: side };
    let ours = corner.intersect(color.rect);
    if packet.settings.axes && !ours.is_empty() {
        graph.timer = Pass::Shade;
        graph.dispatch(Threads::Rect(ours), Axes { corner: ltrb(corner), color });
    }
}
