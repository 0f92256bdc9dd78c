//! Records the passes that draw and colour symbols.

use std::ops::Range;

use anyhow::Result;

use crate::{
    gpu::Groups,
    render::{
        Background,
        extents::squares,
        layout::*,
        recording::{Recording, Shader},
    },
    scene::tracks::Chunk,
    timing::Pass,
};

/// The first batch has about one target for each this many pixels: enough to cover much of a frame.
const PIXELS_PER_TARGET: u64 = 32;
/// How far the graticule's lines and labels stand out from the background.
const CONTRASTS: [f32; 2] = [0.13, 0.55];

impl Recording<'_> {
    /// A crowd is drawn in batches of doubling size. Each skips the symbols that those before have
    /// covered, so time follows the symbols that show more than those that there are.
    pub(in crate::render) fn draw_symbols(&mut self) -> Result<()> {
        let Some((symbols, plotted)) = self.symbols.zip(self.shot.symbols.as_ref()) else {
            return Ok(());
        };
        self.bindings = symbols.bind(self.bindings.clone());
        let chunks = symbols.chunks_in_view;
        if chunks == 0 {
            return Ok(());
        }
        self.commands.pass(Pass::Symbols);
        let first_length =
            self.extents.size.area() / PIXELS_PER_TARGET / plotted.targets.chunks().len() as u64;
        let rounds = if self.scene.wide_atomics { &[0][..] } else { &[0, OPTION_SECOND_ROUND] };
        for &round in rounds {
            for (batch, slice) in (0..).zip(slices(first_length)) {
                if batch > 0 {
                    let tiles = squares(self.extents.drawn, TILE_SIDE);
                    self.for_rect(Shader("symbols_floor", 0, 0), tiles)?;
                }
                let (counter, length) = (4 * u64::from(LIST_SYMBOLS), slice.len() as u32);
                self.commands.fill(self.scratch.get("counters"), counter..counter + 4, 0);
                let push = [slice.start, length, chunks, u32::from(batch > 0)];
                self.for_threads(Shader("symbols_cull", 0, 0), &push, chunks * length)?;
                self.measure_lists()?;
                self.for_list(Shader("symbols_raster", 0, round), LIST_SYMBOLS)?;
            }
        }
        Ok(())
    }

    pub(in crate::render) fn shade_symbols(&mut self) -> Result<()> {
        let Some(symbols) = self.symbols else { return Ok(()) };
        self.commands.pass(Pass::Shade);
        let [lines, labels] = symbols.marks;
        // Marks of one dispatch may cross, so they share one ink.
        for ((first, count), contrast) in [(0, lines), (lines, labels)].into_iter().zip(CONTRASTS) {
            if count > 0 {
                let push = [first, ink(self.shot.background, contrast)];
                self.run(Shader("graticule", 0, 0), &push, Groups::Count(count))?;
            }
        }
        self.for_list(Shader("symbols_shade", 0, 0), LIST_SYMBOL_TILES)
    }
}

/// Parts a chunk from its end, where the targets on top are, into slices of doubling length.
fn slices(first_length: u64) -> impl Iterator<Item = Range<u32>> {
    const END: u32 = Chunk::LENGTH as u32;
    let first_length =
        first_length.next_power_of_two().clamp((END / 256).into(), END.into()) as u32;
    std::iter::successors(Some(END - first_length..END), |last| {
        (last.start > 0).then(|| 2 * last.start - END..last.start)
    })
}

/// A pixel that stands out from the background, by a share of the way to white or to black.
pub(super) fn ink(background: Background, contrast: f32) -> u32 {
    let Background::Color(color) = background else {
        return u32::from_le_bytes([255, 255, 255, (255.0 * contrast.max(0.3)) as u8]);
    };
    let opposite = if color.map(u32::from).iter().sum::<u32>() < 3 * 128 { 255.0 } else { 0.0 };
    let [red, green, blue] =
        color.map(|it| (f32::from(it) + (opposite - f32::from(it)) * contrast) as u8);
    u32::from_le_bytes([red, green, blue, 255])
}
