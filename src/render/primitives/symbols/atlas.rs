//! Symbols' pictures as shaders read them.

use glam::{DVec2, FloatExt};
use image::{
    Rgba, RgbaImage,
    imageops::{self, FilterType},
};
use rayon::prelude::*;

use crate::{layout::MIN_SYMBOL_LEVEL_SIDE, scene::tracks::Symbol};

/// Cells are 128 texels a side if a picture has that much detail and there are no more symbols
/// than this, and otherwise 64.
const MOST_LARGE_CELLS: usize = 1024;

/// A square cell for each symbol, as a run of levels from the smallest up. It is one array, so any
/// number of pages of symbols takes one binding and one pass.
pub(super) struct Atlas {
    pub cell_side: u32,
    /// In sRGB, premultiplied.
    pub colors: Vec<[u8; 4]>,
    /// The alphas of each texel and of those to its right, below it, and below to the right.
    pub alphas: Vec<[u8; 4]>,
}

impl Atlas {
    pub fn new(symbols: &[Symbol]) -> Self {
        let is_detailed = |symbol: &Symbol| symbol.image.width().max(symbol.image.height()) > 64;
        let is_large = symbols.len() <= MOST_LARGE_CELLS && symbols.iter().any(is_detailed);
        let cell_side = if is_large { 128 } else { 64 };
        let levels: Vec<_> =
            symbols.par_iter().flat_map_iter(|symbol| levels(&symbol.image, cell_side)).collect();
        let colors = levels.iter().flat_map(|level| level.pixels().map(|pixel| pixel.0)).collect();
        Self { cell_side, colors, alphas: levels.par_iter().flat_map_iter(alpha_quads).collect() }
    }

    /// Whether a symbol `side` pixels wide is drawn at a place in its square, from -0.5 to 0.5.
    pub fn covers(&self, kind: u16, side: f64, place: DVec2) -> bool {
        let level = (side.ceil() as u32).next_power_of_two();
        let level = level.clamp(MIN_SYMBOL_LEVEL_SIDE, self.cell_side);
        let texels_below = |side: u32| (side.pow(2) - MIN_SYMBOL_LEVEL_SIDE.pow(2)) / 3;
        let first = u32::from(kind) * texels_below(2 * self.cell_side) + texels_below(level);
        let last = DVec2::splat(f64::from(level - 1));
        let position = ((place + 0.5) * f64::from(level) - 0.5).clamp(DVec2::ZERO, last);
        let (texel, t) = (position.as_uvec2(), position.fract());
        let [a, b, c, d] = self.alphas[(first + texel.y * level + texel.x) as usize].map(f64::from);
        place.abs().max_element() <= 0.5 && a.lerp(b, t.x).lerp(c.lerp(d, t.x), t.y) > 127.5
    }
}

/// The picture in the middle of a square, at each size.
fn levels(image: &RgbaImage, cell_side: u32) -> impl Iterator<Item = RgbaImage> + use<> {
    let mut premultiplied = image.clone();
    for Rgba([red, green, blue, alpha]) in premultiplied.pixels_mut() {
        for channel in [red, green, blue] {
            *channel = ((u16::from(*channel) * u16::from(*alpha) + 127) / 255) as u8;
        }
    }
    let longest = image.width().max(image.height()).max(1);
    let [width, height] =
        [image.width(), image.height()].map(|it| (it * cell_side).div_ceil(longest));
    let fitted = imageops::resize(&premultiplied, width, height, FilterType::Triangle);
    let mut cell = RgbaImage::new(cell_side, cell_side);
    let [left, top] = [width, height].map(|side| i64::from(cell_side - side) / 2);
    imageops::replace(&mut cell, &fitted, left, top);
    let halved = |level: &RgbaImage| {
        let side = level.width() / 2;
        (side >= MIN_SYMBOL_LEVEL_SIDE).then(|| imageops::thumbnail(level, side, side))
    };
    std::iter::successors(Some(cell), halved).collect::<Vec<_>>().into_iter().rev()
}

fn alpha_quads(level: &RgbaImage) -> impl Iterator<Item = [u8; 4]> {
    let last = level.width() - 1;
    level.enumerate_pixels().map(move |(x, y, _)| {
        let alpha = |(right, down)| level[(last.min(x + right), last.min(y + down))][3];
        [(0, 0), (1, 0), (0, 1), (1, 1)].map(alpha)
    })
}
