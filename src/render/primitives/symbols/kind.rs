//! Draws and colours symbols.

use std::ops::Range;

use anyhow::Result;

use super::{
    graticule::Graticule,
    layer::{PackedTracks, SymbolLayer, SymbolSnapshot},
    resident::ResidentSymbols,
};
use crate::{
    layout::{SYMBOL_LANES, SymbolFrame, TILE_SIDE},
    render::{
        Background, FramePacket,
        context::Context,
        graph::{
            BufferHandle, Threads,
            shaders::{self, SymbolsCull, SymbolsFloor, SymbolsRaster, SymbolsShade},
        },
        passes::Shading,
        primitives::{Phase, PrimitiveKind},
        scene::split_precision,
        view::{RasterTargets, cells_touched},
    },
    scene::tracks::{Chunk, Space, Targets, map},
    timing::Pass,
    view::View,
};

/// The first slice has about one target for each this many pixels: enough to cover much of a frame.
const PIXELS_PER_TARGET: u64 = 32;
/// Room that spares most first frames from being drawn twice.
const FIRST_LIST_LENGTH: usize = 1 << 20;
/// How far the graticule's lines and labels stand out from the background.
const CONTRASTS: [f32; 2] = [0.13, 0.55];

#[derive(Default)]
pub struct Symbols {
    resident: Option<ResidentSymbols>,
    /// What the graph that is being declared holds.
    bound: Option<BoundSymbols>,
}

#[derive(Clone, Copy)]
struct BoundSymbols {
    symbols: shaders::Symbols,
    colors: BufferHandle<u32>,
    alphas: BufferHandle<u32>,
    /// The chunks of targets that may reach the region.
    chunks: BufferHandle<u32>,
    chunk_count: u32,
}

impl PrimitiveKind for Symbols {
    fn guess_work(&self, packet: &FramePacket) -> u64 {
        packet.primitives.symbols.as_ref().map_or(0, |snapshot| 16 * snapshot.targets.len() as u64)
    }

    fn update(&mut self, cx: &mut Context) -> Result<()> {
        let Some(snapshot) = &cx.packet.primitives.symbols else { return Ok(()) };
        let resident = match &mut self.resident {
            Some(resident) => resident,
            none => none.insert(ResidentSymbols::new(cx.gpu, cx.commands, snapshot)?),
        };
        let chunks =
            resident.upload_chunks(cx.commands, snapshot, &scaled_view(cx), cx.extents.drawn)?;
        let (constants, graph) = (constants(cx, snapshot), &mut cx.graph);
        self.bound = Some(BoundSymbols {
            symbols: shaders::Symbols {
                plot: graph.upload(&[constants]),
                targets: graph.import(&resident.targets),
                symbol_styles: graph.upload(&snapshot.styles),
            },
            colors: graph.import(&resident.colors),
            alphas: graph.import(&resident.alphas),
            chunks: graph.upload(&chunks),
            chunk_count: chunks.len() as u32,
        });
        Ok(())
    }

    /// A crowd is drawn in slices of doubling size. Each skips the symbols that those before have
    /// covered, so time follows the symbols that show more than those that there are.
    fn rasterize(
        &mut self,
        Context { graph, packet, extents, .. }: &mut Context,
        targets: RasterTargets,
        phase: Phase,
    ) {
        let bound = self.bound.filter(|it| it.chunk_count > 0 && matches!(phase, Phase::Late(_)));
        let Some((bound, snapshot)) = bound.zip(packet.primitives.symbols.as_ref()) else { return };
        let BoundSymbols { symbols, alphas, chunks, chunk_count, .. } = bound;
        let first_length =
            extents.size.area() / PIXELS_PER_TARGET / snapshot.targets.chunks().len() as u64;
        let tiles = cells_touched(extents.drawn, TILE_SIDE);
        let tile_floors = graph.buffer(tiles.area());
        graph.timer = Pass::Symbols;
        for visibility in targets.rounds() {
            for (index, slice) in slices(first_length).enumerate() {
                if index > 0 {
                    graph.dispatch(
                        Threads::Rect(tiles),
                        SymbolsFloor { visibility: targets.visibility, tile_floors },
                    );
                }
                let listed =
                    graph.list(snapshot.targets.len().min(FIRST_LIST_LENGTH) as u64, SYMBOL_LANES);
                let (slice_start, slice_length, has_floors) =
                    (slice.start, slice.len() as u32, u32::from(index > 0));
                let cull = SymbolsCull {
                    slice_start,
                    slice_length,
                    chunks,
                    chunk_count,
                    tile_floors,
                    has_floors,
                    listed,
                    symbols,
                };
                graph.dispatch(Threads::Count(chunk_count * slice_length), cull);
                graph.dispatch(
                    Threads::List(listed.counter),
                    SymbolsRaster { listed, symbol_alphas: alphas, visibility, symbols },
                );
            }
        }
    }

