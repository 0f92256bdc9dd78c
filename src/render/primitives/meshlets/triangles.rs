//! Triangles, drawn by a compute rasteriser, by the hardware one, or by each where it is faster.

use super::{
    cull::MeshletLists,
    deform::Deformer,
    raster::{RasterBindings, Rasterizer},
};
use crate::{
    layout::{FEATURE_DOUBLE_SIDED, MESHLET_SIZE},
    render::{
        Raster,
        context::Context,
        graph::{
            Threads,
            shaders::{RasterHardware, RasterTriangles},
        },
        scene::Shape,
    },
};

#[derive(Default)]
pub struct Triangles {
    deformer: Deformer,
}

impl Rasterizer for Triangles {
    const SHAPE: Shape = Shape::Triangles;

    /// This also poses points and lines, which share the scene's list of deformations.
    fn update(&mut self, cx: &mut Context) {
        self.deformer.update(cx);
    }

    fn lists(cx: &mut Context, guess: u64) -> MeshletLists {
        MeshletLists {
            raster: cx.raster,
            compute: cx.graph.list(guess, cx.tuning.threads_sharing_an_item()),
            hardware: cx
                .graph
                .draw_list(guess * u64::from(cx.raster != Raster::Compute), 3 * MESHLET_SIZE),
        }
    }

    fn draw_small(
        cx: &mut Context,
        MeshletLists { raster, compute, hardware }: MeshletLists,
        bindings: RasterBindings,
    ) {
        let RasterBindings { raster_output, visibility, features, is_blended, large_primitives } =
            bindings;
        if raster != Raster::Hardware {
            let shader = RasterTriangles {
                meshlets: compute,
                large_primitives,
                raster_output,
                visibility,
                features,
                is_blended,
            };
            cx.graph.dispatch(Threads::List(compute.counter), shader);
        }
        if raster != Raster::Compute {
            let cull_back = features.used_features & FEATURE_DOUBLE_SIDED == 0;
            let shader = RasterHardware {
                meshlets: hardware,
                raster_output,
                visibility,
                features,
                is_blended,
            };
            let scissor = if is_blended { cx.extents.shaded } else { cx.extents.drawn };
            cx.graph.draw(hardware.counter, cx.extents.size, scissor, cull_back, shader);
        }
    }
}
