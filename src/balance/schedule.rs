//! Deals frames to teams of GPUs.

use std::collections::VecDeque;

use super::{
    BadSplit, Balancer, Landmark, MakeBalancer, Member, Mode, Request, Strategy,
    custom::check_split,
    estimates::GpuEstimates,
    evenness, is_plausible, smallest,
    teams::{TeamPlanner, frame_ms},
};
use crate::{
    timing::{FrameTiming, Pass, RegionTiming},
    view::{Rect, Size, View},
};

/// The most frames that one GPU can have outstanding.
const MOST_PER_GPU: usize = 4;
/// Teams within this factor of the fastest take strict turns, which pace best.
const EQUAL_WITHIN: f64 = 1.08;
/// Slower teams get this much less than their share, as a backlog of theirs stalls the longest.
const SLACK: f64 = 1.03;
/// Hybrid teams are formed anew when that makes them this much more equal.
const WORTH_REGROUPING: f64 = 1.25;

struct Team {
    gpus: Vec<usize>,
    balancer: Box<dyn Balancer>,
    /// The time at which the team is next free, counted in the fastest team's frames.
    free_at: f64,
}

/// Decides which GPU draws which pixels of which frame. GPU 0 is the primary.
///
/// Frames go to teams in turn, faster teams more often, and a team splits its frame. SFR is one
/// team, AFR is teams of one, and hybrid is two teams.
pub struct Schedule {
    estimates: GpuEstimates,
    planner: TeamPlanner,
    /// Stands in for the strategy's own balancers.
    custom: Option<MakeBalancer>,
    landmarks: Vec<Landmark>,
    teams: Vec<Team>,
    /// The frames planned but not yet observed, each with its GPUs.
    outstanding: VecDeque<(u64, Vec<usize>)>,
}

impl Schedule {
    /// Unless `may_rest` is set, every GPU gets work, even one that slows the frame.
    pub fn new(gpu_count: usize, mode: Mode, strategy: Strategy, may_rest: bool) -> Self {
        let mut schedule = Self {
            estimates: GpuEstimates::new(gpu_count),
            planner: TeamPlanner::new(gpu_count, mode, strategy, may_rest),
            custom: None,
            landmarks: Vec::new(),
            teams: Vec::new(),
            outstanding: VecDeque::new(),
        };
        schedule.restart();
        schedule
    }

    pub fn gpu_count(&self) -> usize {
        self.estimates.gpus.len()
    }

    pub fn mode(&self) -> Mode {
        self.planner.mode
    }

    pub fn strategy(&self) -> Strategy {
        self.planner.strategy
    }

    pub fn set_mode(&mut self, mode: Mode) {
        self.planner.mode = mode;
        self.restart();
    }

    pub fn set_strategy(&mut self, strategy: Strategy) {
        (self.planner.strategy, self.custom) = (strategy, None);
        self.restart();
    }

    /// Splits frames with these balancers, until the next [`Self::set_strategy`].
    pub(crate) fn set_balancer(&mut self, make: MakeBalancer) {
        self.custom = Some(make);
        self.restart();
    }

    pub fn set_landmarks(&mut self, landmarks: Vec<Landmark>) {
        self.landmarks = landmarks;
    }

    /// Takes each GPU's time for one and the same frame.
    pub fn calibrate(&mut self, ms: &[f64]) {
        self.estimates.calibrate(ms);
        self.restart();
    }

    /// The GPUs that draw `frame`, each with its region. The regions tile the frame.
    pub fn plan(
        &mut self,
        frame: u64,
        view: &View,
        halo: u32,
    ) -> Result<Vec<(usize, Rect)>, BadSplit> {
        let turn = self.deal(frame);
        let mut members = self.members(&self.teams[turn]);
        members.truncate(view.size.height as usize);
        let request = Request { view, halo, members: &members, landmarks: &self.landmarks };
        let regions = self.teams[turn].balancer.split(&request);
        check_split(&regions, members.len(), view.size)?;
        Ok(members.iter().map(|member| member.gpu).zip(regions).collect())
    }

    /// The GPUs that get work.
    pub(crate) fn working(&self) -> impl Iterator<Item = usize> {
        self.teams.iter().flat_map(|team| team.gpus.iter().copied())
    }

