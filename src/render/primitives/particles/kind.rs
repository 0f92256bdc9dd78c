//! Steps, draws and shades particles.

use anyhow::Result;

use super::pool::Pool;
use crate::{
    gpu::AdapterKind,
    layout::{GROUP_SIZE, PARTICLE_BLOCK_SIZE, ParticleBlock, ParticleFrame},
    render::{
        FramePacket,
        context::Context,
        graph::{
            BufferHandle, List, Threads,
            shaders::{self, *},
        },
        passes::Shading,
        primitives::{Phase, PrimitiveKind},
        view::RasterTargets,
    },
    timing::Pass,
};

/// Room that spares most first frames from being drawn twice.
const FIRST_BAND_COUNT: u64 = 1 << 12;

#[derive(Default)]
pub struct Particles {
    pub(super) pools: Vec<Pool>,
    /// The timeline's revision that the pools were simulated under.
    revision: Option<u64>,
    /// The systems in the graph that is being declared.
    pub(super) bound: Vec<BoundSystem>,
}

#[derive(Clone, Copy)]
pub(super) struct BoundSystem {
    pub constants: ParticleFrame,
    particles: shaders::Particles,
    boxes: BufferHandle<ParticleBlock>,
    column: Column,
}

impl Particles {
    fn live(&self) -> impl Iterator<Item = BoundSystem> {
        self.bound.iter().copied().filter(|system| system.constants.block_count > 0)
    }
}

impl PrimitiveKind for Particles {
    fn guess_work(&self, packet: &FramePacket) -> u64 {
        packet.primitives.particles.systems.iter().map(|system| u64::from(system.id_count())).sum()
    }

    fn update(&mut self, cx: &mut Context) -> Result<()> {
        let posed = &cx.packet.primitives.particles;
        let is_void = self.revision.replace(posed.revision) != Some(posed.revision);
        let (steps_behind, mut first_id) =
            (cx.graph.counter(step_budget(cx), 1), cx.packet.scene.id_end);
        self.bound.clear();
        cx.graph.timer = Pass::Simulate;
        for (index, system) in posed.systems.iter().enumerate() {
            let constants = system.constants(cx.packet.view.camera.viewpoint(), first_id);
            first_id += system.id_count();
            if index == self.pools.len() {
                self.pools.push(Pool::new(cx.gpu, constants.pool_blocks)?);
            }
            let (graph, pool) = (&mut cx.graph, &self.pools[index]);
            if is_void {
                // This marks every block as stale, by dating it 2³¹ steps away.
                let words = graph.import(&pool.boxes);
                graph.fill(words, pool.boxes.size() / 4, constants.step ^ 1 << 31);
            }
            let (positions, velocities) =
                (graph.import(&pool.positions), graph.import(&pool.velocities));
            let particles =
                shaders::Particles { particles: graph.upload(&[constants]), positions, velocities };
            let column =
                Column { moments: graph.upload(&system.moments), is_pumped: system.is_pumped };
            let boxes = graph.import(&pool.boxes);
            self.bound.push(BoundSystem { constants, particles, boxes, column });
            if constants.block_count > 0 {
                let (blocks, threads) =
                    (block_list(cx, &constants), Threads::Count(constants.block_count));
                cx.graph.dispatch(
                    threads,
                    ParticlesCull {
                        is_for_drawing: false,
                        blocks,
                        steps_behind,
                        boxes,
                        column,
                        particles,
                    },
                );
                let step = ParticlesStep {
                    wall_count: system.wall_count,
                    has_turbulence: system.has_turbulence,
                    blocks,
                    new_positions: positions,
                    new_velocities: velocities,
                    boxes,
                    column,
                    particles,
                };
                cx.graph.dispatch(Threads::List(blocks.counter), step);
                cx.graph.dispatch(
                    threads,
                    ParticlesBound { blocks, new_boxes: boxes, boxes, particles },
                );
            }
        }
        Ok(())
    }

    fn rasterize(&mut self, cx: &mut Context, targets: RasterTargets, phase: Phase) {
        for BoundSystem { constants, particles, boxes, column } in
            self.live().filter(|_| matches!(phase, Phase::Late(_)))
        {
            let (blocks, steps_behind) = (block_list(cx, &constants), cx.graph.counter(0, 1));
            let (graph, column) = (&mut cx.graph, Column { is_pumped: false, ..column });
            let bands = graph.list(FIRST_BAND_COUNT, cx.tuning.threads_sharing_an_item());
            graph.timer = Pass::Particles;
            graph.dispatch(
                Threads::Count(constants.block_count),
                ParticlesCull {
                    is_for_drawing: true,
                    blocks,
                    steps_behind,
                    boxes,
                    column,
                    particles,
                },
            );
            for visibility in targets.rounds() {
                graph.dispatch(
                    Threads::List(blocks.counter),
                    ParticlesDraw { blocks, bands, boxes, particles, visibility },
                );
                graph.dispatch(
                    Threads::List(bands.counter),
                    ParticlesBands { bands, particles, visibility },
                );
            }
        }
    }

    fn first_ids(&self, _: &FramePacket) -> Vec<u32> {
        self.live().take(1).map(|system| system.constants.first_id).collect()
    }

    fn shade(&self, cx: &mut Context, shading: &Shading) {
        let Shading { lighting, ssao_blur, .. } = *shading;
        let Some(first) = self.live().next() else { return };
        cx.graph.timer = Pass::Shade;
        let tiles = shading.tiles.with_range_of(cx, first.constants.first_id);
        for BoundSystem {
            constants: ParticleFrame { first_id, pool_blocks, .. }, particles, ..
        } in self.live()
        {
            let own_pixel =
                shading.pixels_of(first_id..first_id + pool_blocks * PARTICLE_BLOCK_SIZE);
            let shader = ParticlesShade {
                lighting,
                own_pixel,
                ssao_blur,
                particles,
                tiles,
                features: 0.into(),
            };
            cx.graph.dispatch(Threads::List(tiles.counter), shader);
        }
    }
}

fn block_list(cx: &mut Context, constants: &ParticleFrame) -> List<u32> {
    cx.graph.list(constants.pool_blocks.into(), GROUP_SIZE)
}

/// The steps of whole blocks that one submission may catch up by. A slow GPU of its kind takes a
/// few tenths of a second for them, and desktops reset one that takes about two seconds.
fn step_budget(cx: &Context) -> u32 {
    let particle_steps = cx.tuning.emulation.max_particle_steps.or(match cx.gpu.adapter().kind {
        AdapterKind::Cpu => None,
        AdapterKind::Discrete => Some(1 << 30),
        _ => Some(1 << 28),
    });
    particle_steps.map_or(u32::MAX, |steps| steps / PARTICLE_BLOCK_SIZE)
}
