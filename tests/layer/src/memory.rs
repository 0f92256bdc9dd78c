//! Memory types, and allocations with one real instance per GPU.

use crate::device::{DEVICES, Device};
use crate::faults::Stage;
use crate::ffi::{Allocator, find, indices, status};
use crate::machine::{Gpu, HostImport, MACHINE};
use ash::prelude::VkResult;
use ash::vk::{self, MemoryPropertyFlags as Flags};
use rangemap::RangeSet;
use std::{collections::BTreeMap, ffi::c_void, ops::Range, sync::Mutex};

const DEVICE_HEAP: u32 = 0;
const HOST_HEAP: u32 = 1;
const POISON: u8 = 0xcd;

/// The bytes in use in each GPU's device-local heap, over all devices.
static HEAP_USAGE: Mutex<BTreeMap<usize, u64>> = Mutex::new(BTreeMap::new());

pub fn heap_usage(gpu: usize) -> u64 {
    HEAP_USAGE.lock().unwrap().get(&gpu).copied().unwrap_or(0)
}

/// The last type is the one for host memory.
pub fn types(gpu: &Gpu) -> Vec<vk::MemoryType> {
    let on = |heap_index, property_flags| vk::MemoryType { property_flags, heap_index };
    let mappable = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
    if gpu.is_cpu {
        return vec![on(DEVICE_HEAP, Flags::DEVICE_LOCAL | mappable | Flags::HOST_CACHED)];
    }
    vec![
        on(DEVICE_HEAP, Flags::DEVICE_LOCAL),
        // A trap: the first host-visible type, yet in a group it cannot be mapped.
        on(DEVICE_HEAP, Flags::DEVICE_LOCAL | mappable),
        on(HOST_HEAP, mappable | Flags::HOST_CACHED),
    ]
}

pub struct Allocation {
    pub size: u64,
    /// The host address of its first byte, once it has been mapped.
    pub mapping: Option<usize>,
    /// The device indices that hold an instance; none for host memory, which all share.
    holders: u32,
    instances: Vec<vk::DeviceMemory>,
    host_visible: bool,
    poisoned: RangeSet<u64>,
}

impl Allocation {
    pub fn is_device_local(&self) -> bool {
        self.holders != 0
    }

    pub fn instance(&self, index: usize) -> vk::DeviceMemory {
        let position = if self.is_device_local() {
            indices(self.holders).position(|held| held == index)
        } else {
            Some(0)
        };
        self.instances[position.unwrap_or_else(|| {
            fail!("a resource is bound to instance {index}, which was not allocated")
        })]
    }

    /// Poisons bytes as they are first bound, which spares the unused part of a large block.
    pub unsafe fn poison(&mut self, device: &ash::Device, bytes: Range<u64>) -> VkResult<()> {
        // The host may already have written to memory that it can map.
        if self.host_visible && self.instances.len() == 1 {
            return Ok(());
        }
        for &instance in &self.instances {
            let base = device
                .map_memory(instance, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?
                .cast::<u8>();
            for gap in self.poisoned.gaps(&bytes) {
                base.add(gap.start as usize).write_bytes(POISON, (gap.end - gap.start) as usize);
            }
            device.unmap_memory(instance);
        }
        self.poisoned.insert(bytes);
        Ok(())
    }
}

impl Device {
    pub fn memory_type_bits(&self) -> u32 {
        (1 << types(self.gpu(0)).len()) - 1
    }

