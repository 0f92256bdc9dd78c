//! Culls each layer of the scene to the region, and rasterises what is left.

use std::mem::offset_of;

use anyhow::Result;

use super::{
    Raster,
    cull::Descent,
    layout::*,
    pack::Layer,
    recording::{Recording, Shader, flag},
};
use crate::{
    gpu::{Buffer, Draw},
    timing::Pass,
};

const STROKES: u32 = FEATURE_POINTS | FEATURE_LINES;
/// All that decides which pixels a primitive covers, without and with an alpha mask.
const SHAPE: u32 = STROKES | FEATURE_DOUBLE_SIDED;
const MASK: u32 = FEATURE_MASK
    | FEATURE_ATTRIBUTES
    | FEATURE_SECOND_UV
    | FEATURE_COLORS
    | FEATURE_ONLY_COLORS
    | FEATURE_ONLY_UVS
    | 1 << TEXTURE_BASE_COLOR;

impl Recording<'_> {
    /// With a pyramid, what an earlier frame showed is drawn first, and hides most of the rest.
    /// Transparent fragments come last, so that hidden ones are never stored.
    pub fn rasterize(&mut self, pyramid: Option<&Buffer>) -> Result<()> {
        let placement = self.scene.outline.placement;
        let solid =
            [(placement.opaque, LIST_DEFERRED_OPAQUE), (placement.masked, LIST_DEFERRED_MASKED)];
        let solid = solid.iter().filter_map(|(layer, deferred)| Some((layer.as_ref()?, *deferred)));
        if let Some(pyramid) = pyramid {
            for (layer, deferred) in solid.clone() {
                self.cull(layer, Descent::Guess(deferred))?;
                self.draw(layer, 0)?;
            }
            self.build_pyramid(pyramid)?;
        }
        let whole = pyramid.map_or(Descent::Blind, |_| Descent::Whole);
        for (layer, deferred) in solid {
            // Without wide atomics, ids must wait for every depth, so all that shows is drawn again.
            let carries_on = pyramid.is_some() && self.scene.wide_atomics;
            self.cull(layer, if carries_on { Descent::Revisit(deferred) } else { whole })?;
            self.draw(layer, 0)?;
            if !self.scene.wide_atomics {
                self.draw(layer, OPTION_SECOND_ROUND)?;
            }
        }
        self.draw_particles()?;
        self.draw_symbols()?;
        if let Some(layer) = placement.blended.as_ref().filter(|_| self.effects.transparency) {
            self.cull(layer, whole)?;
            self.draw(layer, OPTION_BLENDED)?;
        }
        Ok(())
    }

    fn draw(&mut self, layer: &Layer, round: u32) -> Result<()> {
        let masked = layer.features & FEATURE_MASK != 0;
        let features = layer.features & (SHAPE | flag(masked, MASK));
        let options =
            round | flag(masked, OPTION_MASKED) | flag(self.effects.overdraw, OPTION_OVERDRAW);
        let shader = |name| Shader(name, features, options);
        self.commands.pass(Pass::Raster);
        if self.raster != Raster::Hardware {
            self.for_list(shader("raster_small"), LIST_CLUSTERS)?;
        }
        if self.raster != Raster::Compute {
            let (arguments, offset) = self.scratch.arguments_for(LIST_HARDWARE_CLUSTERS);
            let draw = Draw::Indirect {
                frame: self.extents.size,
                cull_back: features & FEATURE_DOUBLE_SIDED == 0,
                arguments: (arguments, offset + offset_of!(Arguments, draw) as u64),
            };
            let scissor =
                if round == OPTION_BLENDED { self.extents.shaded } else { self.extents.drawn };
            self.commands.draw(
                self.pipeline(shader("raster")),
                &self.bindings,
                &[],
                scissor,
                draw,
            )?;
        }
        if features & STROKES != 0 {
            self.for_list(shader("raster_strokes"), LIST_STROKE_CLUSTERS)?;
        }

        self.commands.pass(Pass::RasterLarge);
        if round != OPTION_SECOND_ROUND {
            self.measure_lists()?;
            self.for_list(Shader("raster_setup", features & SHAPE, round), LIST_LARGE_PRIMITIVES)?;
            self.measure_lists()?;
        }
        self.for_list(shader("raster_bands"), LIST_BANDS)
    }
}
