//! What this package's own tests and benchmarks need beyond the public API.

use std::sync::Arc;

use anyhow::Result;

pub use crate::{render::tuning::Emulation, table::Table};
#[cfg(feature = "cli")]
pub mod analyze {
    pub use crate::analyze::*;
}
use crate::{
    gpu::{self, Buffer, Commands, Memory, Purpose},
    render::{Outcome, PackedScene, Raster, RegionOutput, Renderer, ResidentScene},
    scene::particles::Particle,
    split::{Options, Request},
    timing::PassTimes,
    view::Rect,
};

/// One renderer on one GPU, with no engine round it.
pub struct LoneRenderer {
    scene: PackedScene,
    resident: ResidentScene,
    renderer: Renderer,
    commands: Commands,
    output: RegionOutput,
    gpu: gpu::Gpu,
    scratch: Option<Buffer>,
}

impl LoneRenderer {
    /// On the first GPU that `options` choose, with this many threads if it is a software device.
    pub fn new(options: &Options, threads: usize, scene: PackedScene) -> Result<Self> {
        let adapters = gpu::discover(options.validate)?;
        let gpu = gpu::open(&options.gpus.choose(&adapters)?[..1], threads).remove(0)?;
        let resident = ResidentScene::new(&gpu, Arc::default(), Emulation::default(), None);
        let (commands, output) = (Commands::new(&gpu, Purpose::Draw)?, RegionOutput::new(&gpu)?);
        Ok(Self {
            scene,
            renderer: Renderer::new(&resident, Raster::Compute),
            resident,
            commands,
            output,
            gpu,
            scratch: None,
        })
    }

    pub fn adapter(&self) -> &gpu::Adapter {
        self.gpu.adapter()
    }

    /// Draws the first sample of a region, as often as it takes.
    pub fn draw(&mut self, request: &Request, region: Rect) -> Result<PassTimes> {
        let packet = self.scene.packet(request.view, request.settings, request.background)?;
        self.resident.update(&packet.scene, None)?;
        loop {
            self.commands.begin()?;
            self.renderer.record(
                &mut self.commands,
                &self.resident,
                &packet,
                (region, 0..1),
                &mut self.output,
            )?;
            self.commands.finish(None)?;
            if self.renderer.outcome(&self.output).0 == Outcome::Complete {
                return Ok(self.commands.elapsed()?.map(|it| it.passes).unwrap_or_default());
            }
        }
    }

    pub fn particles(&self, system: usize) -> Result<Vec<Particle>> {
        self.renderer.particles(system)
    }

    /// Sends bytes to the GPU, and waits for that.
    pub fn upload(&mut self, bytes: &[u8]) -> Result<()> {
        let kept = self.scratch.take().filter(|it| it.size() >= bytes.len() as u64);
        let buffer =
            kept.map_or_else(|| Buffer::new(&self.gpu, 2 * bytes.len() as u64, Memory::Local), Ok)?;
        self.commands.begin()?;
        self.commands.upload(bytes, self.scratch.insert(buffer), 0)?;
        self.commands.finish(None)
    }
}
