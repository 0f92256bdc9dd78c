//! Records and submits work for one GPU, and waits for it.

use std::{
    any::Any,
    ffi::{CStr, CString},
    mem,
    ops::Range,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use anyhow::{Result, bail, ensure};
use ash::vk;

use super::{
    AdapterKind, Buffer, Elapsed, Gpu,
    descriptor_pool::DescriptorPool,
    device::{Device, Queue, lock},
    hazards::{Access, Hazards},
    timestamps::Timestamps,
};
use crate::{
    span::{Activity, Span},
    timing::Pass,
};

/// What a submission is for. That picks its queue, and labels it for debuggers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Upload,
    /// An upload that runs on every GPU of the device at once, and so cannot be timed.
    Broadcast,
    Probe,
    Draw,
    Copy,
    /// Copies regions into the frame.
    Compose,
    /// Draws the overlay, and presents or reads back.
    Paint,
}

/// One command buffer and all that it needs, for use again and again.
pub struct Commands {
    pub(super) gpu: Gpu,
    pub(super) raw: vk::CommandBuffer,
    pub(super) descriptor_pools: Vec<DescriptorPool>,
    pub(super) descriptor_sets_used: usize,
    /// Host memory for uploads, and how much of it is taken.
    pub(super) staging: Option<(Buffer, u64)>,
    pub(super) timestamps: Option<Timestamps>,
    /// Since the recording began.
    pub uploaded_bytes: u64,
    hazards: Hazards,
    purpose: Purpose,
    queue: Arc<Queue>,
    pool: vk::CommandPool,
    held: Vec<Arc<dyn Any + Send + Sync>>,
    open_labels: u32,
    last: Completion,
    /// Includes those that were refused, whose timeline values validation counts as used.
    submissions: u64,
}

/// The end of one submission.
#[derive(Clone)]
pub struct Completion {
    timelines: Arc<Timelines>,
    value: u64,
}

/// A semaphore is signalled by one GPU, so a submission has one for each that it runs on.
struct Timelines {
    device: Arc<Device>,
    raw: Vec<vk::Semaphore>,
}

impl Commands {
    pub fn new(gpu: &Gpu, purpose: Purpose) -> Result<Self> {
        let device = &gpu.device;
        let queue = match purpose {
            Purpose::Upload | Purpose::Broadcast | Purpose::Draw => device.draw_queue.clone(),
            Purpose::Copy => device.copy_queue.clone(),
            Purpose::Probe | Purpose::Compose => device.compose_queue.clone(),
            Purpose::Paint => device.paint_queue.clone(),
        };
        let mut timelines = Timelines { device: device.clone(), raw: Vec::new() };
        for _ in gpu_indices(gpu, purpose) {
            let mut kind =
                vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
            // SAFETY: timeline semaphores are enabled.
            timelines.raw.push(unsafe { device.raw.create_semaphore(&info, None) }?);
        }
        let mut commands = Self {
            gpu: gpu.clone(),
            raw: vk::CommandBuffer::null(),
            descriptor_pools: Vec::new(),
            descriptor_sets_used: 0,
            staging: None,
            timestamps: if matches!(purpose, Purpose::Upload | Purpose::Broadcast) {
                None
            } else {
                Timestamps::new(gpu, &queue)?
            },
            uploaded_bytes: 0,
            hazards: Hazards::default(),
            purpose,
            pool: vk::CommandPool::null(),
            held: Vec::new(),
            open_labels: 0,
            submissions: 0,
            last: Completion { timelines: Arc::new(timelines), value: 0 },
            queue,
        };
        // SAFETY: the family is the device's own, and the pool is new.
        unsafe {
            let _turn = label_turn(gpu);
            let info =
                vk::CommandPoolCreateInfo::default().queue_family_index(commands.queue.family);
            commands.pool = device.raw.create_command_pool(&info, None)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(commands.pool);
            commands.raw = device.raw.allocate_command_buffers(&info.command_buffer_count(1))?[0];
        }
        Ok(commands)
    }

