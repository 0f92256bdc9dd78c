//! The queue of frames in flight, which come out assembled and in order.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use image::RgbaImage;

use super::planner::{Plan, Planner};
use crate::{
    balance::{BadSplit, Pacer},
    error::too_large,
    gpu::is_out_of_memory,
    render::{FramePacket, PackedScene, halo},
    span::Activity,
    split::gpus::{GpuId, GpuPool, Job, Order, TransferBuffer, is_too_large},
    timing::{FrameTiming, RegionTiming},
    view::Rect,
};

pub struct Frame {
    pub timing: FrameTiming,
    /// In sRGB with straight alpha, if it was asked for.
    pub image: Option<RgbaImage>,
}

pub struct FrameQueue {
    pub planner: Planner,
    /// The time that the primary last took to present, which it cannot spend on drawing.
    pub present_ms: f64,
    pub(super) in_flight: VecDeque<FrameInFlight>,
    /// How many times smaller than usual submissions are, until the next scene.
    pub(super) back_off: u64,
    /// GPUs that have no memory to draw this scene in, but must stay to present it.
    pub(super) cannot_draw: Vec<GpuId>,
    frame_count: u64,
    ticket_count: u64,
    /// Spaces frames evenly, on a clock that starts whenever the GPUs were last idle.
    pacer: (Pacer, Instant),
}

/// What a frame draws.
#[derive(Clone, Copy)]
pub enum Area {
    /// The whole frame, split by the schedule, which then learns from it.
    Frame,
    /// A region of the frame, on the GPU at this position.
    Alone(usize, Rect),
    /// A tile that is assembled apart from the rest, on whichever GPU has the least to do.
    Tile(Rect),
}

/// A frame that has been submitted and not yet assembled.
pub(super) struct FrameInFlight {
    number: u64,
    /// New each time that the frame is assigned, so that answers to an earlier assignment are ignored.
    ticket: u64,
    packet: FramePacket,
    submitted: Instant,
    /// When its regions had been handed out.
    assigned: Instant,
    parts: Vec<Part>,
    area: Area,
    /// When its latest region was finished, and when it should be shown.
    drawn: Instant,
    due: Option<Instant>,
    /// Why it is too large to draw. The caller hears of it when the frame's turn comes.
    pub error: Option<anyhow::Error>,
    /// The GPUs that had no memory to draw it in. Another then draws all of it, which
    /// shows whether they or the frame are to blame.
    pub out_of_memory: Vec<GpuId>,
    /// How many GPUs have had no room to assemble it.
    pub primaries_tried: usize,
}

impl FrameInFlight {
    /// The pixels that are assembled together.
    fn canvas(&self) -> Rect {
        match self.area {
            Area::Tile(tile) => tile,
            Area::Frame | Area::Alone(..) => self.packet.view.size.rect(),
        }
    }
}

struct Part {
    gpu: GpuId,
    transfer: TransferBuffer,
    timing: Option<RegionTiming>,
}

impl FrameQueue {
    pub fn new(gpus: &GpuPool) -> Self {
        let mut planner = Planner::new(&gpus.options);
        planner.restart(gpus.members.len());
        let (in_flight, cannot_draw, pacer) =
            (VecDeque::new(), Vec::new(), (Pacer::default(), Instant::now()));
        Self {
            planner,
            present_ms: 0.0,
            in_flight,
            back_off: 1,
            cannot_draw,
            frame_count: 0,
            ticket_count: 0,
            pacer,
        }
    }

    pub fn len(&self) -> usize {
        self.in_flight.len()
    }

    /// Forgets what earlier scenes have taught it.
    pub fn begin_scene(&mut self, gpus: &GpuPool, scene: Option<&PackedScene>) {
        (self.back_off, self.cannot_draw) = (1, Vec::new());
        self.planner.landmarks = scene.map_or(Vec::new(), |it| it.landmarks().to_vec());
        self.planner.restart(gpus.members.len());
    }

    pub fn launch(&mut self, gpus: &mut GpuPool, packet: FramePacket, area: Area) -> Result<()> {
        let submitted = Instant::now();
        if self.in_flight.is_empty() {
            self.pacer = (Pacer::default(), submitted);
        }
        let number = self.frame_count;
        self.frame_count += u64::from(matches!(area, Area::Frame));
        self.in_flight.push_back(FrameInFlight {
            number,
            ticket: 0,
            packet,
            submitted,
            assigned: submitted,
            parts: Vec::new(),
            area,
            drawn: submitted,
            due: None,
            error: None,
            out_of_memory: self.cannot_draw.clone(),
            primaries_tried: 0,
        });
        let index = self.in_flight.len() - 1;
        self.assign(gpus, index)
            .or_else(|(position, error)| self.recover(gpus, position, error))?;
        self.in_flight[index].assigned = Instant::now();
        Ok(())
    }

