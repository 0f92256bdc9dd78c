//! Draws the render buckets of one shape.

use anyhow::Result;

use super::{
    cull::{Culling, cull},
    raster::{Rasterizer, draw},
};
use crate::{
    layout::{MESHLET_SIZE, TraversalItem},
    render::{
        FramePacket,
        context::Context,
        graph::{List, Threads, shaders::Shade},
        passes::Shading,
        primitives::{Phase, PrimitiveKind},
        scene::ShapeBuckets,
        view::RasterTargets,
    },
    timing::Pass,
};

#[derive(Default)]
pub struct Meshlets<R> {
    rasterizer: R,
    /// For each solid bucket, the nodes that early culling has left to late culling.
    deferred: Vec<List<TraversalItem>>,
}

impl<R: Rasterizer> Meshlets<R> {
    fn buckets(packet: &FramePacket) -> &ShapeBuckets {
        &packet.scene.shapes[R::SHAPE as usize]
    }
}

impl<R: Rasterizer> PrimitiveKind for Meshlets<R> {
    fn guess_work(&self, packet: &FramePacket) -> u64 {
        Self::buckets(packet).meshlet_count * u64::from(MESHLET_SIZE)
    }

    fn update(&mut self, cx: &mut Context) -> Result<()> {
        self.deferred.clear();
        self.rasterizer.update(cx);
        Ok(())
    }

    fn rasterize(&mut self, cx: &mut Context, targets: RasterTargets, phase: Phase) {
        let buckets = Self::buckets(cx.packet);
        let drawn = match phase {
            Phase::Transparent(_) => Vec::from_iter(&buckets.blended),
            _ => Vec::from_iter(buckets.solid()),
        };
        for (index, bucket) in drawn.into_iter().enumerate() {
            let culling = match phase {
                Phase::Early(hiz) => Culling::Early(hiz),
                // Without 64-bit atomics, ids must wait for every depth, so all that shows is drawn again.
                Phase::Late(Some(hiz)) if cx.tuning.has_64_bit_atomics => {
                    Culling::Late(hiz, Some(self.deferred[index]))
                }
                Phase::Late(Some(hiz)) | Phase::Transparent(Some(hiz)) => Culling::Late(hiz, None),
                Phase::Late(None) | Phase::Transparent(None) => Culling::Unoccluded,
            };
            let meshlets = R::lists(cx, bucket.guess_visible(cx.graph.views));
            self.deferred.push(cull(cx, bucket, culling, meshlets));
            draw::<R>(cx, targets, phase, bucket.features, meshlets);
        }
    }

    fn first_ids(&self, packet: &FramePacket) -> Vec<u32> {
        Self::buckets(packet).shaded.iter().map(|(ids, _)| ids.start).collect()
    }

    fn shade(&self, cx: &mut Context, shading: &Shading) {
        let Shading { lighting, ssao_blur, .. } = *shading;
        cx.graph.timer = Pass::Shade;
        for (ids, features) in &Self::buckets(cx.packet).shaded {
            let (tiles, own_pixel) =
                (shading.tiles.with_range_of(cx, ids.start), shading.pixels_of(ids.clone()));
            cx.graph.dispatch(
                Threads::List(tiles.counter),
                Shade { lighting, own_pixel, ssao_blur, tiles, features: (*features).into() },
            );
        }
    }
}
