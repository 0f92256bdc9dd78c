//! Times a submission and its passes. Lengths come from the GPU's own clock, and are exact; only
//! their place on the host's clock is calibrated.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use anyhow::Result;
use ash::vk;

use super::{
    Buffer, Commands, Gpu, Memory,
    device::{Queue, lock},
};
use crate::{
    span::{Activity, Span},
    timing::{Pass, PassTimes},
};

const CAPACITY: u32 = 128;

#[derive(Clone, Debug)]
pub struct Elapsed {
    pub total_ms: f64,
    pub passes: PassTimes,
    /// When the submission ran.
    pub time: Range<Instant>,
    /// When each pass ran, in order.
    pub pass_spans: Vec<Span>,
}

pub(super) struct Timestamps {
    gpu: Gpu,
    pool: vk::QueryPool,
    /// The pass that starts at each timestamp written so far.
    starts: Vec<Option<Pass>>,
    valid_bits: u32,
    submitted: Instant,
    /// Asking lavapipe for results waits for all later work too, so the submission copies them
    /// here. A transfer queue cannot, and is asked.
    results: Option<Buffer>,
}

impl Timestamps {
    /// `None` where the queue has no clock.
    pub fn new(gpu: &Gpu, queue: &Queue) -> Result<Option<Self>> {
        let valid_bits = queue.properties.timestamp_valid_bits;
        if valid_bits == 0 {
            return Ok(None);
        }
        let can_copy = queue.properties.queue_flags.contains(vk::QueueFlags::COMPUTE);
        let results = can_copy
            .then(|| Buffer::new(gpu, (8 * CAPACITY).into(), Memory::Readback))
            .transpose()?;
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(CAPACITY);
        // SAFETY: the description is complete.
        let pool = unsafe { gpu.device.raw.create_query_pool(&info, None) }?;
        Ok(Some(Self {
            gpu: gpu.clone(),
            pool,
            starts: Vec::new(),
            valid_bits,
            submitted: Instant::now(),
            results,
        }))
    }

    /// Never waits: it is called only once the submission has finished.
    pub fn read(&self) -> Result<Elapsed> {
        let finished = Instant::now();
        let mut ticks = vec![0u64; self.starts.len()];
        let wide = vk::QueryResultFlags::TYPE_64;
        match &self.results {
            Some(results) => ticks = results.read(ticks.len()),
            // SAFETY: these queries were written by a submission that has finished.
            None => unsafe {
                self.gpu.device.raw.get_query_pool_results(self.pool, 0, &mut ticks, wide)
            }?,
        }
        let tick_nanos = f64::from(self.gpu.adapter().limits.timestamp_period);
        let after_start = |tick: u64| {
            let count = ticks_between(ticks[0], tick, self.valid_bits);
            Duration::from_nanos((count as f64 * tick_nanos) as u64)
        };
        let length = after_start(ticks[ticks.len() - 1]);
        let clock = &self.gpu.device.clocks[self.gpu.index as usize];
        let start = lock(clock).start_of(ticks[0], length, self.submitted..finished);
        let mut elapsed = Elapsed {
            total_ms: length.as_secs_f64() * 1e3,
            passes: PassTimes::default(),
            time: start..start + length,
            pass_spans: Vec::new(),
        };
        for (pair, &pass) in ticks.windows(2).zip(&self.starts) {
            if let Some(pass) = pass {
                let time = start + after_start(pair[0])..start + after_start(pair[1]);
                let span = Activity::Pass(pass).during(time);
                elapsed.passes[pass] += span.ms();
                elapsed.pass_spans.push(span);
            }
        }
        Ok(elapsed)
    }
}

/// Right across a wrap of a clock with only `valid_bits` bits.
fn ticks_between(start: u64, end: u64, valid_bits: u32) -> u64 {
    end.wrapping_sub(start) & u64::MAX >> (64 - valid_bits.min(64))
}

impl Drop for Timestamps {
    fn drop(&mut self) {
        // SAFETY: its commands have finished, or they would have leaked it.
        unsafe { self.gpu.device.raw.destroy_query_pool(self.pool, None) };
    }
}

impl Commands {
    pub(super) fn start_clock(&mut self) {
        if let Some(timestamps) = &mut self.timestamps {
            timestamps.starts.clear();
            // SAFETY: the last submission to use the pool has finished.
            unsafe { self.gpu.device.raw.reset_query_pool(timestamps.pool, 0, CAPACITY) };
        }
        self.stamp(None);
    }

    pub(super) fn stamp(&mut self, starts: Option<Pass>) {
        let Some(timestamps) = &mut self.timestamps else { return };
        let (query, after) =
            (timestamps.starts.len() as u32, vk::PipelineStageFlags2::ALL_COMMANDS);
        assert!(query < CAPACITY, "too many passes in one submission");
        timestamps.starts.push(starts);
        // SAFETY: the query is in range and reset, and timed commands run on one GPU.
        unsafe {
            self.gpu.device.raw.cmd_write_timestamp2(self.raw, after, timestamps.pool, query)
        };
    }

    pub(super) fn stop_clock(&mut self) {
        self.stamp(None);
        self.timestamps.iter_mut().for_each(|timestamps| timestamps.submitted = Instant::now());
        if let Some(Timestamps { pool, starts, results: Some(results), .. }) = &self.timestamps {
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            let (pool, count, target) = (*pool, starts.len() as u32, results.0.raw);
            self.barrier();
            // SAFETY: each of these queries was written, and the buffer has room for all.
            unsafe {
                self.device()
                    .cmd_copy_query_pool_results(self.raw, pool, 0, count, target, 0, 8, flags)
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapping_clock_gives_the_short_way_round() {
        assert_eq!(ticks_between((1 << 36) - 5, 7, 36), 12);
        assert_eq!(ticks_between(u64::MAX, 1, 64), 2);
        assert_eq!(ticks_between(0xdead_0000_0000 + 10, 30, 32), 20);
    }
}
