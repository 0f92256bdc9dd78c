//! From each view's colours to the delivered pixels: rescaling, and averaging the samples.

use crate::render::{
    context::Context,
    graph::{ImageHandle, Threads, shaders::Resolve},
};

/// The image that shading writes, then one for each post pass. The last is `output` itself where
/// nothing needs resolving.
pub fn images(cx: &mut Context, output: ImageHandle) -> Vec<ImageHandle> {
    let mut rects = [&[cx.extents.shaded], &cx.extents.post[..]].concat();
    let direct = rects.pop_if(|_| !is_needed(cx)).map(|_| output);
    let words = u64::from(cx.packet.format.words());
    rects
        .into_iter()
        .map(|rect| ImageHandle { pixels: cx.graph.buffer(words * rect.area()), rect })
        .chain(direct)
        .collect()
}

pub fn record(cx: &mut Context, source: ImageHandle, target: ImageHandle) {
    if is_needed(cx) {
        let (rescales, accumulates) = (rescales(cx), cx.packet.accumulates());
        let view_count = cx.graph.views;
        cx.once(|Context { graph, .. }| {
            let sums = graph.kept(u64::from(accumulates) * target.rect.area());
            graph.dispatch(
                Threads::Rect(target.rect),
                Resolve { rescales, accumulates, view_count, source, sums, target },
            );
        });
    }
}

fn is_needed(cx: &Context) -> bool {
    rescales(cx) || cx.packet.accumulates()
}

fn rescales(cx: &Context) -> bool {
    cx.extents.size != cx.packet.view.size
}
