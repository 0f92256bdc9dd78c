//! The frames in flight: each is planned, assigned to the workers, drawn and assembled, or assigned again
//! after a fault.

mod planner;
mod queue;
mod recovery;

pub use self::queue::Frame;
pub(super) use self::queue::{Area, FrameQueue};
