//! The GPUs in use: a worker thread for each, and its link to the primary.

mod link;
mod messages;
mod pool;
mod strips;
mod submitter;
mod worker;

pub(super) use self::{
    link::TransferBuffer,
    messages::{Event, GpuId, Job, Load, Order, is_too_large},
    pool::GpuPool,
};
pub use self::{
    link::{LinkKind, LinkReport},
    pool::{GpuStatus, count_of_gpus},
};
