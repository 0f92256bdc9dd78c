//! Submission: the queues of every GPU, played by lavapipe's one.
//!
//! Lavapipe runs batches in order, so one that waits for a later one would block it forever. A batch is
//! therefore held back until everything it waits for has been handed over. Whatever lavapipe has been
//! given always finishes, which also makes it safe to wait for it under the lock.

use crate::access::Access;
use crate::device::{DEVICES, Device};
use crate::faults::Stage;
use crate::ffi::{indices, slice, status};
use crate::ownership::Claim;
use crate::timestamps::Wrap;
use ash::{prelude::VkResult, vk};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The state that a semaphore will reach once lavapipe finishes what it has.
#[derive(Clone, Copy)]
pub enum Promise {
    Binary { signalled: bool },
    Timeline(u64),
}

pub struct Schedule {
    pub real_queue: vk::Queue,
    pub promises: HashMap<vk::Semaphore, Promise>,
    /// The device is hung or lost, and runs nothing more.
    pub halted: bool,
    held: Vec<Batch>,
}

#[derive(Default)]
struct Batch {
    queue: vk::Queue,
    /// It runs after earlier batches of its queue that share one of these GPUs.
    gpus: u32,
    waits: Vec<vk::SemaphoreSubmitInfo<'static>>,
    commands: Vec<vk::CommandBufferSubmitInfo<'static>>,
    signals: Vec<vk::SemaphoreSubmitInfo<'static>>,
    fence: vk::Fence,
    accesses: Vec<(usize, Access)>,
    /// Each with the queue family that makes it.
    claims: Vec<(u32, Claim)>,
    wraps: Vec<Wrap>,
    stages: Vec<(Stage, u32)>,
    delay: Duration,
    /// Set when only the delay still holds the batch back.
    due: Option<Instant>,
}

impl Schedule {
    pub fn new(real_queue: vk::Queue) -> Self {
        Self { real_queue, promises: HashMap::new(), halted: false, held: Vec::new() }
    }

    pub fn is_promised(&self, semaphore: vk::Semaphore, value: u64) -> bool {
        match self.promises[&semaphore] {
            Promise::Binary { signalled } => signalled,
            Promise::Timeline(reached) => reached >= value,
        }
    }

    pub fn promise(&mut self, semaphore: vk::Semaphore, value: u64) {
        match self.promises.get_mut(&semaphore) {
            Some(Promise::Binary { signalled }) => *signalled = true,
            Some(Promise::Timeline(reached)) => *reached = value.max(*reached),
            None => {}
        }
    }

    pub fn consume(&mut self, semaphore: vk::Semaphore) {
        if let Some(Promise::Binary { signalled }) = self.promises.get_mut(&semaphore) {
            *signalled = false;
        }
    }

    /// Whether a batch is still held on `queue`, or on any queue.
    pub fn holds(&self, queue: Option<vk::Queue>) -> bool {
        self.held.iter().any(|batch| queue.is_none_or(|queue| queue == batch.queue))
    }

    fn is_unblocked(&self, index: usize) -> bool {
        let batch = &self.held[index];
        self.held[..index]
            .iter()
            .all(|earlier| earlier.queue != batch.queue || earlier.gpus & batch.gpus == 0)
            && batch.waits.iter().all(|wait| self.is_promised(wait.semaphore, wait.value))
            && batch.due.is_none_or(|due| Instant::now() >= due)
    }
}

impl Device {
    /// Hands lavapipe every batch that can now run.
    pub unsafe fn advance(self: &Arc<Self>) -> VkResult<()> {
        let mut schedule = self.schedule();
        while !schedule.halted
            && let Some(index) =
                (0..schedule.held.len()).find(|&index| schedule.is_unblocked(index))
        {
            let delay = std::mem::take(&mut schedule.held[index].delay);
            if delay.is_zero() {
                let batch = schedule.held.remove(index);
                self.run(&mut schedule, &batch)?;
            } else {
                schedule.held[index].due = Some(Instant::now() + delay);
                let device = self.clone();
                std::thread::spawn(move || {
                    std::thread::sleep(delay);
                    device.advance().expect("lavapipe takes a delayed batch");
                });
            }
        }
        Ok(())
    }

    unsafe fn run(&self, schedule: &mut Schedule, batch: &Batch) -> VkResult<()> {
        let mut objects = self.objects();
        batch.accesses.iter().for_each(|(gpu, access)| objects.tracker.execute(*gpu, access));
        batch.claims.iter().for_each(|(family, claim)| objects.ownership.execute(*family, claim));
        drop(objects);
        batch.waits.iter().for_each(|wait| schedule.consume(wait.semaphore));
        batch.signals.iter().for_each(|signal| schedule.promise(signal.semaphore, signal.value));
        let mut submit = vk::SubmitInfo2::default()
            .wait_semaphore_infos(&batch.waits)
            .command_buffer_infos(&batch.commands);
        if !batch.wraps.is_empty() {
            // The host cuts copied timestamps, between the work and its signals.
            self.next.queue_submit2(
                schedule.real_queue,
                &[std::mem::take(&mut submit)],
                vk::Fence::null(),
            )?;
            self.next.queue_wait_idle(schedule.real_queue)?;
            batch.wraps.iter().for_each(|wrap| wrap.apply());
        }
        self.next.queue_submit2(
            schedule.real_queue,
            &[submit.signal_semaphore_infos(&batch.signals)],
            batch.fence,
        )
    }

