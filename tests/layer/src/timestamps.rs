//! Timestamps: each device has a clock of its own, cut to the valid bits of the queue family.

use crate::command_buffers::fan_out;
use crate::device::{DEVICES, Device};
use crate::ffi::{Allocator, slice};
use crate::{properties::families, sync::PAUSE};
use ash::vk::{self, QueryResultFlags as Flags};

/// The ticks between the clocks of neighbouring GPUs: about an hour.
const CLOCK_SKEW: u64 = 3_571_000_000_007;

impl Device {
    fn clock(&self, real_ticks: u64, valid_bits: u32) -> u64 {
        real_ticks.wrapping_add(self.gpus[0] as u64 * CLOCK_SKEW)
            & u64::MAX.checked_shr(64 - valid_bits).unwrap_or(0)
    }
}

hooks! {
    "vkCmdWriteTimestamp2" => write_timestamp,
    "vkGetQueryPoolResults" => results,
    "vkDestroyQueryPool" => destroy_pool,
    "vkGetCalibratedTimestamps" => calibrated,
}

unsafe extern "system" fn write_timestamp(
    commands: vk::CommandBuffer,
    stage: vk::PipelineStageFlags2,
    pool: vk::QueryPool,
    query: u32,
) {
    fan_out(commands, |lane| lane.next.cmd_write_timestamp2(lane.commands, stage, pool, query));
    let device = DEVICES.get(commands);
    let mut objects = device.objects();
    let family = objects.pool_families[&objects.recordings[&commands].pool];
    let bits = families(device.gpu(0))[family as usize].timestamp_valid_bits;
    if bits == 0 {
        fail!("a timestamp is written on queue family {family}, which has none");
    }
    objects.recording(commands).writes_timestamps = true;
    objects.timestamp_bits.entry(pool).or_default().insert(query, bits);
}

unsafe extern "system" fn results(
    handle: vk::Device,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    size: usize,
    data: *mut u8,
    stride: u64,
    flags: Flags,
) -> vk::Result {
    if !flags.contains(Flags::TYPE_64) {
        fail!("the layer does not emulate 32-bit query results");
    }
    let device = DEVICES.get(handle);
    let result = device.poll(u64::MAX, |_| {
        // Lavapipe idles its queue in here, so nothing else may use it.
        let schedule = device.schedule();
        let read = device.next.fp_v1_0().get_query_pool_results;
        let flags_now = if schedule.holds(None) { flags & !Flags::WAIT } else { flags };
        let result = read(handle, pool, first, count, size, data.cast(), stride, flags_now);
        drop(schedule);
        if result != vk::Result::NOT_READY || !flags.contains(Flags::WAIT) {
            return result;
        }
        std::thread::sleep(PAUSE);
        vk::Result::TIMEOUT
    });
    if matches!(result, vk::Result::SUCCESS | vk::Result::NOT_READY)
        && let Some(written) = device.objects().timestamp_bits.get(&pool)
    {
        for (index, &bits) in
            (0..count).filter_map(|index| Some((index, written.get(&(first + index))?)))
        {
            let ticks = data.add(index as usize * stride as usize).cast::<u64>();
            ticks.write_unaligned(device.clock(ticks.read_unaligned(), bits));
        }
    }
    result
}

unsafe extern "system" fn destroy_pool(device: vk::Device, pool: vk::QueryPool, _: Allocator) {
    let device = DEVICES.get(device);
    device.objects().timestamp_bits.remove(&pool);
    device.objects().remove(pool);
    device.next.destroy_query_pool(pool, None);
}

unsafe extern "system" fn calibrated(
    handle: vk::Device,
    count: u32,
    infos: *const vk::CalibratedTimestampInfoEXT,
    out: *mut u64,
    deviation: *mut u64,
) -> vk::Result {
    let device = DEVICES.get(handle);
    let result =
        (device.calibration.get_calibrated_timestamps_ext)(handle, count, infos, out, deviation);
    for (index, info) in slice(infos, count).iter().enumerate() {
        if result == vk::Result::SUCCESS && info.time_domain == vk::TimeDomainEXT::DEVICE {
            *out.add(index) = device.clock(*out.add(index), device.gpu(0).timestamp_bits);
        }
    }
    result
}
