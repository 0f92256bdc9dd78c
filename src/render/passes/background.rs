//! What shows where nothing opaque is drawn.

use super::tiles::Tiles;
use crate::{
    layout::TILE_HAS_SKY,
    render::{
        Background, PixelFormat,
        context::Context,
        graph::{ImageHandle, Threads, shaders},
        view::RasterTargets,
    },
    timing::Pass,
};

pub fn clear(cx: &mut Context, color: ImageHandle) {
    let srgb = cx.packet.background.word();
    cx.graph.timer = Pass::Tiles;
    match cx.packet.format {
        PixelFormat::Srgb => cx.graph.fill(color.pixels, color.rect.area(), srgb),
        PixelFormat::Linear => {
            cx.graph.dispatch(Threads::Rect(color.rect), shaders::Background { srgb, color })
        }
    }
}

pub fn draw_sky(
    cx: &mut Context,
    tiles: &Tiles,
    RasterTargets { visibility, .. }: RasterTargets,
    color: ImageHandle,
) {
    if cx.packet.background == Background::Environment {
        let tiles = tiles.select(cx, TILE_HAS_SKY);
        cx.graph.dispatch(Threads::List(tiles.counter), shaders::Sky { visibility, color, tiles });
    }
}
