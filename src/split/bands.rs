//! Frames for files: in either pixel format, and in tiles when they are too large to hold.

use std::{collections::VecDeque, mem};

use anyhow::{Context, Result, ensure};

use super::{Engine, Frame, Request, frames::Area};
use crate::{
    error::invalid,
    gpu::is_out_of_memory,
    render::{FramePacket, PixelFormat},
    timing::FrameTiming,
    view::{MAX_POSTER_SIDE, Rect, Size},
};

/// The longest side that is drawn in one strip.
pub const MAX_TILE_SIDE: u32 = 8192;
/// Large enough that halos add little, and small enough that a row of them fits any host.
const POSTER_TILE_SIDE: u32 = 2048;
/// For a frame that the GPUs have no room to assemble in one strip.
const SMALL_TILE_SIDE: u32 = 512;
/// Tiles come out in order, so each GPU needs more than two to stay busy beside a slow one.
const TILES_IN_FLIGHT_PER_GPU: usize = 3;

/// Whole rows of a frame.
pub struct Band {
    /// Where they lie in the frame.
    pub rect: Rect,
    /// Tightly packed, from the top.
    pub pixels: Vec<u8>,
    /// One for each tile, from the left.
    pub timings: Vec<FrameTiming>,
}

impl Engine {
    /// Draws every request, and hands over each frame's rows from the top. Any frames in flight
    /// are dropped.
    ///
    /// A frame with a side over `tile_side`, or else over [`MAX_TILE_SIDE`], is drawn in square
    /// tiles and comes as one band for each row of them. It is never whole in memory, and its
    /// sides may reach [`MAX_POSTER_SIDE`]. Each tile goes to the GPU with the least to do. A
    /// smaller frame is drawn in tiles too, if the GPUs have no room to assemble it whole.
    pub fn stream_bands(
        &mut self,
        requests: impl IntoIterator<Item = Request>,
        format: PixelFormat,
        tile_side: Option<u32>,
        take: impl FnMut(Band) -> Result<()>,
    ) -> Result<()> {
        ensure!(
            tile_side.is_none_or(|side| (1..=MAX_TILE_SIDE).contains(&side)),
            invalid!("a tile's side must be from 1 to {MAX_TILE_SIDE} pixels")
        );
        self.frames.clear(&self.gpus);
        self.wait_for_scene()?;
        self.draw_bands(requests, format, tile_side, take)
            .inspect_err(|_| self.frames.clear(&self.gpus))
    }

    fn draw_bands(
        &mut self,
        requests: impl IntoIterator<Item = Request>,
        format: PixelFormat,
        mut tile_side: Option<u32>,
        mut take: impl FnMut(Band) -> Result<()>,
    ) -> Result<()> {
        let mut requests = requests.into_iter().fuse();
        let [mut waiting, mut launched]: [VecDeque<(FramePacket, Area)>; 2] = Default::default();
        let (mut row, mut finished) = (Row::default(), None);
        loop {
            loop {
                if waiting.is_empty()
                    && let Some(request) = requests.next()
                {
                    let packet = FramePacket { format, ..self.packet(&request, MAX_POSTER_SIDE)? };
                    if self.frames_in_flight() == 0 {
                        self.calibrate(&request)?;
                    }
                    let areas = areas(request.view.size, tile_side);
                    waiting.extend(areas.into_iter().map(|area| (packet.clone(), area)));
                }
                match waiting.pop_front_if(|(_, area)| self.has_room_for(area)) {
                    Some((packet, area)) => {
                        self.frames.launch(&mut self.gpus, packet.clone(), area)?;
                        launched.push_back((packet, area));
                    }
                    None => break,
                }
            }
            // Only now, so that the GPUs have work while the caller is busy.
            finished.take().map(&mut take).transpose()?;
            if self.frames_in_flight() == 0 {
                return Ok(());
            }
            match self.next_frame(true) {
                Ok(frame) => {
                    launched.pop_front();
                    finished = row.add(frame)?;
                }
                Err(error) if is_out_of_memory(&error) && can_be_tiled(&launched[0]) => {
                    self.frames.clear(&self.gpus);
                    tile_side = Some(SMALL_TILE_SIDE);
                    waiting = launched.drain(..).chain(waiting).flat_map(in_small_tiles).collect();
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn has_room_for(&self, area: &Area) -> bool {
        match area {
            Area::Tile(_) => {
                self.frames_in_flight()
                    < TILES_IN_FLIGHT_PER_GPU * self.schedule().working().count()
            }
            _ => self.has_room(),
        }
    }
}

fn can_be_tiled((packet, area): &(FramePacket, Area)) -> bool {
    let Size { width, height } = packet.view.size;
    matches!(area, Area::Frame) && width.max(height) > SMALL_TILE_SIDE
}

fn in_small_tiles(
    (packet, area): (FramePacket, Area),
) -> impl Iterator<Item = (FramePacket, Area)> {
    let tiles = match area {
        Area::Frame => areas(packet.view.size, Some(SMALL_TILE_SIDE)),
        tile => vec![tile],
    };
    tiles.into_iter().map(move |tile| (packet.clone(), tile))
}

/// Row by row, from the left.
fn areas(frame: Size, tile_side: Option<u32>) -> Vec<Area> {
    if frame.width.max(frame.height) <= tile_side.unwrap_or(MAX_TILE_SIDE) {
        return vec![Area::Frame];
    }
    let side = tile_side.unwrap_or(POSTER_TILE_SIDE);
    let starts = |length: u32| (0..length).step_by(side as usize);
    let tile = |x, y| Area::Tile(Rect { x, y, width: side, height: side }.intersect(frame.rect()));
    starts(frame.height).flat_map(|y| starts(frame.width).map(move |x| tile(x, y))).collect()
}

/// A band whose tiles are still arriving.
#[derive(Default)]
struct Row {
    pixels: Vec<u8>,
    timings: Vec<FrameTiming>,
}

impl Row {
    /// Returns the band once this tile completes it.
    fn add(&mut self, Frame { timing, image }: Frame) -> Result<Option<Band>> {
        let (frame, pixels) = (timing.view.size, image.context("a tile was not read back")?);
        let tile = match &timing.regions[..] {
            [only] => only.region,
            _ => frame.rect(),
        };
        if tile.width == frame.width {
            self.pixels = pixels.into_raw();
        } else {
            let pixel_bytes = pixels.len() / tile.area() as usize;
            let bytes = |pixels: u32| pixels as usize * pixel_bytes;
            self.pixels.resize(bytes(frame.width) * tile.height as usize, 0);
            let rows = self.pixels.chunks_exact_mut(bytes(frame.width));
            for (row, part) in rows.zip(pixels.chunks_exact(bytes(tile.width))) {
                row[bytes(tile.x)..bytes(tile.right())].copy_from_slice(part);
            }
        }
        self.timings.push(timing);
        Ok((tile.right() == frame.width).then(|| {
            let Self { pixels, timings } = mem::take(self);
            Band { rect: Rect { x: 0, width: frame.width, ..tile }, pixels, timings }
        }))
    }
}
