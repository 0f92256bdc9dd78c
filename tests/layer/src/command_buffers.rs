//! Command pools and buffers: one copy per GPU, and a note of what a recording will do when it runs.

use crate::access::{Access, Use};
use crate::device::DEVICES;
use crate::faults::Stage;
use crate::ffi::{Allocator, find, indices, slice, status, text};
use crate::ownership::{Action, Claim};
use crate::{objects::Objects, timestamps::Wrap};
use ash::vk;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Recording {
    pub pool: vk::CommandPool,
    /// The GPUs whose copies are recorded.
    pub mask: u32,
    pub stages: Vec<Stage>,
    pub accesses: Vec<Access>,
    pub claims: Vec<Claim>,
    pub writes_timestamps: bool,
    pub wraps: Vec<Wrap>,
    pub bound_sets: BTreeMap<(vk::PipelineBindPoint, u32), vk::DescriptorSet>,
    label_depth: u32,
}

impl Objects {
    pub fn recording(&mut self, commands: vk::CommandBuffer) -> &mut Recording {
        self.recordings.get_mut(&commands).expect("the command buffer is live")
    }
}

/// The copy of a command buffer that belongs to one GPU.
pub struct Lane<'a> {
    pub next: &'a ash::Device,
    pub commands: vk::CommandBuffer,
    pub gpu: usize,
    pub objects: &'a Objects,
}

impl Lane<'_> {
    pub fn own<H: vk::Handle + Copy>(&self, handle: H) -> H {
        self.objects.on(self.gpu, handle)
    }
}

/// Records a command once for each GPU in the command buffer's mask.
pub unsafe fn fan_out(commands: vk::CommandBuffer, mut record: impl FnMut(Lane)) {
    let device = DEVICES.get(commands);
    let objects = &*device.objects();
    for gpu in indices(objects.recordings[&commands].mask) {
        record(Lane { next: &device.next, commands: objects.on(gpu, commands), gpu, objects });
    }
}

/// Notes an access, to be checked when the command buffer runs. The size may be `VK_WHOLE_SIZE`.
pub unsafe fn note_range<H: vk::Handle + Copy>(
    commands: vk::CommandBuffer,
    resource: H,
    offset: u64,
    size: u64,
    usage: Use,
) {
    let device = DEVICES.get(commands);
    let mut objects = device.objects();
    let access = objects.tracker.access(resource, offset, size, usage);
    let claim = objects.ownership.claim(resource, offset, size, Action::of_command(H::TYPE, usage));
    let recording = objects.recording(commands);
    recording.accesses.extend(access);
    recording.claims.extend(claim);
}

/// Notes an access to the whole of a resource.
pub unsafe fn note(commands: vk::CommandBuffer, resource: impl vk::Handle + Copy, usage: Use) {
    note_range(commands, resource, 0, vk::WHOLE_SIZE, usage);
}

hooks! {
    "vkCreateCommandPool" => create_pool,
    "vkDestroyCommandPool" => destroy_pool,
    "vkAllocateCommandBuffers" => allocate,
    "vkFreeCommandBuffers" => free,
    "vkBeginCommandBuffer" => begin,
    "vkEndCommandBuffer" => end,
    "vkResetCommandBuffer" => reset,
    "vkCmdBeginDebugUtilsLabel" => begin_label,
    "vkCmdEndDebugUtilsLabel" => end_label,
    "vkCmdInsertDebugUtilsLabel" => insert_label,
}

/// All copies of a command buffer come from the one real pool, so resetting a pool needs no hook.
unsafe extern "system" fn create_pool(
    device: vk::Device,
    info: &vk::CommandPoolCreateInfo,
    _: Allocator,
    out: &mut vk::CommandPool,
) -> vk::Result {
    let device = DEVICES.get(device);
    status(|| {
        let pool = device.next.create_command_pool(&info.queue_family_index(0), None)?;
        let mut objects = device.objects();
        objects.pool_families.insert(pool, info.queue_family_index);
        *out = objects.add(&[pool]);
        Ok(())
    })
}

