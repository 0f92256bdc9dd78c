//! The buffers that primitives are rasterised into.

use crate::{
    layout::{Fragment, VisibilityTexel},
    render::{
        context::Context,
        graph::{BufferHandle, List, shaders::Visibility},
    },
    settings::DebugView,
};

#[derive(Clone, Copy)]
pub struct RasterTargets {
    /// The id and depth of each pixel's nearest opaque sample.
    pub visibility: BufferHandle<VisibilityTexel>,
    pub has_fragments: bool,
    /// Transparent samples, in no order, and how many each pixel has.
    pub fragments: List<Fragment>,
    pub fragment_counts: BufferHandle<u32>,
    pub counts_overdraw: bool,
    pub overdraw: BufferHandle<u32>,
    has_64_bit_atomics: bool,
}

impl RasterTargets {
    pub fn new(Context { graph, packet, extents, tuning, .. }: &mut Context) -> Self {
        let has_fragments =
            packet.scene.blended_features().is_some() && packet.settings.transparent_layers > 0;
        let counts_overdraw = packet.settings.debug_view == DebugView::Overdraw;
        let blended_pixels = u64::from(has_fragments) * extents.shaded.area();
        Self {
            visibility: graph.zeroed(extents.drawn.area()),
            has_fragments,
            fragments: graph.list(blended_pixels / 2, 1),
            fragment_counts: graph.zeroed(blended_pixels),
            counts_overdraw,
            overdraw: graph.zeroed(u64::from(counts_overdraw) * extents.drawn.area()),
            has_64_bit_atomics: tuning.has_64_bit_atomics,
        }
    }

    /// Opaque primitives are drawn once for each of these: in one round with 64-bit atomics, or else
    /// in one for depths and one for ids.
    pub fn rounds(self) -> impl Iterator<Item = Visibility> {
        let Self { has_64_bit_atomics, visibility, .. } = self;
        let rounds = [false, true].into_iter().take(if has_64_bit_atomics { 1 } else { 2 });
        rounds.map(move |writes_ids| Visibility { has_64_bit_atomics, writes_ids, visibility })
    }
}