    /// Starts a recording, once the last submission has finished.
    pub fn begin(&mut self) -> Result<()> {
        self.last.wait(None)?;
        let mut group =
            vk::DeviceGroupCommandBufferBeginInfo::default().device_mask(self.device_mask());
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT)
            .push_next(&mut group);
        // SAFETY: nothing from these pools is in flight.
        unsafe {
            let _turn = label_turn(&self.gpu);
            self.device().reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty())?;
            for pool in &self.descriptor_pools {
                self.device()
                    .reset_descriptor_pool(pool.raw, vk::DescriptorPoolResetFlags::empty())?;
            }
            self.device().begin_command_buffer(self.raw, &info)?;
        }
        self.held.clear();
        (self.descriptor_sets_used, self.open_labels, self.uploaded_bytes) = (0, 0, 0);
        self.hazards = Hazards::default();
        if let Some((_, taken)) = &mut self.staging {
            *taken = 0;
        }
        self.open_label(match self.purpose {
            Purpose::Upload | Purpose::Broadcast => c"upload",
            Purpose::Probe => c"probe",
            Purpose::Draw => c"draw",
            Purpose::Copy => c"copy",
            Purpose::Compose => c"compose",
            Purpose::Paint => c"paint",
        });
        self.start_clock();
        Ok(())
    }

    /// Lets go of the buffers and images of the last submission, once it has finished.
    pub fn release(&mut self) {
        if self.last.wait(None).is_ok() {
            self.held.clear();
        }
    }

    /// Labels and times what follows as `pass`, until the next one starts.
    pub fn pass(&mut self, pass: Pass) {
        self.close_labels_to(1);
        self.open_label(&CString::new(pass.name()).unwrap_or_default());
        self.stamp(Some(pass));
    }

    /// Submits the recording, to start once `after`, from the same device, has finished.
    pub fn submit(&mut self, after: Option<&Completion>) -> Result<Completion> {
        self.held.extend(after.map(|after| after.timelines.clone() as _));
        let waits = after
            .iter()
            .flat_map(|after| after.timelines.raw.iter().map(|&timeline| (timeline, after.value)));
        self.submit_between(waits, None)
    }

    /// Submits and waits, for as long as [`Completion::wait`] does.
    pub fn finish(&mut self, timeout: Option<Duration>) -> Result<()> {
        self.submit(None)?.wait(timeout)
    }

    /// The last submission's times, once it has finished; `None` if its queue has no clock.
    pub fn elapsed(&self) -> Result<Option<Elapsed>> {
        self.timestamps.as_ref().map(Timestamps::read).transpose()
    }

    /// When the last submission ran. It has no length if the queue has no clock.
    pub fn last_span(&self, activity: Activity) -> Result<Span> {
        let now = Instant::now();
        Ok(activity.during(self.elapsed()?.map_or(now..now, |elapsed| elapsed.time)))
    }

    pub(super) fn submit_between(
        &mut self,
        waits: impl IntoIterator<Item = (vk::Semaphore, u64)>,
        also_signal: Option<vk::Semaphore>,
    ) -> Result<Completion> {
        self.stop_clock();
        // A semaphore alone does not make writes visible to the host.
        self.barrier_before(vk::PipelineStageFlags2::HOST, vk::AccessFlags2::HOST_READ);
        self.close_labels_to(0);
        self.submissions += 1;
        let value = self.submissions;
        let on = |index, (semaphore, value)| {
            let info = vk::SemaphoreSubmitInfo::default().semaphore(semaphore).value(value);
            info.stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS).device_index(index)
        };
        let waits: Vec<_> = waits.into_iter().map(|wait| on(self.gpu.index, wait)).collect();
        let timelines = gpu_indices(&self.gpu, self.purpose).zip(&self.last.timelines.raw);
        let mut signals: Vec<_> =
            timelines.map(|(index, &timeline)| on(index, (timeline, value))).collect();
        signals.extend(also_signal.map(|semaphore| on(self.gpu.index, (semaphore, 0))));
        let buffers = [vk::CommandBufferSubmitInfo::default()
            .command_buffer(self.raw)
            .device_mask(self.device_mask())];
        let info = vk::SubmitInfo2::default()
            .wait_semaphore_infos(&waits)
            .command_buffer_infos(&buffers)
            .signal_semaphore_infos(&signals);
        // SAFETY: the buffer is recording, all that it uses is held, and the queue is locked.
        let submitted = unsafe {
            self.device().end_command_buffer(self.raw)?;
            self.device().queue_submit2(*lock(&self.queue.raw), &[info], vk::Fence::null())
        };
        if submitted.is_err() && self.gpu.adapter().instance.validates {
            // Validation counts even a refused submission as running until the queue idles.
            self.gpu.device.idle(&self.queue);
        }
        submitted?;
        self.last.value = value;
        Ok(self.last.clone())
    }

    pub(super) fn device(&self) -> &ash::Device {
        &self.gpu.device.raw
    }

    pub(super) fn hold(&mut self, resource: Arc<dyn Any + Send + Sync>) {
        self.held.push(resource);
    }

    pub(super) fn use_buffer(&mut self, buffer: &Buffer) -> vk::Buffer {
        self.hold(buffer.0.clone());
        buffer.0.raw
    }

    /// Holds a buffer, and panics unless `bytes` lie within it.
    pub(super) fn access(&mut self, buffer: &Buffer, bytes: Range<u64>, is_write: bool) -> Access {
        buffer.assert_holds(bytes.start, bytes.end - bytes.start);
        Access { buffer: self.use_buffer(buffer), bytes, is_write }
    }

    /// Orders the next command, which makes these accesses, after any that it depends on.
    pub(super) fn order(&mut self, accesses: Vec<Access>) {
        if self.hazards.note(accesses) {
            self.global_barrier();
        }
    }

    /// Orders the next command after everything before it, and before everything after it.
    pub(super) fn barrier(&mut self) {
        self.hazards = Hazards::default();
        self.global_barrier();
    }

    fn global_barrier(&self) {
        let access = vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE;
        self.barrier_before(vk::PipelineStageFlags2::ALL_COMMANDS, access);
    }

    fn barrier_before(&self, stage: vk::PipelineStageFlags2, access: vk::AccessFlags2) {
        let barriers = [vk::MemoryBarrier2::default()
            .src_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
            .src_access_mask(vk::AccessFlags2::MEMORY_WRITE)
            .dst_stage_mask(stage)
            .dst_access_mask(access)];
        let dependency = vk::DependencyInfo::default().memory_barriers(&barriers);
        // SAFETY: the buffer is recording, outside any rendering.
        unsafe { self.device().cmd_pipeline_barrier2(self.raw, &dependency) };
    }

    fn device_mask(&self) -> u32 {
        gpu_indices(&self.gpu, self.purpose).map(|index| 1 << index).sum()
    }

    fn open_label(&mut self, name: &CStr) {
        if let Some(labels) = &self.gpu.device.labels {
            let label = vk::DebugUtilsLabelEXT::default().label_name(name);
            let _turn = label_turn(&self.gpu);
            // SAFETY: the buffer is recording.
            unsafe { labels.cmd_begin_debug_utils_label(self.raw, &label) };
            self.open_labels += 1;
        }
    }

    fn close_labels_to(&mut self, depth: u32) {
        while let Some(labels) =
            self.gpu.device.labels.as_ref().filter(|_| self.open_labels > depth)
        {
            let _turn = label_turn(&self.gpu);
            // SAFETY: the buffer is recording, and has a label open.
            unsafe { labels.cmd_end_debug_utils_label(self.raw) };
            self.open_labels -= 1;
        }
    }
}

