//! Finds the meshlets of a render bucket that may show in the region, by descending its BVH.

use crate::{
    layout::{FEATURE_DOUBLE_SIDED, FEATURE_LINES, FEATURE_POINTS, PrimitiveId, Visit},
    render::{
        Raster,
        context::Context,
        graph::{Buffer, List, Threads, shaders::Cull},
        scene::Bucket,
        view::hiz,
    },
    timing::Pass,
};

/// Where a descent starts, and what it does with a node that the Hi-Z pyramid hides.
#[derive(Clone, Copy)]
pub enum Culling {
    /// From the roots, against an earlier frame's pyramid. Hidden nodes are deferred.
    Early(Buffer<u32>),
    /// From the deferred nodes, or else the roots, against this frame's pyramid. Hidden nodes are dropped.
    Late(Buffer<u32>, Option<List<Visit>>),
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
) -> List<Visit> {
    let (guess, none) = (bucket.guess_visible(cx.graph.views), cx.graph.list(0, 1));
    let (hiz, is_early, start, deferred_visits) = match culling {
        Culling::Early(hiz) => (hiz, true, None, cx.graph.list(guess / 2, 1)),
        Culling::Late(hiz, deferred) => (hiz, false, deferred, cx.graph.list(0, 1)),
        Culling::Unoccluded => (hiz::empty(cx), true, None, cx.graph.list(0, 1)),
    };
    let (mut visits, mut root_count) =
        start.map_or((none, bucket.root_count), |deferred| (deferred, 0));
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
            features: (bucket.features & (FEATURE_POINTS | FEATURE_LINES | FEATURE_DOUBLE_SIDED))
                .into(),
        };
        cx.graph.dispatch(
            if root_count > 0 { Threads::Count(root_count) } else { Threads::List(visits.counter) },
            shader,
        );
        (visits, root_count) = (shader.next_visits, 0);
    }
    deferred_visits
}
