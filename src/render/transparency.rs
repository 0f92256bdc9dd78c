//! Exact order-independent transparency, from a list of fragments in each pixel.

use anyhow::Result;

use super::{
    layout::*,
    recording::{Recording, Shader},
};
use crate::timing::Pass;

impl Recording<'_> {
    /// Also widens each tile's depths to take in its fragments, so it comes before light binning.
    pub fn sort_fragments(&mut self) -> Result<()> {
        if !self.effects.transparency {
            return Ok(());
        }
        self.commands.pass(Pass::Transparency);
        self.for_list(Shader("fragments_sort", 0, self.effects.lighting()), LIST_FRAGMENTS)
    }

    pub fn blend_fragments(&mut self) -> Result<()> {
        let Some(layer) = self.scene.outline.blended.filter(|_| self.effects.transparency) else {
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