    /// Forgets the frames in flight, and stops the work on them.
    pub fn clear(&mut self, gpus: &GpuPool) {
        if !std::mem::take(&mut self.in_flight).is_empty() {
            gpus.cancel_jobs();
        }
    }

    /// Stops the work on every frame in flight, and frees its buffers, so that it can be assigned again.
    pub fn cancel_all(&mut self, gpus: &GpuPool) {
        gpus.cancel_jobs();
        self.in_flight.iter_mut().for_each(|frame| frame.parts.clear());
    }

    /// The position of a GPU that has not yet run out of memory for a frame.
    fn fallback_gpu(&self, gpus: &GpuPool, index: usize) -> Option<usize> {
        let tried = &self.in_flight[index].out_of_memory;
        gpus.members.iter().position(|member| !tried.contains(&member.id))
    }

    fn plan(&mut self, gpus: &GpuPool, index: usize) -> Result<Plan, BadSplit> {
        let FrameInFlight { number, packet, area, out_of_memory, .. } = &self.in_flight[index];
        if let Some(position) = self.fallback_gpu(gpus, index).filter(|_| !out_of_memory.is_empty())
        {
            let region = match *area {
                Area::Frame => packet.view.size.rect(),
                Area::Alone(_, region) | Area::Tile(region) => region,
            };
            return Ok(vec![(position, region)]);
        }
        match *area {
            // After a fault, that position may be gone.
            Area::Alone(position, region) => {
                Ok(vec![(position.min(gpus.members.len() - 1), region)])
            }
            Area::Tile(tile) => {
                let parts = self.in_flight.iter().flat_map(|frame| &frame.parts);
                let unfinished = parts.filter(|part| part.timing.is_none());
                let backlog = |&position: &usize| {
                    let id = gpus.members[position].id;
                    unfinished.clone().filter(|part| part.gpu == id).count()
                };
                Ok(vec![(self.planner.schedule.working().min_by_key(backlog).unwrap_or(0), tile)])
            }
            Area::Frame => self.planner.plan(*number, packet),
        }
    }

    /// Sends a frame's regions to the workers. On failure, says which GPU is to blame.
    pub(super) fn assign(
        &mut self,
        gpus: &mut GpuPool,
        index: usize,
    ) -> Result<(), (usize, anyhow::Error)> {
        let plan = self.plan(gpus, index).map_err(|fault| (0, fault.into()))?;
        self.ticket_count += 1;
        let frame = &mut self.in_flight[index];
        (frame.ticket, frame.error) = (self.ticket_count, None);
        frame.parts.clear();
        let (format, canvas) = (frame.packet.format, frame.canvas());
        for (position, region) in plan {
            let (bytes, frame_bytes) = (format.bytes(region.area()), format.bytes(canvas.area()));
            let take = |gpus: &mut GpuPool| gpus.members[position].link().take(bytes, frame_bytes);
            let transfer = match gpus.with_room(take) {
                Ok(transfer) => transfer,
                Err(error) if is_too_large(&error) => {
                    let adapter = gpus.members[position].gpu.adapter();
                    let cause = too_large!("{adapter} has no room for a {} frame", canvas.size());
                    self.in_flight[index].error = Some(error.context(cause));
                    break;
                }
                Err(error) => return Err((position, error)),
            };
            let (member, FrameInFlight { ticket, packet, parts, .. }) =
                (&gpus.members[position], &mut self.in_flight[index]);
            parts.push(Part { gpu: member.id, transfer: transfer.clone(), timing: None });
            let job = Job {
                ticket: *ticket,
                packet: packet.clone(),
                region,
                transfer,
                back_off: self.back_off,
            };
            member.worker.send(Order::Draw(Box::new(job)));
        }
        Ok(())
    }

