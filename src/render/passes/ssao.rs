//! Screen-space ambient occlusion (SSAO; Mittring, 2007). Shading blurs it as it reads it.

use super::tiles::Tiles;
use crate::{
    layout::{SSAO_BLUR_REACH, TILE_HAS_SURFACE},
    render::{
        FramePacket,
        context::Context,
        graph::{
            Threads,
            shaders::{Ssao, SsaoBlur},
        },
        view::RasterTargets,
    },
    timing::Pass,
};

/// How many pixels away SSAO reads, and how many its blur does.
pub fn reaches(packet: &FramePacket) -> [u32; 2] {
    if packet.settings.ssao_samples == 0 {
        [0; 2]
    } else {
        [radius_in_pixels(packet) as u32 + 1, SSAO_BLUR_REACH]
    }
}

pub fn record(
    cx: &mut Context,
    tiles: &Tiles,
    RasterTargets { visibility, .. }: RasterTargets,
) -> SsaoBlur {
    let sample_count = cx.packet.settings.ssao_samples;
    let has_ssao = sample_count > 0;
    let ssao = cx.graph.zeroed(u64::from(has_ssao) * cx.extents.ssao_rect.area());
    if has_ssao {
        cx.graph.timer = Pass::Ssao;
        let (tiles, radius_in_pixels) =
            (tiles.select(cx, TILE_HAS_SURFACE), radius_in_pixels(cx.packet));
        cx.graph.dispatch(
            Threads::List(tiles.counter),
            Ssao { radius_in_pixels, sample_count, visibility, ssao, tiles },
        );
    }
    SsaoBlur { has_ssao, ssao }
}

fn radius_in_pixels(packet: &FramePacket) -> f32 {
    (packet.settings.ssao_radius * 1e-3 * f64::from(packet.scaled_size().height)).max(1.0) as f32
}
