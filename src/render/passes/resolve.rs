//! From each view's colours to the delivered pixels: rescaling, and averaging the samples.

use crate::{
    render::{
        context::Context,
        graph::{Image, Threads, shaders::Resolve},
    },
    timing::Pass,
};

/// The image that shading writes, then one for each post pass. The last is `output` itself where
/// nothing needs resolving.
pub fn images(cx: &mut Context, output: Image) -> Vec<Image> {
    let mut rects = [&[cx.extents.shaded], &cx.extents.post[..]].concat();
    let direct = rects.pop_if(|_| !is_needed(cx)).map(|_| output);
    let words = u64::from(cx.packet.format.words());
    rects
        .into_iter()
        .map(|rect| Image { pixels: cx.graph.buffer(words * rect.area()), rect })
        .chain(direct)
        .collect()
}

pub fn record(cx: &mut Context, source: Image, target: Image) {
    if is_needed(cx) {
        let (rescales, accumulates) = (rescales(cx), cx.packet.accumulates());
        let view_count = std::mem::replace(&mut cx.graph.views, 1);
        let sums = cx.graph.kept(u64::from(accumulates) * target.rect.area());
        cx.graph.timer = Pass::Resolve;
        cx.graph.dispatch(
            Threads::Rect(target.rect),
            Resolve { rescales, accumulates, view_count, source, sums, target },
        );
    }
}

fn is_needed(cx: &Context) -> bool {
    rescales(cx) || cx.packet.accumulates()
}

fn rescales(cx: &Context) -> bool {
    cx.extents.size != cx.packet.view.size
}
