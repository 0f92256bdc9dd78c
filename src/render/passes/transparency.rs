//! Exact order-independent transparency, from an A-buffer (Carpenter, 1984): each pixel's fragments
//! are gathered, sorted, shaded and blended.

use super::{Shading, lights, tiles::Tiles};
use crate::{
    layout::{Fragment, MERGE_WAYS, TILE_HAS_FRAGMENTS, TILE_SIDE},
    render::{
        context::Context,
        graph::{BufferHandle, List, Threads, shaders::*},
        view::{RasterTargets, cells_touched},
    },
    timing::Pass,
};

/// Each pixel's fragments lie together, nearest first.
#[derive(Clone, Copy)]
pub struct SortedFragments {
    pub fragments: List<Fragment>,
    pub fragment_counts: BufferHandle<u32>,
    pub fragment_starts: BufferHandle<u32>,
    /// As long as `fragments`, and free for other use.
    spare: BufferHandle<Fragment>,
}

/// Also widens each tile's depths to take in its fragments, so it comes before light binning.
pub fn sort(cx: &mut Context, targets: RasterTargets, tiles: &Tiles) -> Option<SortedFragments> {
    let RasterTargets { fragments, fragment_counts, .. } =
        targets.has_fragments.then_some(targets)?;
    let (graph, shaded, capacity) = (&mut cx.graph, cx.extents.shaded, fragments.counter.capacity);
    let (fragment_starts, spare) = (graph.buffer(shaded.area()), graph.buffer(capacity.into()));
    let [slots, deep_slots, deepest_slots] = [(); 3].map(|()| graph.counter(capacity, 1));
    graph.timer = Pass::Transparency;
    graph.dispatch(
        Threads::Rect(cells_touched(shaded, TILE_SIDE)),
        FragmentsCount {
            fragment_counts,
            fragments: fragments.counter,
            fragment_starts,
            slots,
            deep_slots,
            deepest_slots,
        },
    );
    // Every fragment has a slot, and giving those out has sized a dispatch.
    let fragments = List { counter: slots, ..fragments };
    graph.dispatch(
        Threads::List(slots),
        FragmentsGather { fragments, fragment_starts, gathered: spare },
    );

    let mut buffers = [spare, fragments.items];
    let (mut run_length, mut sorted_already) = (1, 0);
    for (threads, rounds) in [(slots, 1), (deep_slots, 2), (deepest_slots, 2)] {
        for round in 1..=rounds {
            let shader = FragmentsSort {
                run_length,
                sorted_already,
                sorted_afterwards: if round == rounds { run_length * MERGE_WAYS } else { 0 },
                is_first_round: sorted_already == 0,
                has_light_bins: lights::are_binned(cx.packet),
                max_layers: cx.packet.settings.transparent_layers,
                unmerged: List { items: buffers[0], ..fragments },
                fragment_counts,
                merged: buffers[1],
                tile_depths: tiles.depths,
            };
            graph.dispatch(Threads::List(threads), shader);
            run_length *= MERGE_WAYS;
            buffers.reverse();
        }
        sorted_already = run_length;
    }
    Some(SortedFragments { fragments, fragment_counts, fragment_starts, spare })
}

pub fn blend(
    cx: &mut Context,
    sorted: Option<SortedFragments>,
    &Shading { tiles, color, lighting, .. }: &Shading,
) {
    let Some((sorted, features)) = sorted.zip(cx.packet.scene.blended_features()) else { return };
    let SortedFragments { fragments, fragment_counts, fragment_starts, spare } = sorted;
    let (layers, max_layers, features) =
        (spare.reused_for(), cx.packet.settings.transparent_layers, features.into());
    cx.graph.timer = Pass::Transparency;
    cx.graph.dispatch(
        Threads::List(fragments.counter),
        FragmentsShade { fragments, max_layers, layers, lighting, features },
    );
    let tiles = tiles.select(cx, TILE_HAS_FRAGMENTS);
    cx.graph.dispatch(
        Threads::List(tiles.counter),
        FragmentsBlend { fragment_counts, fragment_starts, layers, max_layers, color, tiles },
    );
}
