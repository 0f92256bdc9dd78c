//! What the queue does when a GPU fails, or runs out of memory.

use anyhow::Result;

use super::FrameQueue;
use crate::{
    ErrorKind,
    balance::BadSplit,
    error::{invalid, too_large},
    gpu::is_out_of_memory,
    split::gpus::{GpuId, GpuPool, is_too_large},
};

/// Each fault makes submissions this many times smaller, in case their length was the cause.
const BACK_OFF_PER_FAULT: u64 = 8;

impl FrameQueue {
    /// Has the primary compose, present or read back. `None` if it failed and another took over.
    pub fn on_primary<T>(
        &mut self,
        gpus: &mut GpuPool,
        work: impl Fn(&mut Self, &mut GpuPool) -> Result<T>,
    ) -> Result<Option<T>> {
        gpus.check_not_empty()?;
        match gpus.with_room(|gpus| work(self, gpus)) {
            Ok(done) => Ok(Some(done)),
            Err(error) if is_too_large(&error) => {
                let primary = gpus.members[0].gpu.adapter();
                Err(error.context(too_large!("{primary} has no room to assemble the frame")))
            }
            Err(error) if ErrorKind::of(&error) == Some(ErrorKind::InvalidInput) => Err(error),
            Err(error) => self.recover(gpus, 0, error).map(|()| None),
        }
    }

    /// Drops a GPU that has failed, and assigns every frame in flight to the rest.
    pub fn recover(
        &mut self,
        gpus: &mut GpuPool,
        position: usize,
        error: anyhow::Error,
    ) -> Result<()> {
        if let Some(fault) = error.downcast_ref::<BadSplit>() {
            self.clear(gpus);
            let consequence = anyhow::Error::new(invalid!("the frames in flight were dropped"));
            return Err(consequence.context(fault.clone()));
        }
        // First, so that the others start no more long submissions.
        gpus.cancel_jobs();
        self.back_off = self.back_off.saturating_mul(BACK_OFF_PER_FAULT);
        gpus.fail(position, &error).inspect_err(|_| self.clear(gpus))?;
        self.assign_again(gpus)
    }

    /// Sets aside GPUs that hold the scene, but had no memory to draw a frame that another drew.
    pub(super) fn carry_on_without(&mut self, gpus: &mut GpuPool, ids: &[GpuId]) -> Result<()> {
        let (reason, mut spared) = ("has no room to draw the scene in", Vec::new());
        for &id in ids {
            match gpus.position_of(id) {
                Some(position) if gpus.can_spare(position) => spared.push((id, reason.to_owned())),
                Some(position) if !self.cannot_draw.contains(&id) => {
                    self.cannot_draw.push(id);
                    gpus.note_idle(position, reason);
                }
                _ => {}
            }
        }
        if spared.is_empty() {
            return Ok(());
        }
        self.cancel_all(gpus);
        self.in_flight
            .iter_mut()
            .for_each(|frame| frame.out_of_memory.clone_from(&self.cannot_draw));
        gpus.set_aside(spared).inspect_err(|_| self.clear(gpus))?;
        self.assign_again(gpus)
    }

    /// Fails with `error`, and forgets the oldest frame, unless another primary may have room for it.
    pub(super) fn retry_oldest(&mut self, gpus: &mut GpuPool, error: anyhow::Error) -> Result<()> {
        let Some(mut frame) = self.in_flight.pop_front() else { return Err(error) };
        if !is_out_of_memory(&error) || !gpus.can_spare(0) {
            return Err(error);
        }
        frame.primaries_tried += 1;
        frame.out_of_memory.clear();
        // The last turn only brings the first primary back.
        let has_hope = frame.primaries_tried < gpus.members.len();
        if has_hope {
            self.in_flight.push_front(frame);
        }
        self.cancel_all(gpus);
        gpus.rotate_primary().inspect_err(|_| self.clear(gpus))?;
        self.assign_again(gpus)?;
        if has_hope { Ok(()) } else { Err(error) }
    }

    pub fn assign_again(&mut self, gpus: &mut GpuPool) -> Result<()> {
        self.planner.restart(gpus.members.len());
        let assigned = (0..self.in_flight.len()).try_for_each(|index| self.assign(gpus, index));
        assigned.or_else(|(position, error)| self.recover(gpus, position, error))
    }
}
