//! What a machine with more GPUs would reach, found with one.
//!
//! The real schedule plans each frame, and each region is really drawn and timed, in turn. Only the
//! passing of time is modelled: GPUs work through their own queues, and all pixels share the
//! primary's one link.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};

use super::{Engine, Request};
use crate::{
    balance::Schedule,
    render::halo,
    span::{Activity, Span},
    timing::{FrameTiming, Pass, RegionTiming},
    view::{MAX_FRAME_SIDE, Rect},
};

pub struct Extrapolation<'a> {
    engine: &'a mut Engine,
    speeds: Vec<f64>,
    schedule: Schedule,
    link_ms_per_pixel: f64,
    start: Instant,
    /// On the modelled clock, in milliseconds: when each GPU and the link are next free, and when
    /// the next frame is submitted.
    gpu_free: Vec<f64>,
    link_free: f64,
    now: f64,
    /// Frames that the schedule has not been told of yet, each with when it is assembled.
    in_flight: VecDeque<(FrameTiming, f64)>,
    frames: u64,
}

impl<'a> Extrapolation<'a> {
    /// `speeds` are relative to the engine's primary, which does all the drawing. The mode, the
    /// balancer and whether GPUs may rest are the engine's.
    pub fn new(engine: &'a mut Engine, speeds: &[f64]) -> Self {
        let mut schedule = engine.frames.planner.schedule_for(speeds.len());
        schedule.calibrate(&Vec::from_iter(speeds.iter().map(|speed| 1.0 / speed)));
        Self {
            link_ms_per_pixel: 4e-6
                / engine
                    .gpus()
                    .iter()
                    .map(|gpu| gpu.link.gigabytes_per_second)
                    .fold(f64::INFINITY, f64::min),
            engine,
            speeds: speeds.to_vec(),
            schedule,
            start: Instant::now(),
            gpu_free: vec![0.0; speeds.len()],
            link_free: 0.0,
            now: 0.0,
            in_flight: VecDeque::new(),
            frames: 0,
        }
    }

    /// The frame's timing, with all its instants on the modelled clock.
    pub fn draw(&mut self, request: &Request) -> Result<FrameTiming> {
        let room = self.schedule.frames_in_flight() - 1;
        for (timing, assembled) in self.in_flight.drain(..self.in_flight.len().saturating_sub(room))
        {
            self.schedule.observe(&timing);
            self.now = assembled;
        }
        let halo = halo(&self.engine.packet(request, MAX_FRAME_SIDE)?);
        let plan = self.schedule.plan(self.frames, &request.view, halo)?;
        let mut regions: Vec<_> = plan
            .into_iter()
            .map(|(gpu, region)| self.time(request, gpu, region))
            .collect::<Result<_>>()?;
        let compose_ms =
            regions.iter_mut().map(|region| std::mem::take(&mut region.compose_ms)).sum::<f64>()
                / self.speeds[0];
        regions
            .iter_mut()
            .filter(|region| region.gpu == 0)
            .for_each(|region| region.compose_ms = compose_ms);

        let assembled = self.advance(&mut regions, compose_ms);
        let timing = FrameTiming {
            frame: self.frames,
            view: request.view,
            halo,
            regions,
            submitted: self.instant(self.now),
            assembled: self.instant(assembled),
            spans: vec![self.span(Activity::Compose, self.link_free, compose_ms)],
        };
        self.in_flight.push_back((timing.clone(), assembled));
        self.frames += 1;
        Ok(timing)
    }

    fn time(&mut self, request: &Request, gpu: usize, region: Rect) -> Result<RegionTiming> {
        let frame = self.engine.draw_alone(request, 0, region, false)?;
        let timing = frame
            .and_then(|mut frame| frame.timing.regions.pop())
            .context("a GPU failed during the projection")?;
        let copy_ms = region.area() as f64 * self.link_ms_per_pixel;
        Ok(RegionTiming {
            gpu,
            passes: timing.passes.scaled(1.0 / self.speeds[gpu]),
            copy_ms,
            ..timing
        })
    }

    /// Runs a frame through the model, moving its spans onto the modelled clock. Returns when it
    /// is assembled.
    fn advance(&mut self, regions: &mut [RegionTiming], compose_ms: f64) -> f64 {
        let mut copies = Vec::new();
        for region in regions {
            let mut at = self.gpu_free[region.gpu].max(self.now);
            let drawn = at + region.passes.total();
            region.spans = vec![self.span(Activity::Draw, at, region.passes.total())];
            for pass in Pass::ALL.into_iter().filter(|&pass| region.passes[pass] > 0.0) {
                region.spans.push(self.span(Activity::Pass(pass), at, region.passes[pass]));
                at += region.passes[pass];
            }
            // No overlap of a GPU's copy with its next frame is assumed.
            self.gpu_free[region.gpu] = drawn + region.copy_ms;
            copies.push((drawn, region));
        }
        self.gpu_free[0] += compose_ms;
        copies.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (drawn, region) in copies {
            let start = self.link_free.max(drawn);
            region.spans.push(self.span(Activity::Copy, start, region.copy_ms));
            self.link_free = start + region.copy_ms;
        }
        self.link_free + compose_ms
    }

    fn instant(&self, ms: f64) -> Instant {
        self.start + Duration::from_secs_f64(ms * 1e-3)
    }

    fn span(&self, activity: Activity, start_ms: f64, ms: f64) -> Span {
        activity.during(self.instant(start_ms)..self.instant(start_ms + ms))
    }
}