    /// Stops the device. Work already running finishes first, so that its memory can be freed.
    pub unsafe fn halt(&self) {
        let mut schedule = self.schedule();
        schedule.halted = true;
        self.next.queue_wait_idle(schedule.real_queue).expect("lavapipe finishes its work");
    }

    /// Checks a submission's masks, and picks the copies that it runs.
    unsafe fn batch(&self, queue: vk::Queue, submit: &vk::SubmitInfo2) -> Batch {
        let objects = self.objects();
        let mut batch = Batch { queue, ..Default::default() };
        for info in slice(submit.p_command_buffer_infos, submit.command_buffer_info_count) {
            let recording = &objects.recordings[&info.command_buffer];
            let mask = if info.device_mask == 0 {
                self.all_gpus()
            } else {
                self.check_mask(info.device_mask, "a submission")
            };
            if mask & !recording.mask != 0 {
                fail!(
                    "a submission has device mask {mask:#b}, outside its command buffer's {:#b}",
                    recording.mask
                );
            }
            if recording.writes_timestamps && mask.count_ones() > 1 {
                fail!("a timestamp runs under device mask {mask:#b}, on several GPUs");
            }
            batch.gpus |= mask;
            let family = objects.pool_families[&recording.pool];
            batch.claims.extend(recording.claims.iter().map(|claim| (family, claim.clone())));
            batch.wraps.extend(&recording.wraps);
            batch.stages.extend(recording.stages.iter().map(|&stage| (stage, mask)));
            for gpu in indices(mask) {
                batch.commands.push(
                    vk::CommandBufferSubmitInfo::default()
                        .command_buffer(objects.on(gpu, info.command_buffer)),
                );
                batch
                    .accesses
                    .extend(recording.accesses.iter().map(|access| (gpu, access.clone())));
            }
        }
        let waits = slice(submit.p_wait_semaphore_infos, submit.wait_semaphore_info_count);
        let signals = slice(submit.p_signal_semaphore_infos, submit.signal_semaphore_info_count);
        batch.gpus |= self.check_semaphores(waits, batch.gpus, "waits for")
            | self.check_semaphores(signals, batch.gpus, "signals");
        let ungroup = |info: &vk::SemaphoreSubmitInfo| {
            vk::SemaphoreSubmitInfo::default()
                .semaphore(info.semaphore)
                .value(info.value)
                .stage_mask(info.stage_mask)
        };
        batch.waits = waits.iter().map(ungroup).collect();
        batch.signals = signals.iter().map(ungroup).collect();
        batch
    }

    /// Checks a batch's waits or its signals, and returns the mask of the GPUs that execute them.
    ///
    /// A semaphore operation orders only the work of the GPU that executes it. Lavapipe's one queue
    /// would hide the race, so the operations must be on exactly the GPUs that run the batch's
    /// commands. This is stricter than Vulkan: an operation that is meant for another batch's work
    /// has to go in a batch without commands, which may name any GPU.
    fn check_semaphores(
        &self,
        operations: &[vk::SemaphoreSubmitInfo],
        command_mask: u32,
        verb: &str,
    ) -> u32 {
        let mask = operations.iter().fold(0, |mask, info| {
            mask | self.check_index(info.device_index, "a semaphore operation")
        });
        if mask != 0 && command_mask != 0 && mask != command_mask {
            fail!(
                "a submission {verb} semaphores on device mask {mask:#b}, but runs on {command_mask:#b}"
            );
        }
        mask
    }
}

hooks! {
    "vkQueueSubmit2" => submit,
}

unsafe extern "system" fn submit(
    queue: vk::Queue,
    count: u32,
    submits: *const vk::SubmitInfo2,
    fence: vk::Fence,
) -> vk::Result {
    let device = DEVICES.get(queue);
    status(|| {
        device.check_not_lost()?;
        let mut batches: Vec<_> =
            slice(submits, count).iter().map(|submit| device.batch(queue, submit)).collect();
        for batch in &mut batches {
            for &(stage, mask) in &batch.stages {
                batch.delay += device.suffer(stage, mask)?;
            }
        }
        if fence != vk::Fence::null() {
            batches.push(Batch { queue, gpus: device.all_gpus(), fence, ..Default::default() });
        }
        device.schedule().held.extend(batches);
        device.advance()
    })
}
