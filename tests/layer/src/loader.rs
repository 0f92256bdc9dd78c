//! The layer's side of the Vulkan loader's interface (`vk_layer.h`).

use crate::ffi::{chain, not_emulated, text};
use crate::*;
use ash::vk::{self, Handle};
use std::collections::BTreeMap;
use std::ffi::{c_char, c_void};
use std::sync::{Arc, RwLock};

/// `VkNegotiateLayerInterface`.
#[repr(C)]
struct Negotiation {
    s_type: i32,
    p_next: *mut c_void,
    version: u32,
    get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    get_device_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    get_physical_device_proc_addr: vk::PFN_vkVoidFunction,
}

/// `VkLayerInstanceCreateInfo` and `VkLayerDeviceCreateInfo`, when they carry a link.
#[repr(C)]
struct LinkInfo {
    s_type: vk::StructureType,
    p_next: *const c_void,
    function: i32,
    link: *const Link,
}

/// The layer below this one.
#[repr(C)]
pub struct Link {
    next: *const Link,
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    /// Meaningful in a device's chain only.
    pub get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
}

/// Takes this layer's link from a create info, and leaves the next for the layer below.
pub unsafe fn take_link<'a>(next: *const c_void, s_type: vk::StructureType) -> &'a Link {
    const LAYER_LINK_INFO: i32 = 0;
    let info = chain(next)
        .map(|item| item.cast::<LinkInfo>())
        .find(|&info| (*info).s_type == s_type && (*info).function == LAYER_LINK_INFO)
        .expect("the loader passes a link to every layer");
    let link = &*(*info).link;
    (*info).link = link.next;
    link
}

/// The first word of a dispatchable object, which it shares with its instance or device.
pub unsafe fn dispatch_key(handle: impl Handle) -> *mut usize {
    handle.as_raw() as *mut usize
}

/// The layer's state for each instance or device, found from any dispatchable handle under it.
pub struct Registry<T>(RwLock<BTreeMap<usize, Arc<T>>>);

impl<T> Registry<T> {
    pub const fn new() -> Self {
        Self(RwLock::new(BTreeMap::new()))
    }

    pub unsafe fn insert(&self, handle: impl Handle, state: Arc<T>) {
        self.0.write().unwrap().insert(*dispatch_key(handle), state);
    }

    pub unsafe fn get(&self, handle: impl Handle) -> Arc<T> {
        self.0.read().unwrap()[&*dispatch_key(handle)].clone()
    }

    pub unsafe fn remove(&self, handle: impl Handle) {
        self.0.write().unwrap().remove(&*dispatch_key(handle));
    }

    /// Nothing is removed during the visit.
    pub fn for_each(&self, mut visit: impl FnMut(&T)) {
        self.0.read().unwrap().values().for_each(|state| visit(state));
    }
}

#[unsafe(export_name = "vkNegotiateLoaderLayerInterfaceVersion")]
unsafe extern "system" fn negotiate(out: *mut Negotiation) -> vk::Result {
    (*out).version = 2;
    (*out).get_instance_proc_addr = get_instance_proc_addr;
    (*out).get_device_proc_addr = get_device_proc_addr;
    (*out).get_physical_device_proc_addr = None;
    vk::Result::SUCCESS
}

hooks! {
    "vkGetInstanceProcAddr" => get_instance_proc_addr,
    "vkGetDeviceProcAddr" => get_device_proc_addr,
}

const MODULES: &[fn(&str) -> Option<*const ()>] = &[
    hook,
    command_buffers::hook,
    commands::hook,
    descriptors::hook,
    device::hook,
    instance::forwarded,
    instance::hook,
    memory::hook,
    objects::hook,
    present::hook,
    properties::hook,
    queue::hook,
    resources::hook,
    sync::hook,
    timestamps::hook,
];

/// Commands that start like this take a handle that the driver does not know, or knows one copy of.
const NEEDS_EMULATION: &[&str] = &[
    "vkCmd",
    "vkQueue",
    "vkGetPhysicalDevice",
    "vkCreateFramebuffer",
    "vkGetBufferDeviceAddress",
    "vkUpdateDescriptorSetWithTemplate",
    "vkMapMemory2",
];

unsafe fn resolve(
    name: *const c_char,
    below: impl FnOnce() -> vk::PFN_vkVoidFunction,
) -> vk::PFN_vkVoidFunction {
    let name = text(name).trim_end_matches("KHR").trim_end_matches("EXT");
    match MODULES.iter().find_map(|hook| hook(name)) {
        Some(function) => std::mem::transmute::<*const (), vk::PFN_vkVoidFunction>(function),
        None if NEEDS_EMULATION.iter().any(|start| name.starts_with(start)) => {
            below().and(Some(not_emulated))
        }
        None => below(),
    }
}

unsafe extern "system" fn get_instance_proc_addr(
    handle: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    let below = || (instance::INSTANCES.get(handle).get_proc_addr)(handle, name);
    resolve(name, || if handle.is_null() { None } else { below() })
}

unsafe extern "system" fn get_device_proc_addr(
    handle: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    resolve(name, || (device::DEVICES.get(handle).get_proc_addr)(handle, name))
}
