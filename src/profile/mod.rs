//! Makes sense of timing records: lays them out in lanes, names what limits the frame rate, and
//! writes traces. Nothing here touches a GPU or a window.

mod lanes;
mod limit;
mod trace;

pub use self::{
    lanes::{Lane, Lanes, Slice},
    limit::{Limit, Verdict},
    trace::Trace,
};
