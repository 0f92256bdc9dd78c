//! The coordinator: frames are submitted to it, and come out assembled and in order.

mod flights;

use std::{collections::VecDeque, sync::Arc, time::Instant};

use anyhow::{Context, Result, ensure};
use image::RgbaImage;

pub(super) use self::flights::Area;
use self::flights::Flight;
use super::{
    fleet::{Fleet, GpuStatus, Options},
    overlay::Overlay,
    worker::{Order, SharedUpload},
};
use crate::{
    balance::{Balancer, Landmark, MakeBalancer, Mode, Pacer, Schedule, Strategy},
    gpu::{Adapter, Selection},
    render::{Background, Motion, PackedScene, Raster, ResidentScene, Shot, SymbolLayer},
    settings::Settings,
    span::{Activity, Span},
    timing::FrameTiming,
    view::{MAX_FRAME_SIDE, MAX_POSTER_SIDE, Rect, View},
};

/// One frame of the loaded scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request {
    pub view: View,
    pub settings: Settings,
    pub background: Background,
}

pub struct Frame {
    pub timing: FrameTiming,
    /// In sRGB with straight alpha, if it was asked for.
    pub image: Option<RgbaImage>,
}

/// Which GPU, by its position, draws which pixels.
pub(super) type Plan = Vec<(usize, Rect)>;

/// Draws one scene on several GPUs.
pub struct Engine {
    pub(super) fleet: Fleet,
    pub(super) schedule: Schedule,
    /// Splits frames in place of the strategy.
    balancer: Option<MakeBalancer>,
    landmarks: Vec<Landmark>,
    scene_bytes: u64,
    /// Whether the schedule has had the chance to learn the GPUs' speeds.
    pub(super) calibrated: bool,
    raster: Raster,
    motion: Option<Motion>,
    symbols: Option<SymbolLayer>,
    flights: VecDeque<Flight>,
    /// The last shot and its plan, which stays frozen while samples accumulate.
    last: Option<(Shot, Plan)>,
    /// The GPUs, by id, that are still uploading.
    loading: Vec<usize>,
    /// How many times smaller than usual submissions are, until the next scene.
    caution: u64,
    frames: u64,
    tickets: u64,
    present_ms: f64,
    /// Spaces frames evenly, on a clock that starts whenever the GPUs were last idle.
    pacer: (Pacer, Instant),
}

impl Engine {
    /// Opens the GPUs and tests their links. One that fails is left out, unless it is the last.
    pub fn new(options: Options) -> Result<Self> {
        let fleet = Fleet::open(options)?;
        let adapters = fleet.members.iter().map(|member| member.gpu.adapter());
        let raster = fleet.options.raster.unwrap_or_else(|| Raster::best_for(adapters));
        for member in fleet.members.iter().filter(|_| raster != Raster::Compute) {
            let adapter = member.gpu.adapter();
            ensure!(
                member.gpu.max_raster_side() > 0,
                "{adapter} has no hardware rasteriser; use --raster compute"
            );
        }
        let mut engine = Self {
            schedule: Schedule::new(1, fleet.options.mode, fleet.options.strategy, false),
            fleet,
            balancer: None,
            landmarks: Vec::new(),
            scene_bytes: 0,
            calibrated: false,
            raster,
            motion: None,
            symbols: None,
            flights: VecDeque::new(),
            last: None,
            loading: Vec::new(),
            caution: 1,
            frames: 0,
            tickets: 0,
            present_ms: 0.0,
            pacer: (Pacer::default(), Instant::now()),
        };
        engine.reschedule();
        if engine.fleet.options.gpus == Selection::Auto {
            engine.dismiss_unlike()?;
        }
        Ok(engine)
    }

    /// Uploads a scene to all GPUs at once, dropping any frames in flight. A GPU that it does not
    /// fit waits for the next scene; if it fits none, the scene that was loaded stays.
    pub fn load(&mut self, scene: impl Into<Arc<PackedScene>>) -> Result<()> {
        self.start_loading(scene.into())?;
        while self.is_loading() {
            self.handle(self.fleet.events.recv()?)?;
        }
        Ok(())
    }

    /// As [`Self::load`], but returns while the GPUs upload. [`Self::poll`] follows their progress.
    pub fn start_loading(&mut self, scene: Arc<PackedScene>) -> Result<()> {
        let tuning = self.fleet.options.tuning;
        self.fleet.choose_for_scene(|gpu| ResidentScene::check_fit(gpu, &scene, tuning))?;
        self.flights.clear();
        (self.caution, self.scene_bytes) = (1, scene.bytes());

        (self.motion, self.landmarks) = (Some(scene.motion.clone()), scene.landmarks.clone());
        self.symbols = scene.tracks.clone().map(SymbolLayer::new);
        let members = &self.fleet.members;
        let uploads: Vec<_> = members.iter().map(|_| SharedUpload::default()).collect();
        for (position, member) in members.iter().enumerate() {
            let first = members.iter().position(|other| other.gpu.shares_device_with(&member.gpu));
            let upload = uploads[first.unwrap_or(position)].clone();
            member.worker.send(Order::Load {
                scene: scene.clone(),
                upload,
                raster: self.raster,
                tuning,
            });
        }
        self.loading = members.iter().map(|member| member.id).collect();
        self.reschedule();
        Ok(())
    }

