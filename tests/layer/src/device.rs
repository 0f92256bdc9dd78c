//! Logical devices: one of lavapipe's, playing one GPU or a linked group.

use crate::faults::{Stage, strike};
use crate::ffi::{Allocator, find, find_raw, slice, status};
use crate::instance::PhysicalDevice;
use crate::loader::{Registry, dispatch_key, take_link};
use crate::machine::{Gpu, MACHINE};
use crate::{objects::Objects, properties::hidden_flags, queue::Schedule};
use ash::vk::{self, Handle};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard};

pub static DEVICES: Registry<Device> = Registry::new();

pub struct Device {
    pub next: ash::Device,
    pub swapchain: ash::khr::swapchain::DeviceFn,
    pub get_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    /// The machine's number for each device index.
    pub gpus: Vec<usize>,
    pub lost: AtomicBool,
    /// Once lost, its waits for semaphores succeed.
    pub releases_waits: AtomicBool,
    /// What each `VkQueue` points to, by family and index: a dispatch key and nothing else.
    queues: [[AtomicUsize; 2]; 2],
    /// Locked before `objects`, when both are.
    schedule: Mutex<Schedule>,
    objects: Mutex<Objects>,
}

impl Device {
    pub fn gpu(&self, index: usize) -> &'static Gpu {
        &MACHINE.gpus[self.gpus[index]]
    }

    pub fn all_gpus(&self) -> u32 {
        (1 << self.gpus.len()) - 1
    }

    pub fn check_mask(&self, mask: u32, what: &str) -> u32 {
        if mask == 0 || mask & !self.all_gpus() != 0 {
            fail!("{what} has device mask {mask:#b}, outside a group of {}", self.gpus.len());
        }
        mask
    }

    /// The mask of one device index.
    pub fn check_index(&self, index: u32, what: &str) -> u32 {
        self.check_mask(1u32.checked_shl(index).unwrap_or(0), what)
    }

    pub fn schedule(&self) -> MutexGuard<'_, Schedule> {
        self.schedule.lock().unwrap()
    }

    pub fn objects(&self) -> MutexGuard<'_, Objects> {
        self.objects.lock().unwrap()
    }

    /// Makes an object that the loader never sees dispatch like this device.
    pub unsafe fn adopt(&self, handle: impl Handle) {
        *dispatch_key(handle) = *dispatch_key(self.next.handle());
    }
}

hooks! {
    "vkCreateDevice" => create_device,
    "vkDestroyDevice" => destroy_device,
    "vkGetDeviceQueue" => get_queue,
    "vkGetDeviceQueue2" => get_queue2,
    "vkSetDebugUtilsObjectName" | "vkSetDebugUtilsObjectTag" => ignore_annotation,
}

/// The GPUs that a device is asked to span.
unsafe fn members(physical: &PhysicalDevice, info: &vk::DeviceCreateInfo) -> Vec<usize> {
    let group = find::<vk::DeviceGroupDeviceCreateInfo>(info.p_next)
        .filter(|group| group.physical_device_count > 0);
    let Some(group) = group else { return vec![physical.number] };
    let members =
        slice(group.p_physical_devices.cast::<&PhysicalDevice>(), group.physical_device_count);
    let gpus: Vec<_> = members.iter().map(|member| member.number).collect();
    if !MACHINE.groups.iter().any(|group| gpus.iter().all(|gpu| group.contains(gpu))) {
        fail!("a device spans GPUs {gpus:?}, which are not linked");
    }
    gpus
}

unsafe fn enables_hidden_feature(gpu: &Gpu, info: &vk::DeviceCreateInfo) -> bool {
    let features2 = find_raw::<vk::PhysicalDeviceFeatures2>(info.p_next);
    let core = features2
        .map_or(info.p_enabled_features.cast_mut(), |features| &raw mut (*features).features);
    hidden_flags(gpu, core, info.p_next).into_iter().any(|flag| *flag == vk::TRUE)
}

unsafe extern "system" fn create_device(
    physical: &PhysicalDevice,
    info: &vk::DeviceCreateInfo,
    _: Allocator,
    out: *mut vk::Device,
) -> vk::Result {
    status(|| {
        let link = take_link(info.p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO);
        let get_proc_addr = link.get_device_proc_addr.expect("a device link has this function");
        let gpus = members(physical, info);
        let damage = strike(Stage::Start, &gpus)?;
        std::thread::sleep(damage.delay);
        if damage.lost {
            return Err(vk::Result::ERROR_DEVICE_LOST);
        }
        if gpus.iter().any(|&gpu| enables_hidden_feature(&MACHINE.gpus[gpu], info)) {
            return Err(vk::Result::ERROR_FEATURE_NOT_PRESENT);
        }

        // Lavapipe must not see the group. This structure is the loader's own copy, so it can be emptied.
        let group = find_raw::<vk::DeviceGroupDeviceCreateInfo>(info.p_next)
            .filter(|&group| (*group).physical_device_count > 0);
        let count = group.map(|group| (group, std::mem::take(&mut (*group).physical_device_count)));
        let one_queue = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let create = physical.instance().next.fp_v1_0().create_device;
        let result =
            create(physical.real, &info.queue_create_infos(&one_queue), std::ptr::null(), out);
        count.inspect(|&(group, count)| (*group).physical_device_count = count);
        result.result()?;

        let handle = *out;
        let load = |name: &std::ffi::CStr| {
            get_proc_addr(handle, name.as_ptr()).map_or(std::ptr::null(), |f| f as _)
        };
        let next = ash::Device::load_with(load, handle);
        let real_queue = next.get_device_queue(0, 0);
        let device = Arc::new(Device {
            next,
            swapchain: ash::khr::swapchain::DeviceFn::load(load),
            get_proc_addr,
            gpus,
            lost: AtomicBool::new(false),
            releases_waits: AtomicBool::new(false),
            queues: Default::default(),
            schedule: Mutex::new(Schedule::new(real_queue)),
            objects: Mutex::default(),
        });
        device.adopt(real_queue);
        device.schedule().halted = damage.hung;
        DEVICES.insert(handle, device);
        Ok(())
    })
}

unsafe extern "system" fn destroy_device(handle: vk::Device, _: Allocator) {
    let device = DEVICES.get(handle);
    // A hung device blocks here, as on a real driver.
    let _ = device.wait_idle(None);
    device.objects().report_leaks();
    DEVICES.remove(handle);
    device.next.destroy_device(None);
}

unsafe extern "system" fn get_queue(
    handle: vk::Device,
    family: u32,
    index: u32,
    out: &mut vk::Queue,
) {
    let device = DEVICES.get(handle);
    *out = Handle::from_raw(device.queues[family as usize][index as usize].as_ptr() as u64);
    device.adopt(*out);
}

unsafe extern "system" fn get_queue2(
    handle: vk::Device,
    info: &vk::DeviceQueueInfo2,
    out: &mut vk::Queue,
) {
    get_queue(handle, info.queue_family_index, info.queue_index, out);
}

/// Names matter only to the layers above, and may be given to handles that lavapipe does not know.
extern "system" fn ignore_annotation(_: vk::Device, _: *const std::ffi::c_void) -> vk::Result {
    vk::Result::SUCCESS
}
