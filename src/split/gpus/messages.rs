//! What the engine and the workers tell each other.

use std::{sync::Arc, time::Instant};

use anyhow::Result;
use crossbeam::{
    channel::{Receiver, Sender},
    sync::WaitGroup,
};

use super::link::TransferBuffer;
use crate::{
    Error, ErrorKind,
    gpu::is_out_of_memory,
    render::{Emulation, FramePacket, Raster, SceneSnapshot, SharedMemory},
    timing::RegionTiming,
    view::Rect,
};

/// Names a GPU for as long as it is in use. Timings and schedules instead give its position among
/// the GPUs in use, which changes when another is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GpuId(pub usize);

pub enum Order {
    Load(Load),
    /// Makes room for a larger version of the scene, and goes on drawing.
    Reserve(Arc<SceneSnapshot>),
    Draw(Box<Job>),
    /// Drops every job so far.
    Cancel,
    /// Frees all but the scene, hangs up `freed`, and rests until `resume` is hung up.
    Pause {
        freed: Sender<()>,
        resume: Receiver<()>,
    },
    /// From the worker's own waiter: the oldest submission has ended.
    Finished(Result<Instant>),
    Stop,
}

/// Every GPU of a device gets a clone of the same one.
#[derive(Clone)]
pub struct Load {
    pub scene: Arc<SceneSnapshot>,
    pub memory: Arc<SharedMemory>,
    /// Ends once they have all let go of the earlier scene.
    pub freed: WaitGroup,
    pub raster: Raster,
    pub emulation: Emulation,
}

pub struct Job {
    /// Comes back with the answer, and names this assignment of this frame.
    pub ticket: u64,
    pub packet: FramePacket,
    pub region: Rect,
    pub transfer: TransferBuffer,
    /// Submissions are this many times smaller than they could be.
    pub back_off: u64,
}

pub enum Event {
    /// An error means that the scene did not fit.
    Loaded(Result<(), Error>),
    Reserved(Result<(), Error>),
    Drawn {
        ticket: u64,
        timing: Box<RegionTiming>,
        at: Instant,
    },
    /// The region is too much for this GPU, even a pixel at a time.
    Refused {
        ticket: u64,
        error: anyhow::Error,
    },
    /// The device is lost, hung or broken, and the worker has stopped.
    Failed(anyhow::Error),
}

/// Whether the work was too much for a GPU, which is itself still sound.
pub fn is_too_large(error: &anyhow::Error) -> bool {
    is_out_of_memory(error) || ErrorKind::of(error) == Some(ErrorKind::TooLarge)
}
