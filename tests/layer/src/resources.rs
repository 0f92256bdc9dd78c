//! Buffers, images and their views: one copy per GPU, each bound to the instance that GPU reaches.

use crate::access::{OWN_INSTANCES, Span};
use crate::device::{DEVICES, Device};
use crate::ffi::{Allocator, find, slice, status};
use crate::{
    machine::MACHINE,
    objects::{Objects, key},
};
use ash::prelude::VkResult;
use ash::vk::{self, Handle};

/// An entry point that asks lavapipe for memory requirements, then offers the emulated types.
macro_rules! requirements {
    ($table:ident.$query:ident, $subject:ty, $out:ty $(, $field:ident)?) => {{
        unsafe extern "system" fn query(handle: vk::Device, subject: $subject, out: &mut $out) {
            let device = DEVICES.get(handle);
            (device.next.$table().$query)(handle, subject, out);
            out$(.$field)?.memory_type_bits = device.memory_type_bits();
        }
        query
    }};
    ($table:ident.$query:ident, chained $subject:ident) => {
        requirements!($table.$query, &vk::$subject, vk::MemoryRequirements2, memory_requirements)
    };
}

hooks! {
    "vkCreateBuffer" => create_buffer,
    "vkCreateImage" => create_image,
    "vkCreateBufferView" => create_buffer_view,
    "vkCreateImageView" => create_image_view,
    "vkBindBufferMemory" => bind_buffer,
    "vkBindBufferMemory2" => bind_buffers,
    "vkBindImageMemory" => bind_image,
    "vkBindImageMemory2" => bind_images,
    "vkGetBufferMemoryRequirements" => requirements!(fp_v1_0.get_buffer_memory_requirements, vk::Buffer, vk::MemoryRequirements),
    "vkGetImageMemoryRequirements" => requirements!(fp_v1_0.get_image_memory_requirements, vk::Image, vk::MemoryRequirements),
    "vkGetBufferMemoryRequirements2" => requirements!(fp_v1_1.get_buffer_memory_requirements2, chained BufferMemoryRequirementsInfo2),
    "vkGetImageMemoryRequirements2" => requirements!(fp_v1_1.get_image_memory_requirements2, chained ImageMemoryRequirementsInfo2),
    "vkGetDeviceBufferMemoryRequirements" => requirements!(fp_v1_3.get_device_buffer_memory_requirements, chained DeviceBufferMemoryRequirements),
    "vkGetDeviceImageMemoryRequirements" => requirements!(fp_v1_3.get_device_image_memory_requirements, chained DeviceImageMemoryRequirements),
}

unsafe extern "system" fn create_buffer(
    device: vk::Device,
    info: &vk::BufferCreateInfo,
    _: Allocator,
    out: &mut vk::Buffer,
) -> vk::Result {
    let device = DEVICES.get(device);
    let one_family = info.sharing_mode(vk::SharingMode::EXCLUSIVE);
    let result = device.create_copies(out, |_, _| device.next.create_buffer(&one_family, None));
    status(|| {
        result
            .result()
            .map(|()| device.objects().ownership.add_buffer(*out, info.sharing_mode, info.size))
    })
}

unsafe extern "system" fn create_image(
    device: vk::Device,
    info: &vk::ImageCreateInfo,
    _: Allocator,
    out: &mut vk::Image,
) -> vk::Result {
    let device = DEVICES.get(device);
    let one_family = info.sharing_mode(vk::SharingMode::EXCLUSIVE);
    let result = device.create_copies(out, |_, _| device.next.create_image(&one_family, None));
    status(|| {
        result.result().map(|()| device.objects().ownership.add_image(*out, info.sharing_mode))
    })
}

unsafe extern "system" fn create_buffer_view(
    device: vk::Device,
    info: &vk::BufferViewCreateInfo,
    _: Allocator,
    out: &mut vk::BufferView,
) -> vk::Result {
    let device = DEVICES.get(device);
    let result = device.create_copies(out, |objects, gpu| {
        device.next.create_buffer_view(&info.buffer(objects.on(gpu, info.buffer)), None)
    });
    status(|| {
        result.result().map(|()| device.place_view(*out, info.buffer, info.offset, info.range))
    })
}

