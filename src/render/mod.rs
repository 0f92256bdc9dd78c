//! One GPU draws one region. Nothing here knows how many GPUs there are.
//!
//! A [`PackedScene`] is a scene laid out as shaders read it. A [`SceneEditor`] changes the one that
//! an engine has loaded, and a [`SymbolLayer`] its targets.

// A frame packet holds a snapshot of the scene, and `Renderer` records a region of it: `frame.rs`
// gives the order of the passes, which declare their work to a `Graph`.

mod context;
mod frame;
mod graph;
mod packet;
mod passes;
mod primitives;
mod renderer;
mod scene;
pub(crate) mod tuning;
mod view;

pub(crate) use self::{
    frame::halo,
    graph::{OVERLAY_PROGRAM, Outcome},
    packet::FramePacket,
    passes::guides::AXES_SHARE,
    renderer::{RegionOutput, Renderer},
    scene::{ResidentScene, SceneSnapshot, SharedMemory},
    tuning::Emulation,
};
pub use self::{
    packet::{Background, PixelFormat},
    primitives::symbols::{Census, Group, SymbolLayer},
    scene::{InstanceId, LightId, MaterialId, MeshId, PackedScene, SceneEditor},
    tuning::Raster,
};
