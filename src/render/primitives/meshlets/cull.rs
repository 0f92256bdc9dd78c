//! Finds the meshlets of a render bucket that may show in the region, by descending its BVH.

use crate::{
    layout::{FEATURE_DOUBLE_SIDED, FEATURE_LINES, FEATURE_POINTS, PrimitiveId, TraversalItem},
    render::{
        Raster,
        context::Context,
        graph::{BufferHandle, List, Threads, shaders::Cull},
        scene::Bucket,
        view::hiz,
    },
    timing::Pass,
};

/// The features that decide which pixels a primitive covers, but for an alpha mask.
pub const COVERAGE_FEATURES: u32 = FEATURE_POINTS | FEATURE_LINES | FEATURE_DOUBLE_SIDED;

/// Where a descent starts, and what it does with a node that the Hi-Z pyramid hides.
#[derive(Clone, Copy)]
pub enum Culling {
    /// From the roots, against an earlier frame's pyramid. Hidden nodes are deferred.
    Early(BufferHandle<u32>),
    /// From the deferred nodes, or else the roots, against this frame's pyramid. Hidden nodes are dropped.
    Late(BufferHandle<u32>, Option<List<TraversalItem>>),
    /// From the roots, with no pyramid.
    Unoccluded,
}

/// The meshlets that culling leaves, by the rasteriser that takes them.
#[derive(Clone, Copy)]
pub struct MeshletLists {
    pub raster: Raster,
    pub compute: List<PrimitiveId>,
    pub hardware: List<PrimitiveId>,
}

/// Takes one dispatch for each level of the BVH. Returns the deferred nodes.
pub fn cull(
    cx: &mut Context,
    bucket: &Bucket,
    culling: Culling,
    meshlets: MeshletLists,
) -> List<TraversalItem> {
    let guess = bucket.guess_visible(cx.graph.views);
    let (hiz, is_early, start, deferred_guess) = match culling {
        Culling::Early(hiz) => (hiz, true, None, guess / 2),
        Culling::Late(hiz, deferred) => (hiz, false, deferred, 0),
        Culling::Unoccluded => (hiz::empty(cx), true, None, 0),
    };
    let (no_visits, deferred_visits) = (cx.graph.list(0, 1), cx.graph.list(deferred_guess, 1));
    let (mut visits, mut root_count) =
        start.map_or((no_visits, bucket.root_count), |deferred| (deferred, 0));
    cx.graph.timer = Pass::Cull;
    for _ in 0..bucket.depth {
        let shader = Cull {
            first_root: bucket.first_root,
            root_count,
            visits,
            next_visits: cx.graph.list(guess, 1),
            is_early: is_early.into(),
            hiz,
            deferred_visits,
            has_lods: cx.packet.scene.has_lods,
            is_all_hardware: meshlets.raster == Raster::Hardware,
            is_some_hardware: meshlets.raster == Raster::Mixed,
            meshlets: meshlets.compute,
            hardware_meshlets: meshlets.hardware,
            features: (bucket.features & COVERAGE_FEATURES).into(),
        };
        cx.graph.dispatch(
            if root_count > 0 { Threads::Count(root_count) } else { Threads::List(visits.counter) },
            shader,
        );
        (visits, root_count) = (shader.next_visits, 0);
    }
    deferred_visits
}
