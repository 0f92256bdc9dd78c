//! Small Vulkan programs, each run in a child process on an emulated machine.
//!
//! The programs are `unsafe fn`s with one contract: they use Vulkan validly, which the Khronos layer
//! checks, or else misuse it in one way that ends the process before the driver sees it.
#![allow(unsafe_op_in_unsafe_fn)]
#![cfg(target_os = "linux")]

mod child;
mod faults;
mod groups;
mod machines;
mod misuse;
mod ownership;
mod semaphores;
mod shader;
mod vulkan;
mod window;