    fn reserve(&self, holders: u32, size: u64) -> VkResult<()> {
        let mut usage = HEAP_USAGE.lock().unwrap();
        let gpus = self.gpus_in(holders);
        if gpus
            .iter()
            .any(|&gpu| size > MACHINE.gpus[gpu].heap_bytes - *usage.entry(gpu).or_default())
        {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        gpus.into_iter().for_each(|gpu| *usage.entry(gpu).or_default() += size);
        Ok(())
    }

    unsafe fn release(&self, allocation: &Allocation) {
        allocation.instances.iter().for_each(|&instance| self.next.free_memory(instance, None));
        let mut usage = HEAP_USAGE.lock().unwrap();
        self.gpus_in(allocation.holders)
            .into_iter()
            .for_each(|gpu| *usage.entry(gpu).or_default() -= allocation.size);
    }
}

hooks! {
    "vkAllocateMemory" => allocate,
    "vkFreeMemory" => free,
    "vkMapMemory" => map,
    "vkGetMemoryHostPointerProperties" => host_pointer_properties,
    "vkGetDeviceGroupPeerMemoryFeatures" => peer_features,
}

unsafe extern "system" fn allocate(
    device: vk::Device,
    info: &vk::MemoryAllocateInfo,
    _: Allocator,
    out: &mut vk::DeviceMemory,
) -> vk::Result {
    let device = DEVICES.get(device);
    status(|| {
        let mask = find::<vk::MemoryAllocateFlagsInfo>(info.p_next)
            .filter(|flags| flags.flags.contains(vk::MemoryAllocateFlags::DEVICE_MASK))
            .map_or(device.all_gpus(), |flags| {
                device.check_mask(flags.device_mask, "an allocation")
            });
        std::thread::sleep(device.suffer(Stage::Allocate, mask)?);

        let size = info.allocation_size;
        let mut real = vk::MemoryAllocateInfo::default().allocation_size(size);
        let mut import = find::<vk::ImportMemoryHostPointerInfoEXT>(info.p_next).map(|import| {
            vk::ImportMemoryHostPointerInfoEXT { p_next: std::ptr::null(), ..*import }
        });
        if let Some(import) = &mut import {
            match device.gpu(0).host_import {
                HostImport::Works => real = real.push_next(import),
                HostImport::UpTo(most) if size <= most => real = real.push_next(import),
                HostImport::NotShared => {}
                HostImport::Fails | HostImport::Missing | HostImport::UpTo(_) => {
                    return Err(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE);
                }
            }
        }

        let kind = types(device.gpu(0))[info.memory_type_index as usize];
        let holders = if kind.heap_index == DEVICE_HEAP { mask } else { 0 };
        let host_visible = kind.property_flags.contains(Flags::HOST_VISIBLE);
        device.reserve(holders, size)?;
        let mut allocation = Allocation {
            size,
            mapping: None,
            holders,
            instances: Vec::new(),
            host_visible,
            poisoned: RangeSet::new(),
        };
        for _ in 0..holders.count_ones().max(1) {
            let instance = device
                .next
                .allocate_memory(&real, None)
                .inspect_err(|_| device.release(&allocation))?;
            allocation.instances.push(instance);
        }
        *out = allocation.instances[0];
        let mut objects = device.objects();
        objects.allocations.insert(*out, allocation);
        objects.add(&[*out]);
        Ok(())
    })
}

unsafe extern "system" fn free(device: vk::Device, memory: vk::DeviceMemory, _: Allocator) {
    let device = DEVICES.get(device);
    let mut objects = device.objects();
    objects.remove(memory);
    objects.allocations.remove(&memory).inspect(|allocation| device.release(allocation));
}

unsafe extern "system" fn map(
    device: vk::Device,
    memory: vk::DeviceMemory,
    offset: u64,
    size: u64,
    flags: vk::MemoryMapFlags,
    out: &mut *mut c_void,
) -> vk::Result {
    let device = DEVICES.get(device);
    let mut objects = device.objects();
    let allocation = objects.allocations.get_mut(&memory).expect("the memory is live");
    if allocation.instances.len() > 1 {
        fail!("a multi-instance allocation is mapped");
    }
    if !allocation.host_visible {
        fail!("memory that is not host-visible is mapped");
    }
    status(|| {
        *out = device.next.map_memory(memory, offset, size, flags)?;
        allocation.mapping = Some(*out as usize - offset as usize);
        Ok(())
    })
}

unsafe extern "system" fn host_pointer_properties(
    device: vk::Device,
    _: vk::ExternalMemoryHandleTypeFlags,
    _: *const c_void,
    out: &mut vk::MemoryHostPointerPropertiesEXT,
) -> vk::Result {
    out.memory_type_bits = 1 << (types(DEVICES.get(device).gpu(0)).len() - 1);
    vk::Result::SUCCESS
}

extern "system" fn peer_features(
    _: vk::Device,
    _heap: u32,
    _local: u32,
    _remote: u32,
    out: &mut vk::PeerMemoryFeatureFlags,
) {
    *out = vk::PeerMemoryFeatureFlags::COPY_DST;
}
