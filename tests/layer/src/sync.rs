//! Semaphores and host waits, which must notice a device that is lost meanwhile.

use crate::device::{DEVICES, Device};
use crate::ffi::{Allocator, find, status};
use crate::queue::{Promise, Schedule};
use ash::{prelude::VkResult, vk};
use std::sync::{MutexGuard, atomic::Ordering};
use std::time::{Duration, Instant};

/// The longest that lavapipe is left to wait before the layer looks at the device again.
const SLICE_NS: u64 = 20_000_000;
pub const PAUSE: Duration = Duration::from_millis(1);

impl Device {
    /// Repeats `attempt`, with a short timeout, until it stops timing out or `timeout_ns` has passed.
    pub fn poll(&self, timeout_ns: u64, mut attempt: impl FnMut(u64) -> vk::Result) -> vk::Result {
        let start = Instant::now();
        loop {
            let is_hung = timeout_ns != u64::MAX && self.schedule().halted;
            let limit = if is_hung { timeout_ns.min(PAUSE.as_nanos() as u64) } else { timeout_ns };
            let left = limit.saturating_sub(start.elapsed().as_nanos() as u64);
            match self.check_not_lost().err().unwrap_or_else(|| attempt(left.min(SLICE_NS))) {
                vk::Result::TIMEOUT if left > 0 => {}
                result => return result,
            }
        }
    }

    /// Locks the schedule once `ready` holds.
    pub fn schedule_when(
        &self,
        ready: impl Fn(&Schedule) -> bool,
    ) -> VkResult<MutexGuard<'_, Schedule>> {
        loop {
            self.check_not_lost()?;
            if let Some(schedule) = Some(self.schedule()).filter(|schedule| ready(schedule)) {
                return Ok(schedule);
            }
            std::thread::sleep(PAUSE);
        }
    }

    /// Succeeds on a lost device, as the specification allows. Only success tells older Khronos layers
    /// that the dropped work is over, and that what it used may be destroyed.
    pub unsafe fn wait_idle(&self, queue: Option<vk::Queue>) -> VkResult<()> {
        let drained = self.schedule_when(|schedule| !schedule.halted && !schedule.holds(queue));
        drained.map_or(Ok(()), |schedule| self.next.queue_wait_idle(schedule.real_queue))
    }
}

hooks! {
    "vkCreateSemaphore" => create_semaphore,
    "vkDestroySemaphore" => destroy_semaphore,
    "vkSignalSemaphore" => signal_semaphore,
    "vkWaitSemaphores" => wait_semaphores,
    "vkGetSemaphoreCounterValue" => semaphore_value,
    "vkWaitForFences" => wait_for_fences,
    "vkGetFenceStatus" => fence_status,
    "vkQueueWaitIdle" => queue_wait_idle,
    "vkDeviceWaitIdle" => device_wait_idle,
}

unsafe extern "system" fn create_semaphore(
    device: vk::Device,
    info: &vk::SemaphoreCreateInfo,
    _: Allocator,
    out: &mut vk::Semaphore,
) -> vk::Result {
    let device = DEVICES.get(device);
    let promise = find::<vk::SemaphoreTypeCreateInfo>(info.p_next)
        .filter(|kind| kind.semaphore_type == vk::SemaphoreType::TIMELINE)
        .map_or(Promise::Binary { signalled: false }, |kind| Promise::Timeline(kind.initial_value));
    status(|| {
        let semaphore = device.next.create_semaphore(info, None)?;
        device.schedule().promises.insert(semaphore, promise);
        *out = device.objects().add(&[semaphore]);
        Ok(())
    })
}

unsafe extern "system" fn destroy_semaphore(
    device: vk::Device,
    semaphore: vk::Semaphore,
    _: Allocator,
) {
    let device = DEVICES.get(device);
    let mut schedule = device.schedule();
    schedule.promises.remove(&semaphore);
    // Lavapipe's thread may still touch a timeline that finished work waited on.
    device.next.queue_wait_idle(schedule.real_queue).expect("lavapipe finishes its work");
    device.objects().remove(semaphore);
    device.next.destroy_semaphore(semaphore, None);
}

unsafe extern "system" fn signal_semaphore(
    device: vk::Device,
    info: &vk::SemaphoreSignalInfo,
) -> vk::Result {
    let device = DEVICES.get(device);
    status(|| {
        device.next.signal_semaphore(info)?;
        device.schedule().promise(info.semaphore, info.value);
        device.advance()
    })
}

unsafe extern "system" fn wait_semaphores(
    handle: vk::Device,
    info: &vk::SemaphoreWaitInfo,
    timeout: u64,
) -> vk::Result {
    let device = DEVICES.get(handle);
    let wait = |slice| (device.next.fp_v1_2().wait_semaphores)(handle, info, slice);
    match device.poll(timeout, wait) {
        vk::Result::ERROR_DEVICE_LOST if device.releases_waits.load(Ordering::SeqCst) => {
            vk::Result::SUCCESS
        }
        result => result,
    }
}

unsafe extern "system" fn semaphore_value(
    handle: vk::Device,
    semaphore: vk::Semaphore,
    out: *mut u64,
) -> vk::Result {
    let device = DEVICES.get(handle);
    device.poll(0, |_| (device.next.fp_v1_2().get_semaphore_counter_value)(handle, semaphore, out))
}

unsafe extern "system" fn wait_for_fences(
    handle: vk::Device,
    count: u32,
    fences: *const vk::Fence,
    all: vk::Bool32,
    timeout: u64,
) -> vk::Result {
    let device = DEVICES.get(handle);
    device.poll(timeout, |slice| {
        (device.next.fp_v1_0().wait_for_fences)(handle, count, fences, all, slice)
    })
}

unsafe extern "system" fn fence_status(handle: vk::Device, fence: vk::Fence) -> vk::Result {
    let device = DEVICES.get(handle);
    device.poll(0, |_| (device.next.fp_v1_0().get_fence_status)(handle, fence))
}

unsafe extern "system" fn queue_wait_idle(queue: vk::Queue) -> vk::Result {
    status(|| DEVICES.get(queue).wait_idle(Some(queue)))
}

unsafe extern "system" fn device_wait_idle(device: vk::Device) -> vk::Result {
    status(|| DEVICES.get(device).wait_idle(None))
}
