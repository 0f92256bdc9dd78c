//! Records a region of a frame on one GPU, and reads what became of it.

use std::ops::Range;

use anyhow::Result;

use super::{
    FramePacket, PixelFormat, Raster,
    context::Context,
    frame,
    graph::{Graph, ImageHandle, ListCounts, Outcome, TransientMemory, shaders, with_headroom},
    passes::lights,
    primitives::{self, PrimitiveKind},
    scene::ResidentScene,
    tuning::Tuning,
    view::{self, DepthRange, Extents, hiz::HizHistory},
};
use crate::{
    gpu::{Buffer, Commands, Gpu, Memory},
    layout::{MAX_VIEWS, Work},
    timing::{CellWork, WorkGrid},
    view::{Projection, Rect},
};

/// All that one GPU keeps between frames besides the scene. It can be dropped to free memory.
pub struct Renderer {
    pub(super) gpu: Gpu,
    tuning: Tuning,
    raster: Raster,
    memory: TransientMemory,
    hiz: HizHistory,
    pub(super) kinds: Vec<Box<dyn PrimitiveKind>>,
}

/// Where one submission leaves its results. Each that is in flight needs its own.
pub struct RegionOutput {
    /// The region's rows, tightly packed, in the packet's format.
    pub pixels: Buffer,
    /// If set, the pixels go here instead of `pixels`. It must be large enough.
    pub direct: Option<Buffer>,
    lists: ListCounts,
    work: Buffer,
    cell_count: usize,
    drawn_pixels: u64,
    depth_range: DepthRange,
}

impl RegionOutput {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            pixels: Buffer::new(gpu, 0, Memory::Shader { texel_words: 1 })?,
            direct: None,
            lists: ListCounts::default(),
            work: Buffer::new(
                gpu,
                u64::from(WorkGrid::MAX_SIDE).pow(2) * size_of::<Work>() as u64,
                Memory::Readback,
            )?,
            cell_count: 0,
            drawn_pixels: 0,
            depth_range: DepthRange::default(),
        })
    }
}

impl Renderer {
    pub fn new(scene: &ResidentScene, raster: Raster) -> Self {
        let (gpu, tuning) = (scene.gpu.clone(), scene.tuning);
        let memory = TransientMemory::new(&gpu, tuning.max_buffer_bytes);
        Self {
            gpu,
            tuning,
            raster,
            memory,
            hiz: HizHistory::default(),
            kinds: primitives::all_kinds(),
        }
    }

    /// How many samples of a region can be drawn at once. Zero if even one overfills the per-pixel
    /// buffers, so that the region must be drawn in strips.
    pub fn batch_size(&self, packet: &FramePacket, region: Rect) -> u32 {
        let extents = Extents::new(packet, region, &frame::reaches(packet));
        let wanted = if self.is_batched(packet) { extents.max_views() } else { 1 };
        let view_bytes = (8 * extents.drawn.area()).max(16 * region.area());
        (self.tuning.max_buffer_bytes / view_bytes).min(wanted.into()) as u32
    }

    /// A rough count of the operations in one sample of a whole frame, for use before any is timed.
    pub fn guess_work(&self, packet: &FramePacket) -> u64 {
        let per_pixel =
            1 + lights::guess_per_pixel(packet) + u64::from(packet.settings.ssao_samples / 16);
        packet.scaled_size().area() * per_pixel
            + self.kinds.iter().map(|kind| kind.guess_work(packet)).sum::<u64>()
    }

    /// Records some samples of a region as one batch of views. They add to the samples before them,
    /// and so must come in order. `scene` must be up to date with the packet when they run.
    pub fn record(
        &mut self,
        commands: &mut Commands,
        scene: &ResidentScene,
        packet: &FramePacket,
        (region, samples): (Rect, Range<u32>),
        output: &mut RegionOutput,
    ) -> Result<()> {
        let (extents, is_batched) =
            (Extents::new(packet, region, &frame::reaches(packet)), self.is_batched(packet));
        let bytes = packet.format.bytes(region.area());
        if output.direct.is_none() && output.pixels.size() < bytes {
            let size = with_headroom(bytes, self.tuning.max_buffer_bytes);
            output.pixels = Buffer::new(&self.gpu, size, Memory::Shader { texel_words: 1 })?;
        }
        output.cell_count = WorkGrid::over(packet.view.size).cell_count();
        (output.drawn_pixels, output.depth_range) =
            (extents.drawn.area(), DepthRange::of(&packet.view.camera));

        let fits_hardware =
            extents.size.width.max(extents.size.height) <= self.gpu.max_raster_side();
        let mut cx = Context {
            graph: Graph::new(&mut self.memory, samples.len() as u32),
            commands,
            packet,
            extents: &extents,
            gpu: &self.gpu,
            tuning: self.tuning,
            raster: if fits_hardware { self.raster } else { Raster::Compute },
        };
        let mut views =
            Vec::from_iter(samples.map(|sample| view::uniforms(packet, &extents, sample)));
        let hiz = self.hiz.reproject(&mut cx, &mut views)?;
        if is_batched {
            // Shaders that serve the whole batch look at every entry.
            views.resize(MAX_VIEWS as usize, views[0]);
        }
        let (heap, texture) = scene.bind(&mut cx.graph, &packet.scene);
        let view = shaders::View {
            views: cx.graph.upload(&views),
            is_orthographic: matches!(
                packet.view.camera.projection,
                Projection::Orthographic { .. }
            ),
            is_linear: packet.format == PixelFormat::Linear,
        };
        let cells = output.cell_count as u64;
        let work = cx.graph.zeroed(cells);
        cx.graph.globals = Some(shaders::Globals {
            is_batched,
            is_software: self.tuning.is_software,
            heap,
            texture,
            view,
            work,
        });

        let pixels = cx.graph.import(output.direct.as_ref().unwrap_or(&output.pixels));
        frame::record(&mut cx, &mut self.kinds, hiz, ImageHandle { pixels, rect: region })?;
        // The first view's work stands for that of the rest.
        cx.graph.copy(work, 0..cells, &output.work);
        cx.graph.execute(cx.commands, &mut output.lists)
    }

    /// What became of a submission that has finished, and the work in each cell of the frame's grid.
    pub fn outcome(&mut self, output: &RegionOutput) -> (Outcome, Vec<CellWork>) {
        let work: Vec<Work> = output.work.read(output.cell_count);
        self.hiz.observe(&work, output.drawn_pixels, self.gpu.is_software());
        let cell = |work: &Work| CellWork {
            clusters: work.meshlets,
            triangles: work.triangles,
            large_tiles: work.large_tiles,
            pixels: work.pixels,
            lights: work.lights,
            fragments: work.fragments,
            distance: output.depth_range.distance_from_eye(work.nearest_depth),
        };
        (self.memory.check(&output.lists), work.iter().map(cell).collect())
    }

    /// Whether to use the batched pipelines. This must not depend on the region, or a split could
    /// change rounding. A software device has no fixed costs worth saving.
    fn is_batched(&self, packet: &FramePacket) -> bool {
        packet.accumulates() && !self.tuning.is_software
    }
}
