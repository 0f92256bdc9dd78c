//! Targets and their symbols in one GPU's memory.

use std::sync::{Arc, Weak};

use anyhow::{Result, ensure};
use glam::DVec2;
use indicatif::HumanBytes;

use super::layer::SymbolSnapshot;
use crate::{
    error::too_large,
    gpu::{Buffer, Commands, Gpu, Memory},
    layout::MAX_SYMBOL_SIDE,
    scene::tracks::{Chunk, Space, Target, map},
    view::{Bounds, Projection, Rect, View},
};

const CHUNK_BYTES: u64 = (Chunk::LENGTH * size_of::<Target>()) as u64;

pub struct ResidentSymbols {
    gpu: Gpu,
    pub colors: Buffer,
    pub alphas: Buffer,
    pub targets: Buffer,
    /// The chunk that each place in `targets` holds. One that is out of view may be stale.
    chunks: Vec<Weak<Chunk>>,
}

impl ResidentSymbols {
    pub fn new(gpu: &Gpu, commands: &mut Commands, snapshot: &SymbolSnapshot) -> Result<Self> {
        let mut upload = |texels: &[[u8; 4]]| -> Result<Buffer> {
            let buffer =
                Buffer::new(gpu, size_of_val(texels) as u64, Memory::Shader { texel_words: 1 })?;
            commands.upload(texels.as_flattened(), &buffer, 0)?;
            Ok(buffer)
        };
        Ok(Self {
            gpu: gpu.clone(),
            colors: upload(&snapshot.packed.atlas.colors)?,
            alphas: upload(&snapshot.packed.atlas.alphas)?,
            targets: Buffer::new(gpu, 0, Memory::Shader { texel_words: 4 })?,
            chunks: Vec::new(),
        })
    }

    /// Brings the chunks that may reach `region` up to date, and lists them.
    pub fn upload_chunks(
        &mut self,
        commands: &mut Commands,
        snapshot: &SymbolSnapshot,
        view: &View,
        region: Rect,
    ) -> Result<Vec<u32>> {
        let chunks = snapshot.targets.chunks();
        self.make_room(chunks.len())?;
        let space = snapshot.packed.tracks.space;
        let mut in_view = Vec::new();
        for ((index, chunk), held) in (0..).zip(chunks).zip(&mut self.chunks) {
            if !may_reach(chunk.bounds_at(view.time), space, view, region) {
                continue;
            }
            if held.as_ptr() != Arc::as_ptr(chunk) {
                let offset = u64::from(index) * CHUNK_BYTES;
                commands.upload(bytemuck::cast_slice(&chunk.targets), &self.targets, offset)?;
                *held = Arc::downgrade(chunk);
            }
            in_view.push(index);
        }
        Ok(in_view)
    }

    fn make_room(&mut self, chunks: usize) -> Result<()> {
        if chunks <= self.chunks.len() {
            return Ok(());
        }
        let (needed, room) = (chunks as u64 * CHUNK_BYTES, self.gpu.max_texel_bytes());
        ensure!(
            needed <= room,
            too_large!(
                "the targets need {}, and it has room for {}; show fewer",
                HumanBytes(needed),
                HumanBytes(room)
            )
        );
        let size = (needed + needed / 8).min(room);
        self.targets = Buffer::new(&self.gpu, size, Memory::Shader { texel_words: 4 })?;
        self.chunks = (0..size / CHUNK_BYTES).map(|_| Weak::new()).collect();
        Ok(())
    }
}

/// Whether a symbol somewhere in a box could touch a region.
fn may_reach(mut bounds: Bounds, space: Space, view: &View, region: Rect) -> bool {
    if bounds.is_empty() {
        return false;
    }
    if space == Space::Map {
        // Each target is drawn within half a world of the eye, so a box may fall into two parts.
        let (eye, half) = (view.camera.eye.x, map::WORLD / 2.0);
        let west = eye + map::wrapped(bounds.min.x - eye);
        let east = west + bounds.max.x - bounds.min.x;
        let is_whole = eye - half < west - 1e-3 && east + 1e-3 < eye + half;
        (bounds.min.x, bounds.max.x) =
            if is_whole { (west, east) } else { (eye - half, eye + half) };
    }
    let projector = view.projector();
    let corners = bounds.corners().map(|corner| projector.project(corner));
    let is_perspective = matches!(view.camera.projection, Projection::Perspective { .. });
    if is_perspective && corners.iter().any(|&(_, distance)| distance <= 0.0) {
        return corners.iter().any(|&(_, distance)| distance > 0.0);
    }
    let margin = f64::from(MAX_SYMBOL_SIDE) * 0.75;
    let start = DVec2::new(region.x.into(), region.y.into()) - margin;
    let end = DVec2::new(region.right().into(), region.bottom().into()) + margin;
    let all_lie = |beyond: &dyn Fn(DVec2) -> bool| corners.iter().all(|&(pixel, _)| beyond(pixel));
    !(0..2).any(|axis| all_lie(&|at| at[axis] < start[axis]) || all_lie(&|at| at[axis] > end[axis]))
}