/// Debian 12's validation layer can crash if one thread destroys a command buffer while another
/// labels one, so under validation they take turns.
fn label_turn(gpu: &Gpu) -> Option<MutexGuard<'static, ()>> {
    static LABELS: Mutex<()> = Mutex::new(());
    gpu.adapter().instance.validates.then(|| lock(&LABELS))
}

fn gpu_indices(gpu: &Gpu, purpose: Purpose) -> Range<u32> {
    match purpose {
        Purpose::Broadcast => 0..gpu.device.adapters.len() as u32,
        _ => gpu.index..gpu.index + 1,
    }
}

impl Drop for Commands {
    fn drop(&mut self) {
        if self.last.wait(None).is_err() {
            // A failed wait does not say that the work is over. This does, at once if it is lost.
            self.gpu.device.idle(&self.queue);
        }
        if self.gpu.device.is_abandoned() {
            // A hung GPU may yet wake and use these.
            let owned = (mem::take(&mut self.held), mem::take(&mut self.descriptor_pools));
            mem::forget((owned, self.timestamps.take(), self.last.clone()));
        } else {
            let _turn = label_turn(&self.gpu);
            // SAFETY: the submission has finished, or its device is lost.
            unsafe { self.device().destroy_command_pool(self.pool, None) };
        }
    }
}

impl Completion {
    /// Blocks until the work is done. If `timeout` runs out first, the device counts as hung and
    /// is abandoned. Waiting on an abandoned device fails.
    pub fn wait(&self, timeout: Option<Duration>) -> Result<()> {
        const POLL: Duration = Duration::from_millis(100);
        let Timelines { device, raw } = &*self.timelines;
        let values = vec![self.value; raw.len()];
        let info = vk::SemaphoreWaitInfo::default().semaphores(raw).values(&values);
        // Counting polls, and not the clock, leaves out any time that the process was suspended.
        let mut waited = Duration::ZERO;
        while !device.is_abandoned() {
            // SAFETY: the semaphores are live timelines of this device.
            match unsafe { device.raw.wait_semaphores(&info, POLL.as_nanos() as u64) } {
                Err(vk::Result::TIMEOUT) => waited += POLL,
                Err(error) => return Err(error.into()),
                Ok(()) => return self.check_not_reset(),
            }
            if timeout.is_some_and(|timeout| waited >= timeout) {
                device.abandon();
                bail!("it hung: nothing finished in {:.0} s", waited.as_secs_f64());
            }
        }
        bail!("it hung")
    }

    /// A wait may succeed on a device that was reset, with the work not done: Windows releases
    /// waiters by setting every timeline to its highest value.
    fn check_not_reset(&self) -> Result<()> {
        let Timelines { device, raw } = &*self.timelines;
        // SAFETY: the semaphore is a live timeline of this device.
        let reached = unsafe { device.raw.get_semaphore_counter_value(raw[0]) }?;
        ensure!(reached != u64::MAX, "it was reset");
        Ok(())
    }
}

impl Drop for Timelines {
    fn drop(&mut self) {
        // Lavapipe's thread touches a timeline that it waited on after it has signalled the end of
        // that work, and crashes if the timeline has gone.
        if self.device.adapters[0].kind == AdapterKind::Cpu {
            self.device.idle(&self.device.draw_queue);
        }
        for &semaphore in &self.raw {
            // SAFETY: commands hold the timelines they signal or wait on until they finish.
            unsafe { self.device.raw.destroy_semaphore(semaphore, None) };
        }
    }
}
