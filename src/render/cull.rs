//! Finds the clusters of a layer that may show in the region, by descending its tree of boxes.

use anyhow::Result;

use super::{
    history::{pyramid_bytes, pyramid_cells},
    layout::*,
    pack::Layer,
    recording::{Recording, Shader, flag},
    shot::Raster,
};
use crate::{
    gpu::{Buffer, Groups},
    timing::Pass,
};

/// Where a descent starts, and what it does with a node that the depth pyramid hides.
#[derive(Clone, Copy)]
pub(super) enum Descent {
    /// From the roots, against an earlier frame's pyramid. Hidden nodes go in this list.
    Guess(u32),
    /// From that list, against this frame's pyramid.
    Revisit(u32),
    /// From the roots, against this frame's pyramid.
    Whole,
    /// From the roots, with no pyramid. That is a guess from one cell of zero depth: nothing is hidden.
    Blind,
}

impl Recording<'_> {
    pub fn cull(&mut self, layer: &Layer, descent: Descent) -> Result<()> {
        let options = flag(self.raster == Raster::Hardware, OPTION_ALL_HARDWARE)
            | flag(self.raster == Raster::Mixed, OPTION_SOME_HARDWARE)
            | flag(self.effects.hiding, OPTION_HIDING)
            | flag(self.scene.outline.has_detail_levels, OPTION_DETAIL_LEVELS);
        let features = layer.features & (FEATURE_POINTS | FEATURE_LINES | FEATURE_DOUBLE_SIDED);
        let pipeline = self.pipeline(Shader("cull", features, options));
        let (mut source, mut root_count, deferred) = match descent {
            Descent::Guess(list) => (LIST_ODD_VISITS, layer.root_count, Some(list)),
            Descent::Revisit(list) => (list, 0, None),
            Descent::Blind => (LIST_ODD_VISITS, layer.root_count, Some(LIST_DEFERRED_OPAQUE)),
            Descent::Whole => (LIST_ODD_VISITS, layer.root_count, None),
        };
        self.commands.pass(Pass::Cull);
        self.commands.fill(self.scratch.get("counters"), 0..4 * u64::from(LIST_DEFERRED_OPAQUE), 0);
        for target in
            [LIST_EVEN_VISITS, LIST_ODD_VISITS].into_iter().cycle().take(layer.depth as usize)
        {
            let (is_guess, deferred) = (deferred.is_some(), deferred.unwrap_or(target));
            let bindings = (self.bindings.clone())
                .buffer("visits", self.scratch.list(source))
                .buffer("next_visits", self.scratch.list(target))
                .buffer("deferred_visits", self.scratch.list(deferred));
            let groups = match root_count {
                0 => self.scratch.groups_for(source),
                roots => Groups::Count(roots.div_ceil(GROUP_SIZE)),
            };
            let push = [source, target, deferred, is_guess.into(), layer.first_root, root_count];
            self.commands.dispatch(pipeline, &bindings, &push, groups)?;
            self.measure_lists_and_empty(1 << source)?;
            (source, root_count) = (target, 0);
        }
        Ok(())
    }

    pub fn build_pyramid(&mut self, pyramid: &Buffer) -> Result<()> {
        self.commands.pass(Pass::Cull);
        self.commands.fill(pyramid, 0..pyramid_bytes(self.extents.drawn), !0);
        self.for_rect(Shader("pyramid", 0, 0), pyramid_cells(self.extents.drawn))
    }
}
