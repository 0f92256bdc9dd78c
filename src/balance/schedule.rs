//! Deals frames to teams of GPUs.

use super::{Balancer, Landmark, Member, Mode, Request, Strategy, is_plausible};
use crate::{
    timing::FrameTiming,
    view::{Rect, View},
};

struct Team {
    members: Vec<Member>,
    balancer: Box<dyn Balancer>,
}

/// Decides which GPU draws which pixels of which frame. GPU 0 is the primary.
pub struct Schedule {
    mode: Mode,
    strategy: Strategy,
    may_rest: bool,
    gpus: Vec<Member>,
    landmarks: Vec<Landmark>,
    teams: Vec<Team>,
}

impl Schedule {
    /// Unless `may_rest`, every GPU gets work, even one that slows the frame.
    pub fn new(gpu_count: usize, mode: Mode, strategy: Strategy, may_rest: bool) -> Self {
        let gpus = (0..gpu_count).map(|gpu| Member { gpu, weight: 1.0 }).collect();
        let mut schedule =
            Self { mode, strategy, may_rest, gpus, landmarks: Vec::new(), teams: Vec::new() };
        schedule.form_teams();
        schedule
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn strategy(&self) -> Strategy {
        self.strategy
    }

    pub fn set_mode(&mut self, mode: Mode) {
        self.mode = mode;
        self.form_teams();
    }

    pub fn set_strategy(&mut self, strategy: Strategy) {
        self.strategy = strategy;
        self.form_teams();
    }

    pub fn set_landmarks(&mut self, landmarks: Vec<Landmark>) {
        self.landmarks = landmarks;
    }

    /// Takes each GPU's time for one and the same frame.
    pub fn calibrate(&mut self, ms: &[f64]) {
        if ms.len() == self.gpus.len() && ms.iter().all(|&ms| is_plausible(ms)) {
            let fastest = ms.iter().copied().fold(f64::INFINITY, f64::min);
            self.gpus.iter_mut().for_each(|member| member.weight = fastest / ms[member.gpu]);
            self.form_teams();
        }
    }

    /// The GPUs that draw `frame`, each with its region. The regions tile the frame.
    pub fn plan(&mut self, frame: u64, view: &View, halo: u32) -> Vec<(usize, Rect)> {
        let turn = frame as usize % self.teams.len();
        let team = &mut self.teams[turn];
        let members = &team.members[..team.members.len().min(view.size.height as usize)];
        let request = Request { view, halo, members, landmarks: &self.landmarks };
        members.iter().map(|member| member.gpu).zip(team.balancer.split(&request)).collect()
    }

    /// Learns from a finished frame. Frames must come in order.
    pub fn observe(&mut self, timing: &FrameTiming) {
        let drew = |member: &Member| timing.regions.iter().any(|r| r.gpu == member.gpu);
        for team in self.teams.iter_mut().filter(|team| team.members.iter().any(drew)) {
            team.balancer.observe(timing);
        }
    }

    /// How many unfinished frames keep every team busy.
    pub fn frames_in_flight(&self) -> usize {
        2 * self.teams.len()
    }

    /// The GPUs that get no work because they would slow the frame, each with the reason.
    pub fn resting(&self) -> Vec<(usize, String)> {
        let why =
            |m: &Member| format!("It is {:.0} times slower than the fastest.", 1.0 / m.weight);
        self.gpus.iter().filter(|m| self.rests(m)).map(|m| (m.gpu, why(m))).collect()
    }

    fn rests(&self, member: &Member) -> bool {
        self.may_rest && member.weight < 0.1
    }

    fn form_teams(&mut self) {
        let awake: Vec<Member> = self.gpus.iter().copied().filter(|m| !self.rests(m)).collect();
        let (gpus, size) = match self.mode {
            Mode::Sfr => (&awake[..], awake.len()),
            Mode::Afr => (&awake[..], 1),
            Mode::Hybrid => (&awake[..], awake.len().div_ceil(2)),
            Mode::Single => (&self.gpus[..1], 1),
        };
        let team = |m: &[Member]| Team { members: m.to_vec(), balancer: self.strategy.balancer() };
        self.teams = gpus.chunks(size).map(team).collect();
    }
}
