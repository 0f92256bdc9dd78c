//! The frame graph (O'Donnell, 2017), which passes declare their buffers and dispatches to.
//!
//! A dispatch is a structure from [`shaders`], with a typed field for each thing that the shader
//! reads, writes or is told. Memory, clears, barriers and timers all follow from those.

mod binder;
mod builder;
mod execute;
mod handles;
mod memory;

/// The build script writes these from the shaders' declarations; see `build/declarations.rs`.
#[allow(dead_code, unused_variables, reason = "it is generated")]
pub mod shaders {
    use super::{
        binder::{Binder, Shader},
        handles::*,
    };
    use crate::layout;

    include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
}

pub use self::{
    binder::Shader,
    builder::{Graph, Threads},
    handles::{BufferHandle, ImageHandle, ImageTableHandle, List, ltrb},
    memory::{ListCounts, Outcome, TransientMemory, with_headroom},
};

/// The overlay is drawn apart from any graph.
pub const OVERLAY_PROGRAM: usize = <shaders::Overlay as Shader>::PROGRAM;
