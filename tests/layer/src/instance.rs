//! Instances, and the physical devices that stand in for lavapipe's one.

use crate::ffi::{Allocator, enumerate, status, text};
use crate::loader::{Registry, dispatch_key, take_link};
use crate::machine::{Gpu, MACHINE};
use ash::vk::{self, Handle};
use std::collections::HashMap;
use std::ffi::{CString, c_void};
use std::sync::{Arc, OnceLock};

pub static INSTANCES: Registry<Instance> = Registry::new();

pub struct Instance {
    pub next: ash::Instance,
    pub surface: ash::khr::surface::InstanceFn,
    pub get_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    forwarded: HashMap<&'static str, vk::PFN_vkVoidFunction>,
    physical_devices: OnceLock<Vec<PhysicalDevice>>,
}

/// What a `VkPhysicalDevice` points to above this layer.
#[repr(C)]
pub struct PhysicalDevice {
    dispatch_key: usize,
    pub real: vk::PhysicalDevice,
    pub number: usize,
}

impl PhysicalDevice {
    pub fn gpu(&self) -> &'static Gpu {
        &MACHINE.gpus[self.number]
    }

    pub unsafe fn instance(&self) -> Arc<Instance> {
        INSTANCES.get(self.real)
    }

    fn handle(&self) -> vk::PhysicalDevice {
        Handle::from_raw(std::ptr::from_ref(self) as u64)
    }
}

impl Instance {
    unsafe fn physical_devices(&self) -> &[PhysicalDevice] {
        self.physical_devices.get_or_init(|| {
            let is_lavapipe = |&real: &vk::PhysicalDevice| {
                let properties = self.next.get_physical_device_properties(real);
                text(properties.device_name.as_ptr()).starts_with("llvmpipe")
            };
            let real = self
                .next
                .enumerate_physical_devices()
                .unwrap_or_default()
                .into_iter()
                .find(is_lavapipe);
            let real = real.unwrap_or_else(|| fail!("lavapipe is not installed"));
            let dispatch_key = *dispatch_key(self.next.handle());
            (0..MACHINE.gpus.len())
                .map(|number| PhysicalDevice { dispatch_key, real, number })
                .collect()
        })
    }
}

hooks! {
    "vkCreateInstance" => create_instance,
    "vkDestroyInstance" => destroy_instance,
    "vkEnumeratePhysicalDevices" => enumerate_devices,
    "vkEnumeratePhysicalDeviceGroups" => enumerate_groups,
}

unsafe extern "system" fn create_instance(
    info: &vk::InstanceCreateInfo,
    _: Allocator,
    out: *mut vk::Instance,
) -> vk::Result {
    status(|| {
        let get_proc_addr = take_link(info.p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO)
            .get_instance_proc_addr;
        let load = |instance, name: &std::ffi::CStr| {
            get_proc_addr(instance, name.as_ptr()).map_or(std::ptr::null(), |f| f as _)
        };
        let entry = ash::EntryFnV1_0::load(|name| load(vk::Instance::null(), name));
        (entry.create_instance)(info, std::ptr::null(), out).result()?;
        // Everything is looked up now: later, the loader would answer with the top of the chain.
        let handle = *out;
        let any_suffix = |name| {
            let lookup = |suffix| {
                get_proc_addr(handle, CString::new(format!("{name}{suffix}")).unwrap().as_ptr())
            };
            ["", "EXT", "KHR"].into_iter().find_map(lookup)
        };
        let instance = Instance {
            next: ash::Instance::load_with(|name| load(handle, name), handle),
            surface: ash::khr::surface::InstanceFn::load(|name| load(handle, name)),
            get_proc_addr,
            forwarded: FORWARDED.iter().map(|&name| (name, any_suffix(name))).collect(),
            physical_devices: OnceLock::new(),
        };
        INSTANCES.insert(handle, Arc::new(instance));
        Ok(())
    })
}

unsafe extern "system" fn destroy_instance(handle: vk::Instance, _: Allocator) {
    let instance = INSTANCES.get(handle);
    INSTANCES.remove(handle);
    instance.next.destroy_instance(None);
}

unsafe extern "system" fn enumerate_devices(
    handle: vk::Instance,
    count: &mut u32,
    out: *mut vk::PhysicalDevice,
) -> vk::Result {
    enumerate(INSTANCES.get(handle).physical_devices(), count, out, |device, out| {
        *out = device.handle()
    })
}

unsafe extern "system" fn enumerate_groups(
    handle: vk::Instance,
    count: &mut u32,
    out: *mut vk::PhysicalDeviceGroupProperties,
) -> vk::Result {
    let instance = INSTANCES.get(handle);
    enumerate(&MACHINE.groups, count, out, |group, out| {
        let members = &instance.physical_devices()[group.clone()];
        out.physical_devices
            .iter_mut()
            .zip(members)
            .for_each(|(out, member)| *out = member.handle());
        out.physical_device_count = members.len() as u32;
        out.subset_allocation = (members.len() > 1).into();
    })
}

/// Defines queries that lavapipe answers for every GPU alike.
macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        const FORWARDED: &[&str] = &[$(stringify!($name)),*];

        pub fn forwarded(name: &str) -> Option<*const ()> {
            $(if name == stringify!($name) {
                unsafe extern "system" fn call(device: &PhysicalDevice, $($argument: $type),*) $(-> $result)? {
                    type Next = unsafe extern "system" fn(vk::PhysicalDevice, $($type),*) $(-> $result)?;
                    let next = device.instance().forwarded[stringify!($name)].expect("the driver has this query");
                    std::mem::transmute::<unsafe extern "system" fn(), Next>(next)(device.real, $($argument),*)
                }
                return Some(call as *const ());
            })*
            None
        }
    };
}

type Ptr = *mut c_void;

forward! {
    vkGetPhysicalDeviceCalibrateableTimeDomains(count: Ptr, out: Ptr) -> vk::Result;
    vkGetPhysicalDeviceExternalBufferProperties(info: Ptr, out: Ptr);
    vkGetPhysicalDeviceExternalFenceProperties(info: Ptr, out: Ptr);
    vkGetPhysicalDeviceExternalSemaphoreProperties(info: Ptr, out: Ptr);
    vkGetPhysicalDeviceFormatProperties(format: i32, out: Ptr);
    vkGetPhysicalDeviceFormatProperties2(format: i32, out: Ptr);
    vkGetPhysicalDeviceImageFormatProperties(format: i32, kind: i32, tiling: i32, usage: u32, flags: u32, out: Ptr) -> vk::Result;
    vkGetPhysicalDeviceImageFormatProperties2(info: Ptr, out: Ptr) -> vk::Result;
    vkGetPhysicalDevicePresentRectangles(surface: u64, count: Ptr, out: Ptr) -> vk::Result;
    vkGetPhysicalDeviceSurfaceCapabilities2(info: Ptr, out: Ptr) -> vk::Result;
    vkGetPhysicalDeviceSurfaceFormats(surface: u64, count: Ptr, out: Ptr) -> vk::Result;
    vkGetPhysicalDeviceSurfaceFormats2(info: Ptr, count: Ptr, out: Ptr) -> vk::Result;
    vkGetPhysicalDeviceSurfacePresentModes(surface: u64, count: Ptr, out: Ptr) -> vk::Result;
    vkGetPhysicalDeviceToolProperties(count: Ptr, out: Ptr) -> vk::Result;
}