    /// As [`Self::start_loading`], for the loaded scene [with levels of
    /// detail](PackedScene::with_detail_levels). Its targets stay as they are. Unless it fits every
    /// GPU in use, this fails and changes nothing.
    pub fn start_refining(&mut self, scene: Arc<PackedScene>) -> Result<()> {
        for member in &self.fleet.members {
            let (gpu, adapter) = (&member.gpu, member.gpu.adapter());
            ResidentScene::check_fit(gpu, &scene, self.fleet.options.tuning)
                .with_context(|| adapter.to_string())?;
            // Running out would lose a GPU that was doing well, so other programs are left a quarter.
            let needed = gpu.allocated_bytes() + scene.bytes().saturating_sub(self.scene_bytes);
            ensure!(
                gpu.is_software() || needed <= adapter.memory / 4 * 3,
                "{adapter} has too little memory left"
            );
        }
        let symbols = self.symbols.take();
        let started = self.start_loading(scene);
        self.symbols = symbols;
        started
    }

    pub fn is_loading(&self) -> bool {
        self.loading.iter().any(|&id| self.fleet.position_of(id).is_some())
    }

    /// Whether another frame would keep the GPUs busier, and not merely wait.
    pub fn has_room(&self) -> bool {
        self.flights.len() < self.schedule.frames_in_flight()
    }

    pub fn frames_in_flight(&self) -> usize {
        self.flights.len()
    }

    /// Starts a frame, and returns without waiting for it.
    pub fn submit(&mut self, request: &Request) -> Result<()> {
        if self.flights.is_empty() {
            self.calibrate(request)?;
            self.pacer = (Pacer::default(), Instant::now());
        }
        self.launch(self.shot(request)?, Area::Frame)
    }

    /// When the oldest frame is due, if all its regions are drawn. Taking it then will not block.
    pub fn poll(&mut self) -> Result<Option<Instant>> {
        while let Ok(event) = self.fleet.events.try_recv() {
            self.handle(event)?;
        }
        Ok(self.due())
    }

    /// Waits for the oldest frame, and assembles it on the primary. One that is not read back is
    /// for the eye, and is held until it is due, so that frames from several teams come evenly.
    pub fn next_frame(&mut self, read_back: bool) -> Result<Frame> {
        loop {
            ensure!(!self.flights.is_empty(), "no frame was submitted");
            let Some(due) = self.due() else {
                self.handle(self.fleet.events.recv()?)?;
                continue;
            };
            if !read_back {
                std::thread::sleep(due.saturating_duration_since(Instant::now()));
            }
            match self.assemble(read_back) {
                Ok(frame) => return Ok(frame),
                Err(error) => self.recover(0, &error)?,
            }
        }
    }

    /// Draws every request with the GPUs kept busy, and hands over the frames in order.
    pub fn stream(
        &mut self,
        requests: impl IntoIterator<Item = Request>,
        read_back: bool,
        mut take: impl FnMut(Frame) -> Result<()>,
    ) -> Result<()> {
        let (mut requests, mut finished) = (requests.into_iter().fuse(), None);
        loop {
            while let Some(request) = self.has_room().then(|| requests.next()).flatten() {
                self.submit(&request)?;
            }
            // Only now, so that the GPUs have work while the caller is busy.
            finished.take().map(&mut take).transpose()?;
            if self.flights.is_empty() {
                return Ok(());
            }
            finished = Some(self.next_frame(read_back)?);
        }
    }

    /// Draws one frame into host memory. Any frames in flight are dropped.
    pub fn render(&mut self, request: &Request) -> Result<RgbaImage> {
        self.flights.clear();
        self.submit(request)?;
        self.next_frame(true)?.image.context("the frame was not read back")
    }

    /// Shows the last assembled frame in the window. `None` if nothing was shown: the window was
    /// changing, or the primary failed.
    pub fn present(&mut self, overlay: &Overlay) -> Result<Option<[Span; 2]>> {
        let start = Instant::now();
        let painted = self.fleet.compositor().present(overlay);
        let painted = painted.or_else(|error| self.recover(0, &error).map(|()| None))?;
        self.present_ms = painted.map_or(self.present_ms, |span| span.ms());
        Ok(painted.map(|span| [span, Activity::Present.since(start)]))
    }

