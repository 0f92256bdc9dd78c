//! A Vulkan layer for tests that presents lavapipe as a machine with linked, odd or failing GPUs.
//!
//! A test describes a [`Machine`] and gives its environment to a child process, which enables
//! [`LAYER_NAME`] after the Khronos validation layer:
//!
//! ```no_run
//! use splitframe_test_layer::{Fault, FaultKind, HostImport, Machine, Stage};
//!
//! let environment = Machine::new(&[2, 1])
//!     .gpu(2, |gpu| gpu.host_import = HostImport::Fails)
//!     .fault(Fault::new(1, Stage::Draw, FaultKind::DeviceLost).after(3))
//!     .install("scratch".as_ref())?;
//! std::process::Command::new("splitframe").arg("bench").envs(environment).status()?;
//! # std::io::Result::Ok(())
//! ```
//!
//! A linked group really keeps one instance of device-local memory per GPU, and so one copy of every
//! buffer, image, view, descriptor set and command buffer. Work on the wrong GPU gives wrong pixels.
//! What real hardware would punish prints [`ERROR_PREFIX`] and aborts the process, as does any
//! command that the layer does not emulate. That includes two mistakes which lavapipe would forgive:
//! a semaphore on the wrong GPU of a group, and an exclusive resource whose contents pass between
//! queue families without an ownership transfer.
//!
//! # Safety
//!
//! Every `unsafe fn` here is a Vulkan entry point or a part of one, and all share one contract: the
//! arguments are valid as the Vulkan specification defines it. That makes it sound to read them and
//! to pass them, or one GPU's copies of them, to the driver.
#![allow(unsafe_op_in_unsafe_fn)]

#[macro_use]
mod ffi;

mod access;
mod command_buffers;
mod commands;
mod descriptors;
mod device;
mod faults;
mod instance;
mod loader;
mod machine;
mod memory;
mod objects;
mod ownership;
mod present;
mod properties;
mod queue;
mod resources;
mod sync;
mod timestamps;

pub use faults::{Fault, FaultKind, Stage};
pub use machine::{Driver, Feature, Gpu, HostImport, Machine, Present};

/// The name by which an instance enables the layer.
pub const LAYER_NAME: &str = "VK_LAYER_SPLITFRAME_emulate";
/// Starts the line on stderr that reports a misuse.
pub const ERROR_PREFIX: &str = "emulated GPU error:";
/// Starts the line on stderr that reports an injected fault.
pub const FAULT_PREFIX: &str = "emulated fault:";
/// Starts the line on stderr that [`Machine::report_usage`] asks for.
pub const USAGE_PREFIX: &str = "emulated usage:";