unsafe extern "system" fn destroy_pool(device: vk::Device, pool: vk::CommandPool, _: Allocator) {
    let device = DEVICES.get(device);
    let mut objects = device.objects();
    let buffers: Vec<_> =
        objects.recordings.extract_if(|_, recording| recording.pool == pool).collect();
    for (commands, _) in buffers {
        objects.remove(commands);
    }
    objects.pool_families.remove(&pool);
    objects.remove(pool);
    device.next.destroy_command_pool(pool, None);
}

unsafe extern "system" fn allocate(
    device: vk::Device,
    info: &vk::CommandBufferAllocateInfo,
    out: *mut vk::CommandBuffer,
) -> vk::Result {
    let device = DEVICES.get(device);
    let adopt =
        |copies: &Vec<vk::CommandBuffer>| copies.iter().for_each(|&copy| device.adopt(copy));
    status(|| {
        let buffers = device
            .allocate_copies(|_, _| device.next.allocate_command_buffers(info).inspect(adopt))?;
        out.copy_from(buffers.as_ptr(), buffers.len());
        let recording =
            |commands| (commands, Recording { pool: info.command_pool, ..Default::default() });
        device.objects().recordings.extend(buffers.into_iter().map(recording));
        Ok(())
    })
}

unsafe extern "system" fn free(
    device: vk::Device,
    pool: vk::CommandPool,
    count: u32,
    buffers: *const vk::CommandBuffer,
) {
    let device = DEVICES.get(device);
    let mut objects = device.objects();
    for commands in slice(buffers, count) {
        objects.recordings.remove(commands);
        device.next.free_command_buffers(pool, &objects.remove(*commands));
    }
}

unsafe fn fan_out_status(
    commands: vk::CommandBuffer,
    call: impl Fn(Lane) -> ash::prelude::VkResult<()>,
) -> vk::Result {
    let mut result = Ok(());
    fan_out(commands, |lane| result = result.and(call(lane)));
    status(|| result)
}

unsafe extern "system" fn begin(
    commands: vk::CommandBuffer,
    info: &vk::CommandBufferBeginInfo,
) -> vk::Result {
    let device = DEVICES.get(commands);
    let group = find::<vk::DeviceGroupCommandBufferBeginInfo>(info.p_next);
    let mask = group.map_or(device.all_gpus(), |group| {
        device.check_mask(group.device_mask, "a command buffer")
    });
    let pool = device.objects().recording(commands).pool;
    *device.objects().recording(commands) = Recording { pool, mask, ..Default::default() };
    let ungrouped = vk::CommandBufferBeginInfo::default().flags(info.flags);
    fan_out_status(commands, |lane| lane.next.begin_command_buffer(lane.commands, &ungrouped))
}

unsafe extern "system" fn end(commands: vk::CommandBuffer) -> vk::Result {
    fan_out_status(commands, |lane| lane.next.end_command_buffer(lane.commands))
}

unsafe extern "system" fn reset(
    commands: vk::CommandBuffer,
    flags: vk::CommandBufferResetFlags,
) -> vk::Result {
    fan_out_status(commands, |lane| lane.next.reset_command_buffer(lane.commands, flags))
}

unsafe extern "system" fn begin_label(commands: vk::CommandBuffer, label: &vk::DebugUtilsLabelEXT) {
    let device = DEVICES.get(commands);
    let mut objects = device.objects();
    let recording = objects.recording(commands);
    if recording.label_depth == 0 {
        recording.stages.extend(Stage::from_label(text(label.p_label_name)));
    }
    recording.label_depth += 1;
}

unsafe extern "system" fn end_label(commands: vk::CommandBuffer) {
    let device = DEVICES.get(commands);
    let mut objects = device.objects();
    let depth = &mut objects.recording(commands).label_depth;
    *depth = depth.saturating_sub(1);
}

extern "system" fn insert_label(_: vk::CommandBuffer, _: &vk::DebugUtilsLabelEXT) {}
