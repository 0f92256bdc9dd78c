//! Turns the visibility buffer into colours, in only the tiles that hold something.

use anyhow::Result;

use super::{
    layout::*,
    recording::{Recording, Shader, flag},
};
use crate::timing::Pass;

impl Recording<'_> {
    pub fn classify_tiles(&mut self) -> Result<()> {
        let options = flag(self.effects.transparency, OPTION_BLENDED)
            | flag(self.effects.light_bins, OPTION_LIGHT_BINS)
            | flag(self.effects.occlusion, OPTION_OCCLUSION)
            | flag(self.effects.sky, OPTION_SKY);
        self.commands.pass(Pass::Tiles);
        self.for_rect(Shader("tiles", 0, options), self.extents.tiles)?;
        self.measure_lists()?;
        if self.effects.sky {
            self.for_list(Shader("sky", 0, 0), LIST_SKY_TILES)?;
        }
        Ok(())
    }

    /// Screen-space ambient occlusion. Shading blurs it as it reads it.
    pub fn occlude(&mut self) -> Result<()> {
        if !self.effects.occlusion {
            return Ok(());
        }
        self.commands.pass(Pass::Occlusion);
        self.for_list(Shader("occlusion", 0, 0), LIST_SURFACE_TILES)
    }

    /// Plain materials have a pipeline of their own, and do not pay for what rich ones need.
    pub fn shade(&mut self) -> Result<()> {
        let placement = &self.scene.outline.placement;
        let options = self.effects.lighting() | flag(self.effects.occlusion, OPTION_OCCLUSION);
        self.commands.pass(Pass::Shade);
        for (features, list) in [
            (placement.plain_features, LIST_PLAIN_TILES),
            (placement.rich_features, LIST_RICH_TILES),
        ] {
            if let Some(features) = features {
                self.for_list(Shader("shade", features, options), list)?;
            }
        }
        Ok(())
    }
}
