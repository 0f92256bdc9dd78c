//! Tiled shading (Olsson and Assarsson, 2011): lights are sorted into coarse cells, then into a bin
//! for each tile whose depths they reach.

use super::tiles::Tiles;
use crate::{
    layout::{LIGHT_CELL_SIDE, SceneHeader},
    render::{
        FramePacket,
        context::Context,
        graph::{
            Threads, ltrb,
            shaders::{LightBins, LightCells, LightReach, Lighting},
        },
        view::cells_touched,
    },
    timing::Pass,
};

pub fn are_binned(packet: &FramePacket) -> bool {
    let SceneHeader { light_count, unbounded_light_count, .. } = packet.scene.header;
    light_count > unbounded_light_count && packet.settings.light_binning
}

/// Roughly how many lights a pixel loops over.
pub fn guess_per_pixel(packet: &FramePacket) -> u64 {
    let SceneHeader { light_count, unbounded_light_count: endless, .. } = packet.scene.header;
    let reaching = if are_binned(packet) {
        (packet.settings.light_radius / 8.0).powi(2).min(1.0)
    } else {
        1.0
    };
    (f64::from(endless) + f64::from(light_count - endless) * reaching) as u64
}

pub fn bin(Context { graph, packet, extents, .. }: &mut Context, tiles: &Tiles) -> Lighting {
    let (count, light_tile_side) = (packet.scene.header.light_count, packet.settings.tile_size);
    let (has_light_bins, grid) =
        (are_binned(packet), cells_touched(extents.shaded, light_tile_side));
    let bin_count = u64::from(has_light_bins) * grid.area();
    let (light_bins, light_indices) = (graph.buffer(bin_count), graph.list(32 * bin_count, 1));
    let light_tiles = ltrb(grid);
    if has_light_bins {
        let cells = cells_touched(grid, LIGHT_CELL_SIDE);
        let words = cells.area() as u32 * count.div_ceil(32);
        let (light_cells, light_reach) =
            (graph.buffer(words.into()), LightReach { cell_rect: ltrb(cells), light_tile_side });
        graph.timer = Pass::Lights;
        graph.dispatch(Threads::Count(words), LightCells { light_cells, light_reach });
        for fills_bins in [false, true] {
            let shader = LightBins {
                fills_bins,
                light_tiles,
                tile_depths: tiles.depths,
                light_cells,
                light_bins,
                light_indices,
                light_reach,
            };
            graph.dispatch(Threads::Rect(grid), shader);
        }
    }
    Lighting {
        has_lights: count > 0,
        has_light_bins,
        light_tiles,
        light_tile_side,
        light_bins,
        light_indices: light_indices.items,
    }
}
