//! Descriptor pools and sets: each GPU's copy of a set points to that GPU's resources.

use crate::access::{Access, Use};
use crate::device::DEVICES;
use crate::ffi::{Allocator, edited, slice, status};
use crate::objects::Objects;
use crate::ownership::{Action, Claim};
use ash::vk::{self, DescriptorType as Type};
use std::collections::BTreeMap;

/// What using a descriptor does to multi-instance memory, and to an exclusive resource.
type Effects = (Option<Access>, Option<Claim>);

pub struct Contents {
    pool: vk::DescriptorPool,
    /// By binding and array element.
    pub descriptors: BTreeMap<(u32, u32), Effects>,
}

hooks! {
    "vkCreateDescriptorPool" => create_pool,
    "vkResetDescriptorPool" => reset_pool,
    "vkDestroyDescriptorPool" => destroy_pool,
    "vkAllocateDescriptorSets" => allocate_sets,
    "vkFreeDescriptorSets" => free_sets,
    "vkUpdateDescriptorSets" => update_sets,
}

unsafe extern "system" fn create_pool(
    device: vk::Device,
    info: &vk::DescriptorPoolCreateInfo,
    _: Allocator,
    out: &mut vk::DescriptorPool,
) -> vk::Result {
    let device = DEVICES.get(device);
    device.create_copies(out, |_, _| device.next.create_descriptor_pool(info, None))
}

fn forget_sets(objects: &mut Objects, pool: vk::DescriptorPool) {
    let sets: Vec<_> =
        objects.descriptor_sets.extract_if(|_, contents| contents.pool == pool).collect();
    for (set, _) in sets {
        objects.remove(set);
    }
}

unsafe extern "system" fn reset_pool(
    device: vk::Device,
    pool: vk::DescriptorPool,
    flags: vk::DescriptorPoolResetFlags,
) -> vk::Result {
    let device = DEVICES.get(device);
    let mut objects = device.objects();
    forget_sets(&mut objects, pool);
    status(|| {
        (0..device.gpus.len())
            .try_for_each(|gpu| device.next.reset_descriptor_pool(objects.on(gpu, pool), flags))
    })
}

unsafe extern "system" fn destroy_pool(device: vk::Device, pool: vk::DescriptorPool, _: Allocator) {
    let device = DEVICES.get(device);
    let mut objects = device.objects();
    forget_sets(&mut objects, pool);
    objects
        .remove(pool)
        .into_iter()
        .for_each(|copy| device.next.destroy_descriptor_pool(copy, None));
}

unsafe extern "system" fn allocate_sets(
    device: vk::Device,
    info: &vk::DescriptorSetAllocateInfo,
    out: *mut vk::DescriptorSet,
) -> vk::Result {
    let device = DEVICES.get(device);
    let pool = info.descriptor_pool;
    status(|| {
        let sets = device.allocate_copies(|objects, gpu| {
            device.next.allocate_descriptor_sets(&info.descriptor_pool(objects.on(gpu, pool)))
        })?;
        out.copy_from(sets.as_ptr(), sets.len());
        device.objects().descriptor_sets.extend(
            sets.into_iter().map(|set| (set, Contents { pool, descriptors: BTreeMap::new() })),
        );
        Ok(())
    })
}

unsafe extern "system" fn free_sets(
    device: vk::Device,
    pool: vk::DescriptorPool,
    count: u32,
    sets: *const vk::DescriptorSet,
) -> vk::Result {
    let device = DEVICES.get(device);
    let mut objects = device.objects();
    status(|| {
        for set in slice(sets, count) {
            objects.descriptor_sets.remove(set);
            for (gpu, copy) in objects.remove(*set).into_iter().enumerate() {
                device.next.free_descriptor_sets(objects.on(gpu, pool), &[copy])?;
            }
        }
        Ok(())
    })
}

unsafe extern "system" fn update_sets(
    device: vk::Device,
    write_count: u32,
    writes: *const vk::WriteDescriptorSet,
    copy_count: u32,
    _: *const vk::CopyDescriptorSet,
) {
    if copy_count > 0 {
        fail!("the layer does not emulate descriptor copies");
    }
    let device = DEVICES.get(device);
    let mut objects = device.objects();
    for write in slice(writes, write_count) {
        let (images, views, buffers) = arrays(write);
        for gpu in 0..device.gpus.len() {
            let images = edited(images.as_ptr(), images.len() as u32, |info| {
                info.image_view = objects.on(gpu, info.image_view)
            });
            let buffers = edited(buffers.as_ptr(), buffers.len() as u32, |info| {
                info.buffer = objects.on(gpu, info.buffer)
            });
            let views = objects.all_on(gpu, views);
            let copy = vk::WriteDescriptorSet {
                dst_set: objects.on(gpu, write.dst_set),
                p_image_info: images.as_ptr(),
                p_buffer_info: buffers.as_ptr(),
                p_texel_buffer_view: views.as_ptr(),
                ..*write
            };
            device.next.update_descriptor_sets(&[copy], &[]);
        }

        let writable = [Type::STORAGE_BUFFER, Type::STORAGE_TEXEL_BUFFER, Type::STORAGE_IMAGE]
            .contains(&write.descriptor_type);
        let usage = if writable { Use::Write } else { Use::ShaderInput };
        let image_views =
            images.iter().map(|info| effects(&objects, info.image_view, 0, vk::WHOLE_SIZE, usage));
        let views = views.iter().map(|&view| effects(&objects, view, 0, vk::WHOLE_SIZE, usage));
        let buffers = buffers
            .iter()
            .map(|info| effects(&objects, info.buffer, info.offset, info.range, usage));
        let descriptors = Vec::from_iter(image_views.chain(views).chain(buffers));
        let slots = (write.dst_array_element..).map(|element| (write.dst_binding, element));
        objects
            .descriptor_sets
            .get_mut(&write.dst_set)
            .expect("the set is live")
            .descriptors
            .extend(slots.zip(descriptors));
    }
}

/// The layer cannot see into shaders, so it assumes that they need what a resource holds.
fn effects(
    objects: &Objects,
    resource: impl vk::Handle + Copy,
    offset: u64,
    size: u64,
    usage: Use,
) -> Effects {
    (
        objects.tracker.access(resource, offset, size, usage),
        objects.ownership.claim(resource, offset, size, Action::Keep),
    )
}

/// A write's three arrays, of which its type leaves two empty.
unsafe fn arrays<'a>(
    write: &vk::WriteDescriptorSet,
) -> (&'a [vk::DescriptorImageInfo], &'a [vk::BufferView], &'a [vk::DescriptorBufferInfo]) {
    let count = write.descriptor_count;
    match write.descriptor_type {
        Type::SAMPLER
        | Type::COMBINED_IMAGE_SAMPLER
        | Type::SAMPLED_IMAGE
        | Type::STORAGE_IMAGE => (slice(write.p_image_info, count), &[], &[]),
        Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => {
            (&[], slice(write.p_texel_buffer_view, count), &[])
        }
        Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER => {
            (&[], &[], slice(write.p_buffer_info, count))
        }
        other => fail!("the layer does not emulate {other:?} descriptors"),
    }
}
