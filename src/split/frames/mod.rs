//! The frames in flight: each is planned, dealt to the workers, drawn and assembled, or dealt again
//! after a fault.

mod planner;
mod queue;
mod recovery;

pub use self::queue::Frame;
pub(super) use self::queue::{Area, FrameQueue};