    fn first_ids(&self, packet: &FramePacket) -> Vec<u32> {
        packet.primitives.symbols.iter().map(|_| packet.primitives.first_symbol_id).collect()
    }

    fn shade(&self, cx: &mut Context, shading: &Shading) {
        let Some((bound, snapshot)) = self.bound.zip(cx.packet.primitives.symbols.as_ref()) else {
            return;
        };
        let (Shading { visibility, color, .. }, first_id) =
            (shading, cx.packet.primitives.first_symbol_id);
        cx.graph.timer = Pass::Shade;
        if snapshot.packed.tracks.space == Space::Map {
            let Graticule { lines, labels } =
                Graticule::of(&scaled_view(cx), cx.extents.scale.y.ceil() as i32);
            // Glyphs of one dispatch may cross, so they share one ink.
            for (all, contrast) in
                [lines, labels].into_iter().zip(CONTRASTS).filter(|(all, _)| !all.is_empty())
            {
                let (ink, glyphs) = (ink(cx.packet.background, contrast), cx.graph.upload(&all));
                let shader =
                    shaders::Graticule { ink, glyphs, visibility: *visibility, color: *color };
                cx.graph.dispatch(Threads::Groups(all.len() as u32), shader);
            }
        }
        let (tiles, own_pixel) = (
            shading.tiles.with_range_of(cx, first_id),
            shading.pixels_of(first_id..first_id + SymbolLayer::ID_COUNT),
        );
        cx.graph.dispatch(
            Threads::List(tiles.counter),
            SymbolsShade { symbol_colors: bound.colors, own_pixel, symbols: bound.symbols, tiles },
        );
    }
}

fn scaled_view(cx: &Context) -> View {
    View { size: cx.extents.size, ..cx.packet.view }
}

fn constants(Context { packet, extents, .. }: &Context, snapshot: &SymbolSnapshot) -> SymbolFrame {
    let PackedTracks { tracks, atlas, compass } = &*snapshot.packed;
    let (eye, is_map) = (packet.view.camera.viewpoint(), tracks.space == Space::Map);
    let (eye_high, eye_low) =
        split_precision(if is_map { eye.with_x(map::wrapped(eye.x)) } else { eye });
    SymbolFrame {
        eye_high: eye_high.into(),
        time: packet.view.time as f32,
        eye_low: eye_low.into(),
        scale: (packet.settings.symbol_scale * extents.scale.y) as f32,
        north: compass.north.as_vec3().into(),
        period: if is_map { map::WORLD as f32 } else { 0.0 },
        east: compass.east.as_vec3().into(),
        target_count: snapshot.targets.len() as u32,
        kind_count: tracks.symbols.len() as u32,
        affiliation_count: tracks.affiliations.len() as u32,
        cell_side: atlas.cell_side,
        selected_offset: Targets::MAX as u32,
        selection_color: ink(packet.background, 1.0),
        chunk_length: Chunk::LENGTH as u32,
        first_id: packet.primitives.first_symbol_id,
        unused: 0,
    }
}

/// Cuts a chunk from its end, where the targets on top are, into slices of doubling length.
fn slices(first_length: u64) -> impl Iterator<Item = Range<u32>> {
    const END: u32 = Chunk::LENGTH as u32;
    let first_length =
        first_length.next_power_of_two().clamp((END / 256).into(), END.into()) as u32;
    std::iter::successors(Some(END - first_length..END), |last| {
        (last.start > 0).then(|| 2 * last.start - END..last.start)
    })
}

/// A pixel that stands out from the background, by a share of the way to white or to black.
fn ink(background: Background, contrast: f32) -> u32 {
    let Background::Color(color) = background else {
        return u32::from_le_bytes([255, 255, 255, (255.0 * contrast.max(0.3)) as u8]);
    };
    let opposite = if color.map(u32::from).iter().sum::<u32>() < 3 * 128 { 255.0 } else { 0.0 };
    let [red, green, blue] =
        color.map(|it| (f32::from(it) + (opposite - f32::from(it)) * contrast) as u8);
    u32::from_le_bytes([red, green, blue, 255])
}
