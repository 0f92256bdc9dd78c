//! Which GPUs a machine has, and which of them to use.
//!
//! Inside the crate this is also a small, safe layer over Vulkan, and nothing else sees a raw handle.
//! It trades generality for brevity: images stay in the general layout, and every barrier is global.
//! Command buffers place those barriers by themselves, and keep alive whatever they use, so a
//! resource can be dropped at any time and is freed once the GPU is done with it.

#![allow(unsafe_code)]

mod adapter;
mod bindings;
mod buffer;
mod cache;
mod call;
mod clock;
mod commands;
mod descriptor_pool;
mod device;
mod draw;
mod hazards;
mod host;
mod image;
mod image_table;
mod instance;
mod pipeline;
mod programs;
#[cfg(feature = "hot-reload")]
mod reload;
mod selection;
mod swapchain;
mod timestamps;
mod transfer;

pub use self::{
    adapter::{Adapter, AdapterKind},
    host::PciAddress,
    instance::share_cores_among_software_devices,
    selection::Selection,
    swapchain::WindowHandles,
};
pub(crate) use self::{
    adapter::{discover, missing_drivers},
    buffer::{Buffer, Memory},
    call::{Call, Resource, Specialization},
    commands::{Commands, Completion, Purpose},
    device::{Gpu, is_out_of_memory, lock, open},
    draw::{Draw, Groups},
    host::MissingDriver,
    image::Image,
    image_table::ImageTable,
    swapchain::{Swapchain, Window},
    timestamps::Elapsed,
};
