//! Decides which GPU draws which pixels of a frame.

use crate::{
    balance::{BadSplit, Landmark, MakeBalancer, Mode, Schedule, Strategy},
    gpu::Selection,
    render::{FramePacket, halo},
    split::Options,
    view::Rect,
};

/// Which GPU, by its position, draws which pixels.
pub type Plan = Vec<(usize, Rect)>;

pub struct Planner {
    pub schedule: Schedule,
    /// Whether the schedule has had the chance to learn the GPUs' speeds.
    pub is_calibrated: bool,
    pub landmarks: Vec<Landmark>,
    /// Splits frames in place of the strategy.
    balancer: Option<MakeBalancer>,
    /// Whether a GPU that only slows the others may be given nothing.
    may_rest: bool,
    /// The last packet and its plan, which stays frozen while samples accumulate.
    last: Option<(FramePacket, Plan)>,
}

impl Planner {
    pub fn new(options: &Options) -> Self {
        Self {
            schedule: Schedule::new(1, options.mode, options.strategy, false),
            is_calibrated: false,
            landmarks: Vec::new(),
            balancer: None,
            may_rest: options.gpus == Selection::Auto,
            last: None,
        }
    }

    pub fn plan(&mut self, number: u64, packet: &FramePacket) -> Result<Plan, BadSplit> {
        let plan = match self.last.take().filter(|(earlier, _)| packet.refines(earlier)) {
            Some((_, frozen)) => frozen,
            None => self.schedule.plan(number, &packet.view, halo(packet))?,
        };
        self.last = Some((packet.clone(), plan.clone()));
        Ok(plan)
    }

    /// Forgets all that the schedule has learnt.
    pub fn restart(&mut self, gpu_count: usize) {
        (self.schedule, self.last, self.is_calibrated) =
            (self.schedule_for(gpu_count.max(1)), None, false);
    }

    pub fn schedule_for(&self, gpu_count: usize) -> Schedule {
        let mut schedule =
            Schedule::new(gpu_count, self.schedule.mode(), self.schedule.strategy(), self.may_rest);
        schedule.set_landmarks(self.landmarks.clone());
        self.balancer.iter().for_each(|make| schedule.set_balancer(make.clone()));
        schedule
    }

    pub fn set_mode(&mut self, mode: Mode) {
        self.schedule.set_mode(mode);
        self.last = None;
    }

    pub fn set_strategy(&mut self, strategy: Strategy) {
        self.schedule.set_strategy(strategy);
        (self.balancer, self.last, self.is_calibrated) = (None, None, false);
    }

    pub fn set_balancer(&mut self, make: MakeBalancer) {
        self.schedule.set_balancer(make.clone());
        (self.balancer, self.last) = (Some(make), None);
    }
}
