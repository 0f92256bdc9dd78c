//! The order of the passes.

use anyhow::Result;

use super::{
    FramePacket,
    context::Context,
    graph::{BufferHandle, ImageHandle},
    passes::{
        self, PostPass, Shading, background, guides, lights, resolve, ssao, tiles, transparency,
    },
    primitives::{Phase, PrimitiveKind},
    view::{RasterTargets, Reaches, hiz},
};
use crate::timing::Pass;

/// These run in turn on each view's finished colours.
const POST_PASSES: &[&dyn PostPass] = &[
    // Anti-aliasing comes first, while edges are still sharp.
    &passes::mlaa::Mlaa,
];

/// Declares all the work of one batch of views, whose pixels end in `output`.
pub(super) fn record(
    cx: &mut Context,
    kinds: &mut [Box<dyn PrimitiveKind>],
    hiz: Option<BufferHandle<u32>>,
    output: ImageHandle,
) -> Result<()> {
    let images = resolve::images(cx, output);
    let (color, targets) = (images[0], RasterTargets::new(cx));
    background::clear(cx, color);

    cx.once(|cx| kinds.iter_mut().try_for_each(|kind| kind.update(cx)))?;

    let mut rasterize = |cx: &mut Context, phase| {
        kinds.iter_mut().for_each(|kind| kind.rasterize(cx, targets, phase))
    };
    if let Some(hiz) = hiz {
        rasterize(cx, Phase::Early(hiz));
        hiz::build(cx, targets.visibility, hiz);
    }
    rasterize(cx, Phase::Late(hiz));
    if targets.has_fragments {
        rasterize(cx, Phase::Transparent(hiz));
    }

    let first_ids = kinds.iter().flat_map(|kind| kind.first_ids(cx.packet)).collect();
    let tiles = tiles::classify(cx, targets, first_ids);
    background::draw_sky(cx, &tiles, targets, color);
    let fragments = transparency::sort(cx, targets, &tiles);
    let (lighting, ssao_blur) = (lights::bin(cx, &tiles), ssao::record(cx, &tiles, targets));
    let shading =
        Shading { tiles: &tiles, visibility: targets.visibility, color, lighting, ssao_blur };
    kinds.iter().for_each(|kind| kind.shade(cx, &shading));

    guides::draw_grid(cx, targets, color);
    transparency::blend(cx, fragments, &shading);
    guides::inspect(cx, targets, fragments, color);
    guides::draw_axes(cx, color);

    cx.graph.timer = Pass::Resolve;
    let post_passes = POST_PASSES.iter().filter(|pass| pass.reach(cx.packet).is_some());
    for (pass, pair) in post_passes.zip(images.windows(2)) {
        pass.record(cx, pair[0], pair[1]);
    }
    resolve::record(cx, images[images.len() - 1], output);
    Ok(())
}

pub(super) fn reaches(packet: &FramePacket) -> Reaches {
    let [ssao, ssao_blur] = ssao::reaches(packet);
    Reaches {
        ssao,
        ssao_blur,
        post: POST_PASSES.iter().filter_map(|pass| pass.reach(packet)).collect(),
    }
}

/// The pixels that a region must also draw on each side.
pub fn halo(packet: &FramePacket) -> u32 {
    (f64::from(reaches(packet).total()) / packet.settings.render_scale) as u32
}