    /// The last assembled frame, with an overlay drawn into it if one is given.
    pub fn snapshot(&mut self, overlay: Option<&Overlay>) -> Result<RgbaImage> {
        self.fleet.compositor().read(overlay)
    }

    /// False at first, and after a new primary has taken over.
    pub fn has_frame(&mut self) -> bool {
        self.fleet.compositor().has_frame()
    }

    /// The loaded scene's targets, if it has any, to replace, hide, select or pick.
    pub fn symbols(&mut self) -> Option<&mut SymbolLayer> {
        self.symbols.as_mut()
    }

    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    pub fn set_mode(&mut self, mode: Mode) {
        self.schedule.set_mode(mode);
        self.last = None;
    }

    pub fn set_strategy(&mut self, strategy: Strategy) {
        self.schedule.set_strategy(strategy);
        (self.balancer, self.last, self.calibrated) = (None, None, false);
    }

    /// Splits frames with balancers of your own, until [`Self::set_strategy`]. A split that does
    /// not tile its frame is a [`BadSplit`](crate::balance::BadSplit) error, and drops the frames
    /// in flight.
    pub fn set_balancer<B: Balancer + 'static>(
        &mut self,
        make: impl Fn() -> B + Send + Sync + 'static,
    ) {
        let make = self.balancer.insert(Arc::new(move || Box::new(make())));
        self.schedule.set_balancer(make.clone());
        self.last = None;
    }

    pub fn raster(&self) -> Raster {
        self.raster
    }

    /// The GPUs in use, in the order that timings number them. The first is the primary.
    pub fn gpus(&self) -> Vec<GpuStatus<'_>> {
        self.fleet.members.iter().map(|member| member.status()).collect()
    }

    /// Every GPU of the machine, and for each that is not in use, why not.
    pub fn adapters(&self) -> impl Iterator<Item = (&Adapter, Option<&str>)> {
        self.fleet.adapters.iter().map(|adapter| {
            let is_used =
                self.fleet.members.iter().any(|member| member.gpu.adapter().index == adapter.index);
            let reason =
                self.fleet.left_out.iter().find(|(index, _)| *index == adapter.index && !is_used);
            (adapter, reason.map(|(_, reason)| reason.as_str()))
        })
    }

    /// Faults so far, and GPUs that could not be used as asked.
    pub fn notices(&self) -> &[String] {
        &self.fleet.notices
    }

    /// What the loaded scene takes on each GPU, without the buffers that frames are drawn in.
    pub fn scene_bytes(&self) -> u64 {
        self.scene_bytes
    }

    /// Bytes of buffers and images on each GPU's device.
    pub fn allocated_bytes(&self) -> Vec<u64> {
        self.fleet.allocated_bytes()
    }

    /// Draws a region on one GPU while the others are idle. `None` if any GPU failed meanwhile.
    pub(super) fn draw_alone(
        &mut self,
        request: &Request,
        gpu: usize,
        region: Rect,
        read_back: bool,
    ) -> Result<Option<Frame>> {
        let count = self.fleet.members.len();
        self.launch(self.shot(request)?, Area::Alone(gpu, region))?;
        Ok(Some(self.next_frame(read_back)?).filter(|_| self.fleet.members.len() == count))
    }

    pub(super) fn drop_flights(&mut self) {
        self.flights.clear();
    }

    pub(super) fn shot(&self, request: &Request) -> Result<Shot> {
        self.shot_within(request, MAX_FRAME_SIDE)
    }

    pub(super) fn shot_within(&self, request: &Request, max_side: u32) -> Result<Shot> {
        let size = request.view.size;
        let longest = size.width.max(size.height);
        ensure!(
            size.area() > 0 && longest <= max_side,
            "a frame's sides must be from 1 to {max_side} pixels, not {size}"
        );
        request.settings.check()?;
        ensure!(
            (f64::from(longest) * request.settings.render_scale).round() <= MAX_POSTER_SIDE.into(),
            "{size} times render_scale is over {MAX_POSTER_SIDE} pixels a side; lower either"
        );
        let motion = self.motion.as_ref().context("no scene is loaded")?;
        let shot = motion.shot(request.view, request.settings, request.background);
        Ok(self.symbols.iter().fold(shot, |shot, layer| layer.add_to(shot)))
    }

    pub(super) fn reschedule(&mut self) {
        self.schedule = self.schedule_for(self.fleet.members.len());
        (self.last, self.calibrated) = (None, false);
    }

    pub(super) fn schedule_for(&self, gpu_count: usize) -> Schedule {
        let may_rest = self.fleet.options.gpus == Selection::Auto;
        let mut schedule =
            Schedule::new(gpu_count, self.schedule.mode(), self.schedule.strategy(), may_rest);
        schedule.set_landmarks(self.landmarks.clone());
        self.balancer.iter().for_each(|make| schedule.set_balancer(make.clone()));
        schedule
    }
}
