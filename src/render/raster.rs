//! Culls each layer of the scene to the region, and rasterises what is left.

use std::mem::offset_of;

use anyhow::Result;

use super::{
    Raster,
    layout::*,
    pack::Layer,
    recording::{Recording, Shader, arguments_offset, flag},
};
use crate::{gpu::Draw, timing::Pass};

const STROKES: u32 = FEATURE_POINTS | FEATURE_LINES;
/// All that decides which pixels a primitive covers, without and with an alpha mask.
const SHAPE: u32 = STROKES | FEATURE_DOUBLE_SIDED;
const MASK: u32 = FEATURE_MASK
    | FEATURE_ATTRIBUTES
    | FEATURE_SECOND_UV
    | FEATURE_COLORS
    | 1 << TEXTURE_BASE_COLOR;

impl Recording<'_> {
    /// Transparent fragments come last, so that hidden ones are never stored.
    pub fn rasterize(&mut self, raster: Raster) -> Result<()> {
        let outline = &self.scene.outline;
        for layer in [&outline.opaque, &outline.masked].into_iter().flatten() {
            self.cull(layer, raster)?;
            self.draw(layer, raster, 0)?;
            if !self.scene.wide_atomics {
                self.draw(layer, raster, OPTION_SECOND_ROUND)?;
            }
        }
        self.draw_particles()?;
        self.draw_symbols()?;
        if let Some(layer) = outline.blended.as_ref().filter(|_| self.effects.transparency) {
            self.cull(layer, raster)?;
            self.draw(layer, raster, OPTION_BLENDED)?;
        }
        Ok(())
    }

    fn cull(&mut self, layer: &Layer, raster: Raster) -> Result<()> {
        let features = layer.features & STROKES;
        let options = flag(raster == Raster::Hardware, OPTION_ALL_HARDWARE)
            | flag(raster == Raster::Mixed, OPTION_SOME_HARDWARE);
        self.commands.pass(Pass::Cull);
        self.commands.fill(self.scratch.get("counters"), 0..4 * u64::from(LIST_FRAGMENTS), 0);
        let batches = [layer.first_batch, layer.batch_count];
        let hiding = flag(self.effects.hiding, OPTION_HIDING);
        self.for_threads(Shader("cull_batches", features, hiding), &batches, layer.batch_count)?;
        self.measure_lists()?;
        self.for_list(Shader("cull_clusters", features, options), LIST_BATCHES)?;
        self.measure_lists()
    }

    fn draw(&mut self, layer: &Layer, raster: Raster, round: u32) -> Result<()> {
        let masked = layer.features & FEATURE_MASK != 0;
        let features = layer.features & (SHAPE | flag(masked, MASK));
        let options =
            round | flag(masked, OPTION_MASKED) | flag(self.effects.overdraw, OPTION_OVERDRAW);
        let shader = |name| Shader(name, features, options);
        self.commands.pass(Pass::Raster);
        if raster != Raster::Hardware {
            self.for_list(shader("raster_small"), LIST_CLUSTERS)?;
        }
        if raster != Raster::Compute {
            let offset =
                arguments_offset(LIST_HARDWARE_CLUSTERS) + offset_of!(Arguments, draw) as u64;
            let draw = Draw::Indirect {
                frame: self.extents.size,
                cull_back: features & FEATURE_DOUBLE_SIDED == 0,
                arguments: (self.scratch.get("arguments"), offset),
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
