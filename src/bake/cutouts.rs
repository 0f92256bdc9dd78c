//! Images whose alpha decides what shows: the colour of their invisible texels, and how fine their
//! holes are.

use glam::Vec2;
use image::RgbaImage;
use rayon::prelude::*;

/// Gives each texel of zero alpha the colour of a visible neighbour or, without one, of the texel
/// over it in the next level. Filtering then mixes in no colour that should not show.
pub(super) fn bleed(level: &mut RgbaImage, coarser: &RgbaImage) {
    let (width, height) = level.dimensions();
    let around = |at: u32, side: u32| {
        [at.checked_sub(1).unwrap_or(side - 1), if at + 1 < side { at + 1 } else { 0 }]
    };
    let source = level.clone();
    let rows = level.par_chunks_exact_mut(4 * width as usize).with_min_len(32).enumerate();
    rows.for_each(|(y, row)| {
        let y = y as u32;
        for (x, texel) in (0..).zip(row.as_chunks_mut::<4>().0).filter(|(_, texel)| texel[3] == 0) {
            let ([left, right], [above, below]) = (around(x, width), around(y, height));
            let sides = [(left, y), (right, y), (x, above), (x, below)];
            let corners = [(left, above), (right, above), (left, below), (right, below)];
            let over = ((x / 2).min(coarser.width() - 1), (y / 2).min(coarser.height() - 1));
            let visible =
                sides.into_iter().chain(corners).map(|at| source[at]).find(|it| it[3] > 0);
            texel[..3].copy_from_slice(&visible.unwrap_or(coarser[over]).0[..3]);
        }
    });
}

/// How many of the image's typical holes or bars, whichever are thinner, would span each side. A
/// texel is solid from `cutoff` up.
pub(super) fn frequency(image: &RgbaImage, cutoff: u8) -> Vec2 {
    let (texels, width) = (image.as_chunks::<4>().0, image.width() as usize);
    let is_solid = |texel: &[u8; 4]| texel[3] >= cutoff;
    let edges = |step: usize| {
        texels.iter().zip(&texels[step..]).filter(|(a, b)| is_solid(a) != is_solid(b)).count()
    };
    let solid = texels.iter().filter(|texel| is_solid(texel)).count();
    let rarer = solid.min(texels.len() - solid).max(1);
    // Each run of the rarer kind has an edge at both ends.
    let runs = Vec2::new(edges(1) as f32, edges(width) as f32) / 2.0;
    runs / rarer as f32 * Vec2::new(width as f32, image.height() as f32)
}

#[cfg(test)]
mod tests {
    use image::Rgba;

    use super::*;

    #[test]
    fn bars_two_texels_wide_would_span_half_the_width() {
        let bars =
            RgbaImage::from_fn(64, 16, |x, _| Rgba([255 * u8::from((2..4).contains(&(x % 8))); 4]));
        assert_eq!(frequency(&bars, 128), Vec2::new(32.0, 0.0));
    }
}