    /// When the oldest frame should be shown, if all its regions are drawn.
    pub fn due(&mut self) -> Option<Instant> {
        let frame = self.in_flight.front_mut().filter(|frame| {
            frame.error.is_some() || frame.parts.iter().all(|part| part.timing.is_some())
        })?;
        let (pacer, start) = &mut self.pacer;
        Some(*frame.due.get_or_insert_with(|| {
            let drawn = frame.drawn.saturating_duration_since(*start).as_secs_f64();
            *start
                + Duration::from_secs_f64(
                    pacer.show_at(drawn, self.planner.schedule.frames_in_flight()),
                )
        }))
    }

    pub fn note_drawn(
        &mut self,
        gpus: &mut GpuPool,
        position: usize,
        ticket: u64,
        timing: RegionTiming,
        at: Instant,
    ) -> Result<()> {
        let Some(frame) = self.in_flight.iter_mut().find(|frame| frame.ticket == ticket) else {
            return Ok(());
        };
        frame.drawn = frame.drawn.max(at);
        if let Some(part) =
            frame.parts.iter_mut().find(|part| part.gpu == gpus.members[position].id)
        {
            part.timing = Some(RegionTiming { gpu: position, ..timing });
        }
        let too_small = frame.out_of_memory.clone();
        self.carry_on_without(gpus, &too_small)
    }

    pub fn note_refused(
        &mut self,
        gpus: &mut GpuPool,
        position: usize,
        ticket: u64,
        error: anyhow::Error,
    ) -> Result<()> {
        let Some(index) = self.in_flight.iter().position(|frame| frame.ticket == ticket) else {
            return Ok(());
        };
        if is_out_of_memory(&error) {
            self.in_flight[index].out_of_memory.push(gpus.members[position].id);
            if self.fallback_gpu(gpus, index).is_some() {
                return self
                    .assign(gpus, index)
                    .or_else(|(at, error)| self.recover(gpus, at, error));
            }
        }
        self.in_flight[index].error =
            Some(error.context(gpus.members[position].gpu.adapter().to_string()));
        Ok(())
    }

    /// Takes the oldest frame, which must be [due](Self::due). `None` if it has been assigned again.
    pub fn take(&mut self, gpus: &mut GpuPool, read_back: bool) -> Result<Option<Frame>> {
        let assembled = match self.in_flight[0].error.take() {
            Some(error) => Err(error),
            None => self.on_primary(gpus, |queue, gpus| queue.assemble(gpus, read_back)),
        };
        assembled.or_else(|error| self.retry_oldest(gpus, error).map(|()| None))
    }

    /// The frame stays if the primary fails, so that it can be drawn again.
    fn assemble(&mut self, gpus: &mut GpuPool, read_back: bool) -> Result<Frame> {
        let (start, frame, primary) = (Instant::now(), &self.in_flight[0], gpus.primary()?);
        // The canvas is only copied to and from, so a pixel of two words can be two of its own.
        let (canvas, words) = (frame.canvas(), frame.packet.format.words());
        let place = |Rect { x, y, width, height }| Rect {
            x: (x - canvas.x) * words,
            y: y - canvas.y,
            width: width * words,
            height,
        };
        let regions = frame.parts.iter().filter_map(|part| {
            Some((&part.transfer.received, place(part.timing.as_ref()?.region)))
        });
        let composed = primary.compositor.compose(place(canvas).size(), regions)?;
        let image = read_back.then(|| primary.read(None)).transpose()?;

        let FrameInFlight {
            number, packet, submitted, assigned, parts, area, out_of_memory, ..
        } = self.in_flight.pop_front().context("no frame")?;
        let mut regions = Vec::new();
        for (transfer, timing) in
            parts.into_iter().filter_map(|part| Some((part.transfer, part.timing?)))
        {
            gpus.members[timing.gpu].link().give_back(transfer);
            regions.push(RegionTiming {
                compose_ms: if timing.gpu == 0 { composed.ms() + self.present_ms } else { 0.0 },
                ..timing
            });
        }
        let mut timing = FrameTiming {
            frame: number,
            view: packet.view,
            halo: halo(&packet),
            regions,
            submitted,
            assembled: Instant::now(),
            spans: vec![Activity::Submit.during(submitted..assigned), composed],
        };
        timing.spans.push(Activity::Assemble.since(start));
        if matches!(area, Area::Frame) && out_of_memory.is_empty() {
            let learning = Instant::now();
            self.planner.schedule.observe(&timing);
            timing.spans.push(Activity::Learn.since(learning));
        }
        Ok(Frame { timing, image })
    }
}
