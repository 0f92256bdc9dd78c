//! From shaded pixels to delivered ones: edge smoothing, rescaling and accumulation.

use anyhow::Result;

use super::{
    layout::*,
    recording::{Recording, Shader, flag},
};
use crate::timing::Pass;

impl Recording<'_> {
    pub fn resolve(&mut self) -> Result<()> {
        let effects = self.effects;
        if effects.smooths || effects.resolves {
            self.commands.pass(Pass::Resolve);
        }
        if effects.smooths {
            self.for_rect(Shader("edges_find", 0, 0), self.extents.smoothed)?;
            self.measure_lists()?;
            self.for_list(Shader("edges_smooth", 0, 0), LIST_EDGES)?;
        }
        if effects.resolves {
            let options = flag(effects.accumulates, OPTION_ACCUMULATE)
                | flag(effects.rescales, OPTION_RESCALE);
            self.for_rect(Shader("resolve", 0, options), self.extents.region)?;
        }
        Ok(())
    }
}
