//! Timestamps, cut to the valid bits of the queue family that wrote them.

use crate::access::Use;
use crate::command_buffers::{fan_out, note_range};
use crate::device::DEVICES;
use crate::ffi::Allocator;
use crate::{
    objects::{Objects, key},
    properties::families,
    sync::PAUSE,
};
use ash::vk::{self, QueryResultFlags as Flags};
use std::ops::Range;

/// A timestamp that lavapipe writes whole, and that must then be cut.
#[derive(Clone, Copy)]
pub struct Wrap {
    address: usize,
    valid_bits: u32,
}

impl Wrap {
    pub unsafe fn apply(&self) {
        let ticks = self.address as *mut u64;
        ticks.write_unaligned(ticks.read_unaligned() & ((1 << self.valid_bits) - 1));
    }
}

/// The cuts for a run of query results, whose address is asked for only if there are any.
fn wraps(
    objects: &Objects,
    pool: vk::QueryPool,
    queries: Range<u32>,
    stride: u64,
    flags: Flags,
    start: impl Fn() -> usize,
) -> Vec<Wrap> {
    if !flags.contains(Flags::TYPE_64) {
        fail!("the layer does not emulate 32-bit query results");
    }
    let wrap = |(index, query)| {
        let valid_bits = *objects.timestamp_bits.get(&pool)?.get(&query)?;
        (valid_bits < 64).then(|| Wrap { address: start() + index * stride as usize, valid_bits })
    };
    queries.enumerate().filter_map(wrap).collect()
}

hooks! {
    "vkCmdWriteTimestamp2" => write_timestamp,
    "vkCmdCopyQueryPoolResults" => copy_results,
    "vkGetQueryPoolResults" => results,
    "vkDestroyQueryPool" => destroy_pool,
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

unsafe extern "system" fn copy_results(
    commands: vk::CommandBuffer,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    buffer: vk::Buffer,
    offset: u64,
    stride: u64,
    flags: Flags,
) {
    note_range(commands, buffer, offset, u64::from(count) * stride.max(8), Use::CopyDestination);
    fan_out(commands, |lane| {
        lane.next.cmd_copy_query_pool_results(
            lane.commands,
            pool,
            first,
            count,
            lane.own(buffer),
            offset,
            stride,
            flags,
        );
    });
    let device = DEVICES.get(commands);
    let mut objects = device.objects();
    let start = || {
        let (memory, buffer_offset) = objects.bindings[&key(buffer)];
        let Some(mapping) = objects.allocations[&memory].mapping else {
            fail!("the layer does not emulate copying wrapping timestamps to unmapped memory");
        };
        mapping + (buffer_offset + offset) as usize
    };
    let wraps = wraps(&objects, pool, first..first + count, stride, flags, start);
    objects.recording(commands).wraps.extend(wraps);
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
    if matches!(result, vk::Result::SUCCESS | vk::Result::NOT_READY) {
        let wraps =
            wraps(&device.objects(), pool, first..first + count, stride, flags, || data as usize);
        wraps.iter().for_each(|wrap| wrap.apply());
    }
    result
}

unsafe extern "system" fn destroy_pool(device: vk::Device, pool: vk::QueryPool, _: Allocator) {
    let device = DEVICES.get(device);
    device.objects().timestamp_bits.remove(&pool);
    device.objects().remove(pool);
    device.next.destroy_query_pool(pool, None);
}
