//! Tile classification: it notes what each tile holds, so that later passes run only where they have work.

use crate::{
    layout::{GROUP_SIZE, MAX_ID_RANGES, TILE_SIDE, Tile},
    render::{
        context::Context,
        graph::{
            BufferHandle, List, Threads,
            shaders::{TilesClassify, TilesSelect},
        },
        view::{RasterTargets, cells_touched},
    },
    timing::Pass,
    view::Rect,
};

pub struct Tiles {
    grid: Rect,
    contents: BufferHandle<u32>,
    /// Each one's nearest depth, and the complement of its farthest.
    pub depths: BufferHandle<[u32; 2]>,
    first_ids: Vec<u32>,
}

/// `first_ids` start the ranges of ids that are shaded apart, in rising order.
pub fn classify(cx: &mut Context, targets: RasterTargets, first_ids: Vec<u32>) -> Tiles {
    let grid = cells_touched(cx.extents.ssao_rect, TILE_SIDE);
    let (contents, depths) = (cx.graph.buffer(grid.area()), cx.graph.buffer(grid.area()));
    let mut padded = [0; MAX_ID_RANGES as usize];
    padded[..first_ids.len()].copy_from_slice(&first_ids);
    let shader = TilesClassify {
        visibility: targets.visibility,
        id_range_count: first_ids.len() as u32,
        first_ids: padded,
        has_fragments: targets.has_fragments,
        fragment_counts: targets.fragment_counts,
        tile_contents: contents,
        tile_depths: depths,
    };
    cx.graph.timer = Pass::Tiles;
    cx.graph.dispatch(Threads::Rect(grid), shader);
    Tiles { grid, contents, depths, first_ids }
}

impl Tiles {
    /// Lists the tiles that hold any of `wanted`, which is made of `TILE_HAS_` bits.
    pub fn select(&self, cx: &mut Context, wanted: u32) -> List<Tile> {
        let selected = cx.graph.list(self.grid.area(), GROUP_SIZE);
        cx.graph.dispatch(
            Threads::Rect(self.grid),
            TilesSelect { tile_contents: self.contents, wanted, selected },
        );
        selected
    }

    /// Lists the tiles that hold any id of the range that `id` lies in.
    pub fn with_range_of(&self, cx: &mut Context, id: u32) -> List<Tile> {
        self.select(cx, 1 << (self.first_ids.partition_point(|&first| first <= id) - 1))
    }
}
