//! Exact order-independent transparency, from the sorted fragments of each pixel.

use anyhow::Result;

use super::{
    extents::squares,
    layout::*,
    recording::{Recording, Shader, flag},
};
use crate::timing::Pass;

impl Recording<'_> {
    /// Also widens each tile's depths to take in its fragments, so it comes before light binning.
    pub fn sort_fragments(&mut self) -> Result<()> {
        if !self.effects.transparency {
            return Ok(());
        }
        self.commands.pass(Pass::Transparency);
        self.for_rect(Shader("fragments_count", 0, 0), squares(self.extents.shaded, TILE_SIDE))?;
        self.measure_lists()?;
        self.for_list(Shader("fragments_gather", 0, 0), LIST_FRAGMENTS)?;

        let mut buffers = ["spare_fragments", "fragments"].map(|name| self.scratch.get(name));
        let (mut run_length, mut sorted) = (1, 0);
        for (list, rounds) in
            [(LIST_FRAGMENTS, 1), (LIST_DEEP_FRAGMENTS, 2), (LIST_DEEPEST_FRAGMENTS, 2)]
        {
            let options = self.effects.lighting() | flag(sorted > 0, OPTION_SECOND_ROUND);
            let pipeline = self.pipeline(Shader("fragments_sort", 0, options));
            for round in 1..=rounds {
                let bindings = self
                    .bindings
                    .clone()
                    .buffer("unmerged", buffers[0])
                    .buffer("merged", buffers[1]);
                let afterwards = if round == rounds { run_length * MERGE_WAYS } else { 0 };
                let (push, groups) =
                    ([run_length, sorted, afterwards], self.scratch.groups_for(list));
                self.commands.dispatch(pipeline, &bindings, &push, groups)?;
                run_length *= MERGE_WAYS;
                buffers.reverse();
            }
            sorted = run_length;
        }
        Ok(())
    }

    pub fn blend_fragments(&mut self) -> Result<()> {
        let Some(layer) =
            self.scene.outline.placement.blended.filter(|_| self.effects.transparency)
        else {
            return Ok(());
        };
        self.commands.pass(Pass::Transparency);
        self.for_list(
            Shader("fragments_shade", layer.features, self.effects.lighting()),
            LIST_FRAGMENTS,
        )?;
        self.for_list(Shader("fragments_blend", 0, 0), LIST_BLENDED_TILES)
    }
}