    /// Learns from a finished frame. Frames must come in order; one with a lost time is skipped.
    pub fn observe(&mut self, timing: &FrameTiming) {
        self.outstanding.retain(|(frame, _)| *frame > timing.frame);
        if timing.regions.is_empty()
            || !timing.regions.iter().all(|r| self.is_sound(r, timing.view.size))
        {
            return;
        }
        self.estimates.observe(timing);
        let slowest_ms = timing.regions.iter().map(RegionTiming::busy_ms).fold(0.0, f64::max);
        if self.planner.review(&mut self.estimates, slowest_ms) || self.could_regroup() {
            self.form_teams();
        }
        let drew = |gpu: &usize| timing.regions.iter().any(|region| region.gpu == *gpu);
        for team in self.teams.iter_mut().filter(|t| t.gpus.len() > 1 && t.gpus.iter().any(drew)) {
            team.balancer.observe(timing, &self.estimates.gpus);
        }
    }

    /// How many unfinished frames keep every team busy: two for the slowest, and more for faster.
    pub fn frames_in_flight(&self) -> usize {
        let strides = self.strides();
        let longest = strides.iter().copied().fold(1.0, f64::max);
        let frames = |stride| ((2.0 * longest / stride) as usize).clamp(2, MOST_PER_GPU);
        // With more frames than this, the fastest team's alone would overfill its queue.
        let most = strides.iter().map(|stride| MOST_PER_GPU as f64 / stride).sum::<f64>();
        strides.iter().map(frames).sum::<usize>().min(most as usize)
    }

    /// The GPUs that get no work because they would slow the frame, each with the reason.
    pub fn resting(&self) -> Vec<(usize, String)> {
        self.planner.resting(&self.estimates)
    }

    /// Gives a frame to the team that is free first, of those with room for it.
    fn deal(&mut self, frame: u64) -> usize {
        let others_in_flight = self.frames_in_flight() - 1;
        self.outstanding.drain(..self.outstanding.len().saturating_sub(others_in_flight));
        let queued = |gpu| self.outstanding.iter().filter(|(_, gpus)| gpus.contains(gpu)).count();
        let (turn, now) = (self.teams.iter().enumerate())
            .filter(|(_, team)| team.gpus.iter().all(|gpu| queued(gpu) < MOST_PER_GPU))
            .map(|(turn, team)| (turn, team.free_at))
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap_or_default();
        // A team that had no room has lost its turn, and does not make up for it later.
        self.teams.iter_mut().for_each(|team| team.free_at = (team.free_at - now).max(0.0));
        self.teams[turn].free_at = self.strides()[turn];
        self.outstanding.push_back((frame, self.teams[turn].gpus.clone()));
        turn
    }

    /// How many frames the fastest team draws for each of a team's own.
    fn strides(&self) -> Vec<f64> {
        let times: Vec<f64> = self.teams.iter().map(|t| self.frame_ms(&self.members(t))).collect();
        let fastest = smallest(times.iter().copied());
        let stride = |ratio| if ratio > EQUAL_WITHIN { SLACK * ratio } else { 1.0 };
        times.iter().map(|ms| stride(ms / fastest)).collect()
    }

    fn members(&self, team: &Team) -> Vec<Member> {
        team.gpus.iter().map(|&gpu| self.estimates.gpus[gpu]).collect()
    }

    fn frame_ms(&self, team: &[Member]) -> f64 {
        frame_ms(team, self.strategy(), self.estimates.load)
    }

    fn is_sound(&self, timing: &RegionTiming, frame: Size) -> bool {
        let passes = Pass::ALL.map(|pass| timing.passes[pass]);
        timing.gpu < self.estimates.gpus.len()
            && !timing.region.is_empty()
            && timing.region.intersect(frame.rect()) == timing.region
            && is_plausible(timing.passes.total())
            && is_plausible(timing.busy_ms())
            && passes.iter().chain([&timing.copy_ms, &timing.compose_ms]).all(|&ms| ms >= 0.0)
    }

    fn could_regroup(&self) -> bool {
        self.mode() == Mode::Hybrid && {
            let teams = self.planner.teams(&self.estimates);
            let times: Vec<f64> = teams.iter().map(|team| self.frame_ms(team)).collect();
            let (proposed, current) = (evenness(&times), evenness(&self.strides()));
            // Teams that were merged as too unequal part again once they are clearly not.
            proposed > WORTH_REGROUPING * current
                || (teams.len() > self.teams.len() && proposed > 0.5)
        }
    }

    fn restart(&mut self) {
        self.planner.review(&mut self.estimates, 0.0);
        self.form_teams();
    }

    fn form_teams(&mut self) {
        let team = |members: Vec<Member>| Team {
            gpus: members.iter().map(|member| member.gpu).collect(),
            balancer: self
                .custom
                .as_ref()
                .map_or_else(|| self.planner.strategy.balancer(), |make| make()),
            free_at: 0.0,
        };
        self.teams = self.planner.teams(&self.estimates).into_iter().map(team).collect();
    }
}
