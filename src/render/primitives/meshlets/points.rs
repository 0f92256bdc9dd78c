//! Points and lines, whose width is in pixels.

use super::{
    cull::MeshletLists,
    raster::{RasterBindings, Rasterizer},
};
use crate::{
    layout::GROUP_SIZE,
    render::{
        Raster,
        context::Context,
        graph::{Threads, shaders::RasterPoints},
        scene::Shape,
    },
};

#[derive(Default)]
pub struct Points;

impl Rasterizer for Points {
    const SHAPE: Shape = Shape::Points;

    fn lists(cx: &mut Context, guess: u64) -> MeshletLists {
        MeshletLists {
            raster: Raster::Compute,
            compute: cx.graph.list(guess, GROUP_SIZE),
            hardware: cx.graph.list(0, 1),
        }
    }

    fn draw_small(
        cx: &mut Context,
        MeshletLists { compute: meshlets, .. }: MeshletLists,
        bindings: RasterBindings,
    ) {
        let RasterBindings { raster_output, visibility, features, is_blended, large_primitives } =
            bindings;
        let shader = RasterPoints {
            meshlets,
            large_primitives,
            raster_output,
            visibility,
            features,
            is_blended,
        };
        cx.graph.dispatch(Threads::List(meshlets.counter), shader);
    }
}
