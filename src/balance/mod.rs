//! Load balancing: turns the timings of finished frames into the regions of the next.
//!
//! A [`Schedule`] deals frames to teams of GPUs, and each team's [`Balancer`] splits its frames.
//! Nothing here touches a GPU, a thread or a clock, so all of it runs on simulated timings.

mod balancer;
mod bands;
mod cost_map;
mod custom;
mod damper;
mod estimates;
mod forecast;
mod heat;
mod pacer;
mod partition;
mod predictive;
mod rate_filter;
mod schedule;
mod stats;
mod strategy;
mod teams;
#[cfg(test)]
mod tests;
mod tree;
mod work;

use self::stats::{evenness, is_plausible, smallest};
pub use self::{
    balancer::{Balancer, Landmark, Member, Request},
    custom::BadSplit,
    pacer::Pacer,
    schedule::Schedule,
    strategy::{Mode, Strategy},
};
pub(crate) use self::{custom::MakeBalancer, heat::cell_costs};