unsafe extern "system" fn create_image_view(
    device: vk::Device,
    info: &vk::ImageViewCreateInfo,
    _: Allocator,
    out: &mut vk::ImageView,
) -> vk::Result {
    let device = DEVICES.get(device);
    let result = device.create_copies(out, |objects, gpu| {
        device.next.create_image_view(&info.image(objects.on(gpu, info.image)), None)
    });
    status(|| result.result().map(|()| device.place_view(*out, info.image, 0, vk::WHOLE_SIZE)))
}

impl Device {
    fn place_view(
        &self,
        view: impl Handle + Copy,
        resource: impl Handle + Copy,
        offset: u64,
        size: u64,
    ) {
        let Objects { tracker, ownership, .. } = &mut *self.objects();
        ownership.add_view(view, resource, offset, size);
        if let Some(span) = tracker.span(resource, offset, size) {
            tracker.place(view, span);
        }
    }

    /// Binds each GPU's copy to the instance that `device_indices` names, or else to its own.
    unsafe fn bind<H: Handle + Copy>(
        &self,
        resource: H,
        memory: vk::DeviceMemory,
        bytes: std::ops::Range<u64>,
        device_indices: &[u32],
        bind: impl Fn(H, vk::DeviceMemory) -> VkResult<()>,
    ) -> VkResult<()> {
        if ![0, self.gpus.len()].contains(&device_indices.len()) {
            fail!(
                "a binding has {} device indices in a group of {}",
                device_indices.len(),
                self.gpus.len()
            );
        }
        let mut instances = OWN_INSTANCES;
        if !MACHINE.ignores_peer_bindings {
            instances
                .iter_mut()
                .zip(device_indices)
                .for_each(|(instance, &index)| *instance = index as usize);
        }
        let mut objects = self.objects();
        for (gpu, &instance) in instances[..self.gpus.len()].iter().enumerate() {
            bind(objects.on(gpu, resource), objects.allocations[&memory].instance(instance))?;
        }
        objects.bindings.insert(key(resource), (memory, bytes.start));
        let allocation = objects.allocations.get_mut(&memory).expect("it was bound above");
        allocation.poison(&self.next, bytes.clone())?;
        if self.gpus.len() > 1 && allocation.is_device_local() {
            objects.tracker.place(resource, Span { memory: key(memory), bytes, instances });
        }
        Ok(())
    }
}

unsafe extern "system" fn bind_buffer(
    device: vk::Device,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    offset: u64,
) -> vk::Result {
    bind_buffers(
        device,
        1,
        &vk::BindBufferMemoryInfo::default().buffer(buffer).memory(memory).memory_offset(offset),
    )
}

unsafe extern "system" fn bind_image(
    device: vk::Device,
    image: vk::Image,
    memory: vk::DeviceMemory,
    offset: u64,
) -> vk::Result {
    bind_images(
        device,
        1,
        &vk::BindImageMemoryInfo::default().image(image).memory(memory).memory_offset(offset),
    )
}

unsafe extern "system" fn bind_buffers(
    device: vk::Device,
    count: u32,
    infos: *const vk::BindBufferMemoryInfo,
) -> vk::Result {
    let device = DEVICES.get(device);
    let bind = |info: &vk::BindBufferMemoryInfo| {
        let group =
            find::<vk::BindBufferMemoryDeviceGroupInfo>(info.p_next).copied().unwrap_or_default();
        let indices = slice(group.p_device_indices, group.device_index_count);
        let (offset, size) =
            (info.memory_offset, device.next.get_buffer_memory_requirements(info.buffer).size);
        let bind = |buffer, memory| device.next.bind_buffer_memory(buffer, memory, offset);
        device.bind(info.buffer, info.memory, offset..offset + size, indices, bind)
    };
    status(|| slice(infos, count).iter().try_for_each(bind))
}

unsafe extern "system" fn bind_images(
    device: vk::Device,
    count: u32,
    infos: *const vk::BindImageMemoryInfo,
) -> vk::Result {
    let device = DEVICES.get(device);
    let bind = |info: &vk::BindImageMemoryInfo| {
        let group =
            find::<vk::BindImageMemoryDeviceGroupInfo>(info.p_next).copied().unwrap_or_default();
        let indices = slice(group.p_device_indices, group.device_index_count);
        let (offset, size) =
            (info.memory_offset, device.next.get_image_memory_requirements(info.image).size);
        let bind = |image, memory| device.next.bind_image_memory(image, memory, offset);
        device.bind(info.image, info.memory, offset..offset + size, indices, bind)
    };
    status(|| slice(infos, count).iter().try_for_each(bind))
}
