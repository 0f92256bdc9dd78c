//! How far around a region each pass must work for the region's own pixels to come out right.

use glam::DVec2;

use super::{
    Shot,
    layout::{EDGE_SEARCH_REACH, LIGHT_CELL_SIDE, OCCLUSION_BLUR_REACH, TILE_SIDE},
};
use crate::view::{Rect, Size};

/// Rectangles of the scaled frame. Each holds the next, and what that one's pass reads around it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extents {
    /// The frame's size after `render_scale`.
    pub size: Size,
    pub scale: DVec2,
    pub drawn: Rect,
    pub occluded: Rect,
    pub shaded: Rect,
    pub smoothed: Rect,
    /// What is delivered, in the pixels of the unscaled frame.
    pub region: Rect,
    /// The tiles of `occluded`, then the light tiles and light cells of `shaded`.
    pub tiles: Rect,
    pub light_tiles: Rect,
    pub light_cells: Rect,
}

impl Extents {
    pub fn new(shot: &Shot, region: Rect) -> Self {
        let (frame, size) = (shot.view.size, scaled_size(shot));
        let scale = DVec2::new(size.width.into(), size.height.into())
            / DVec2::new(frame.width.into(), frame.height.into());
        let smoothed = if size == frame {
            region
        } else {
            let start = DVec2::new(region.x.into(), region.y.into()) * scale;
            let end = DVec2::new(region.right().into(), region.bottom().into()) * scale;
            Rect::between(start.as_uvec2().into(), end.ceil().as_uvec2().into()).with_halo(1, size)
        };
        let [edges, blur, occlusion] = reaches(shot);
        let shaded = smoothed.with_halo(edges, size);
        let occluded = shaded.with_halo(blur, size);
        let light_tiles = squares(shaded, shot.settings.tile_size);
        Self {
            size,
            scale,
            drawn: occluded.with_halo(occlusion, size),
            occluded,
            shaded,
            smoothed,
            region,
            tiles: squares(occluded, TILE_SIDE),
            light_tiles,
            light_cells: squares(light_tiles, LIGHT_CELL_SIDE),
        }
    }

    pub fn halo(shot: &Shot) -> u32 {
        (f64::from(reaches(shot).iter().sum::<u32>()) / shot.settings.render_scale) as u32
    }
}

/// In pixels of the scaled frame.
pub(super) fn occlusion_radius(shot: &Shot) -> f32 {
    (shot.settings.ssao_radius * 1e-3 * f64::from(scaled_size(shot).height)).max(1.0) as f32
}

/// How far edge smoothing, the occlusion blur and occlusion itself read from a pixel.
fn reaches(shot: &Shot) -> [u32; 3] {
    let edges = if shot.smooths_edges() { EDGE_SEARCH_REACH } else { 0 };
    match shot.settings.ssao_samples {
        0 => [edges, 0, 0],
        _ => [edges, OCCLUSION_BLUR_REACH, occlusion_radius(shot) as u32 + 1],
    }
}

fn scaled_size(shot: &Shot) -> Size {
    let scale = |side: u32| (f64::from(side) * shot.settings.render_scale).round().max(1.0) as u32;
    Size::new(scale(shot.view.size.width), scale(shot.view.size.height))
}

/// The squares of a grid that `rect` touches.
pub(super) fn squares(rect: Rect, side: u32) -> Rect {
    let end = [rect.right().div_ceil(side), rect.bottom().div_ceil(side)];
    Rect::between([rect.x / side, rect.y / side], end)
}
