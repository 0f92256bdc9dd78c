//! Rasterises culled meshlets. A shape's rasteriser draws small primitives itself, and lists large
//! ones, which are clipped and then filled in bands of rows.

use super::cull::{COVERAGE_FEATURES, MeshletLists};
use crate::{
    layout::*,
    render::{
        context::Context,
        graph::{
            List, Threads,
            shaders::{Features, RasterBands, RasterOutput, RasterSetup, Visibility},
        },
        primitives::Phase,
        scene::Shape,
        view::RasterTargets,
    },
    timing::Pass,
};

/// The features that an alpha mask adds to those of coverage.
const MASK_FEATURES: u32 = FEATURE_MASK
    | FEATURE_ATTRIBUTES
    | FEATURE_SECOND_UV
    | FEATURE_COLORS
    | FEATURE_ONLY_COLORS
    | FEATURE_ONLY_UVS
    | 1 << TEXTURE_BASE_COLOR;

pub trait Rasterizer: 'static {
    const SHAPE: Shape;

    fn update(&mut self, _: &mut Context) {}

    /// Lists for culling to fill, with about `guess` meshlets.
    fn lists(cx: &mut Context, guess: u64) -> MeshletLists;

    fn draw_small(cx: &mut Context, meshlets: MeshletLists, bindings: RasterBindings);
}

/// What every rasteriser is given.
#[derive(Clone, Copy)]
pub struct RasterBindings {
    pub raster_output: RasterOutput,
    pub visibility: Visibility,
    pub features: Features,
    pub is_blended: bool,
    pub large_primitives: List<PrimitiveId>,
}

pub fn draw<R: Rasterizer>(
    cx: &mut Context,
    targets: RasterTargets,
    phase: Phase,
    features: u32,
    meshlets: MeshletLists,
) {
    let RasterTargets { fragments, fragment_counts, counts_overdraw, overdraw, .. } = targets;
    let (is_masked, is_blended) =
        (features & FEATURE_MASK != 0, matches!(phase, Phase::Transparent(_)));
    let raster_output =
        RasterOutput { is_masked, fragments, fragment_counts, counts_overdraw, overdraw };
    let (coverage, features) = (
        (features & COVERAGE_FEATURES).into(),
        (features & (COVERAGE_FEATURES | flag(is_masked, MASK_FEATURES))).into(),
    );
    let guess = cx.extents.drawn.area() / 16;
    let large_primitives = cx.graph.list(guess, 1);
    let bands = cx.graph.list(guess, cx.tuning.threads_sharing_an_item());
    // The early phase only has to give the pyramid its depths.
    for visibility in
        targets.rounds().filter(|round| !round.writes_ids || matches!(phase, Phase::Late(_)))
    {
        cx.graph.timer = Pass::Raster;
        R::draw_small(
            cx,
            meshlets,
            RasterBindings { raster_output, visibility, features, is_blended, large_primitives },
        );
        cx.graph.timer = Pass::RasterLarge;
        if !visibility.writes_ids {
            cx.graph.dispatch(
                Threads::List(large_primitives.counter),
                RasterSetup { large_primitives, bands, features: coverage, is_blended },
            );
        }
        cx.graph.dispatch(
            Threads::List(bands.counter),
            RasterBands { bands, raster_output, visibility, features, is_blended },
        );
    }
}
