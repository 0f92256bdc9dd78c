//! The library's front door: it takes scenes and requests, and gives frames.

use std::{sync::Arc, time::Instant};

use anyhow::{Context, Result, ensure};
use image::RgbaImage;

use super::{
    Frame, GpuStatus, Options, Overlay, Request,
    frames::{Area, FrameQueue},
    gpus::{Event, GpuId, GpuPool},
    loader::SceneLoader,
};
use crate::{
    Error, ErrorKind,
    balance::{Balancer, Mode, Schedule, Strategy},
    error::invalid,
    gpu::{Adapter, Selection},
    render::{FramePacket, PackedScene, Raster, SceneEditor, SymbolLayer},
    view::MAX_FRAME_SIDE,
};

/// Draws one scene on several GPUs.
///
/// Its errors have a [kind](ErrorKind::of). Bad input, and a scene or frame that is too large, cost
/// no GPU and leave it usable.
pub struct Engine {
    pub(super) frames: FrameQueue,
    pub(super) loader: SceneLoader,
    pub(super) gpus: GpuPool,
}

impl Engine {
    /// Opens the GPUs and tests their links. One that fails is left out, unless it is the last.
    pub fn new(options: Options) -> Result<Self> {
        let open = || {
            let gpus = GpuPool::open(options)?;
            let mut engine =
                Self { frames: FrameQueue::new(&gpus), loader: SceneLoader::default(), gpus };
            if engine.gpus.options.gpus == Selection::Auto {
                engine.dismiss_unlike()?;
            }
            anyhow::Ok(engine)
        };
        Ok(open().map_err(|error| Error::new(ErrorKind::NoGpu, error))?)
    }

    /// Uploads a scene to all GPUs at once, dropping any frames in flight. A GPU that it does not
    /// fit waits for the next scene; if it fits none, the scene that was loaded stays.
    pub fn load(&mut self, scene: impl Into<Arc<PackedScene>>) -> Result<()> {
        let loaded = self.start_loading(scene.into()).and_then(|()| self.wait_for_upload());
        // After a failure this waits for the earlier scene, but the first error is the one to tell.
        loaded.and(self.wait_for_upload())
    }

    /// As [`Self::load`], but returns while the GPUs upload. [`Self::poll`] follows their progress,
    /// and fails if they run out of memory.
    pub fn start_loading(&mut self, scene: Arc<PackedScene>) -> Result<()> {
        // This scene replaces any that is still on its way, so that one's failure is of no interest.
        while self.wait_for_upload().is_err() {}
        self.loader.start_loading(&mut self.gpus, &mut self.frames, Arc::unwrap_or_clone(scene))
    }

    /// Gives the loaded scene its [levels of detail](PackedScene::with_detail_levels), and keeps its
    /// edits and targets. Only what is new is uploaded, and frames go on meanwhile: [`Self::submit`]
    /// draws the full meshes until all has arrived, whereas the calls that wait for whole frames wait
    /// for this too. Unless they fit every GPU in use, this or one of those calls or [`Self::poll`]
    /// fails, and the scene stays as it was.
    pub fn start_refining(&mut self, scene: Arc<PackedScene>) -> Result<()> {
        self.wait_for_scene()?;
        self.gpus.check_not_empty()?;
        self.loader.start_refining(&self.gpus, scene)
    }

    pub fn is_loading(&self) -> bool {
        self.loader.is_loading()
    }

    pub fn is_refining(&self) -> bool {
        self.loader.is_refining()
    }

    /// Frees most of the host's copy of the loaded scene, and says whether it could: one that has
    /// been edited or refined stays. It can then only be drawn, and if the next scene runs out of
    /// memory while it uploads, none is left loaded.
    pub fn release_host_copy(&mut self) -> bool {
        self.loader.release_host_copy()
    }

    /// The loaded scene with all its edits. Another engine can load a clone of it.
    pub fn scene(&self) -> Option<&PackedScene> {
        self.loader.scene.as_ref()
    }

    /// Changes the loaded scene between frames.
    pub fn edit(&mut self) -> Result<SceneEditor<'_>> {
        SceneEditor::new(self.loader.scene()?)
    }

    /// The loaded scene's targets, if it has any, to replace, hide, select or pick.
    pub fn symbols(&mut self) -> Option<&mut SymbolLayer> {
        self.loader.scene.as_mut()?.primitives.symbols.as_mut()
    }

    /// Whether another frame would keep the GPUs busier, and not merely wait.
    pub fn has_room(&self) -> bool {
        self.frames.len() < self.schedule().frames_in_flight()
    }

    pub fn frames_in_flight(&self) -> usize {
        self.frames.len()
    }

    /// Starts a frame, and returns without waiting for it. It does wait for a scene that is loading.
    pub fn submit(&mut self, request: &Request) -> Result<()> {
        self.wait_for_upload()?;
        if self.is_refining() {
            self.take_events()?;
            self.loader.advance_refinement(&self.gpus, false)?;
        }
        let packet = self.packet(request, MAX_FRAME_SIDE)?;
        if self.frames.len() == 0 {
            self.calibrate(request)?;
        }
        self.frames.launch(&mut self.gpus, packet, Area::Frame)
    }

    /// When the oldest frame is due, if all its regions are drawn. Taking it then will not block.
    pub fn poll(&mut self) -> Result<Option<Instant>> {
        self.take_events()?;
        self.loader.settle_upload(&mut self.gpus, &mut self.frames)?;
        if self.frames.len() == 0 {
            self.loader.advance_refinement(&self.gpus, false)?;
        }
        Ok(self.frames.due())
    }

    /// Waits for the oldest frame, and assembles it on the primary. One that is not read back is
    /// for the eye, and is held until it is due, so that frames from several teams come evenly.
    /// A frame that is too large fails here, in its turn, and those after it stay in flight.
    pub fn next_frame(&mut self, read_back: bool) -> Result<Frame> {
        loop {
            ensure!(self.frames.len() > 0, invalid!("no frame was submitted"));
            let Some(due) = self.frames.due() else {
                self.handle(self.gpus.events.recv()?)?;
                continue;
            };
            if !read_back {
                std::thread::sleep(due.saturating_duration_since(Instant::now()));
            }
            if let Some(frame) = self.frames.take(&mut self.gpus, read_back)? {
                return Ok(frame);
            }
        }
    }

    /// Draws every request with the GPUs kept busy, and hands over the frames in order. An error
    /// drops the frames in flight.
    pub fn stream(
        &mut self,
        requests: impl IntoIterator<Item = Request>,
        read_back: bool,
        take: impl FnMut(Frame) -> Result<()>,
    ) -> Result<()> {
        self.stream_frames(requests, read_back, take).inspect_err(|_| self.frames.clear(&self.gpus))
    }

    fn stream_frames(
        &mut self,
        requests: impl IntoIterator<Item = Request>,
        read_back: bool,
        mut take: impl FnMut(Frame) -> Result<()>,
    ) -> Result<()> {
        self.wait_for_scene()?;
        let (mut requests, mut finished) = (requests.into_iter().fuse(), None);
        loop {
            while let Some(request) = self.has_room().then(|| requests.next()).flatten() {
                self.submit(&request)?;
            }
            // Only now, so that the GPUs have work while the caller is busy.
            finished.take().map(&mut take).transpose()?;
            if self.frames.len() == 0 {
                return Ok(());
            }
            finished = Some(self.next_frame(read_back)?);
        }
    }

    /// Draws one frame into host memory. Any frames in flight are dropped.
    pub fn render(&mut self, request: &Request) -> Result<RgbaImage> {
        self.frames.clear(&self.gpus);
        self.wait_for_scene()?;
        self.submit(request)?;
        self.next_frame(true)?.image.context("the frame was not read back")
    }

    /// The last assembled frame, with an overlay drawn into it if one is given.
    pub fn snapshot(&mut self, overlay: Option<&Overlay>) -> Result<RgbaImage> {
        let image =
            self.frames.on_primary(&mut self.gpus, |_, gpus| gpus.primary()?.read(overlay))?;
        image.context(invalid!("the frame was lost with the primary; draw it again"))
    }

    /// False at first, and after a new primary has taken over.
    pub fn has_frame(&mut self) -> bool {
        self.gpus.primary().is_ok_and(|primary| primary.compositor.canvas.is_some())
    }

    pub fn schedule(&self) -> &Schedule {
        &self.frames.planner.schedule
    }

    pub fn set_mode(&mut self, mode: Mode) {
        self.frames.planner.set_mode(mode);
    }

    pub fn set_strategy(&mut self, strategy: Strategy) {
        self.frames.planner.set_strategy(strategy);
    }

    /// Splits frames with balancers of your own, until [`Self::set_strategy`]. A split that does
    /// not tile its frame is a [`BadSplit`](crate::balance::BadSplit) error, and drops the frames
    /// in flight.
    pub fn set_balancer<B: Balancer + 'static>(
        &mut self,
        make: impl Fn() -> B + Send + Sync + 'static,
    ) {
        self.frames.planner.set_balancer(Arc::new(move || Box::new(make())));
    }

    pub fn raster(&self) -> Raster {
        self.gpus.raster
    }

    /// The GPUs in use, in the order that timings number them. The first is the primary.
    pub fn gpus(&self) -> Vec<GpuStatus<'_>> {
        self.gpus.members.iter().map(|member| member.status()).collect()
    }

    /// Every GPU of the machine, and for each that is not in use, why not.
    pub fn adapters(&self) -> impl Iterator<Item = (&Adapter, Option<&str>)> {
        self.gpus.adapters.iter().map(|adapter| {
            let is_used =
                self.gpus.members.iter().any(|member| member.gpu.adapter().index == adapter.index);
            let reason =
                self.gpus.left_out.iter().find(|(index, _)| *index == adapter.index && !is_used);
            (adapter, reason.map(|(_, reason)| reason.as_str()))
        })
    }

    /// Faults so far, and GPUs that could not be used as asked.
    pub fn notices(&self) -> &[String] {
        &self.gpus.notices
    }

    /// What the loaded scene takes on each GPU, without the buffers that frames are drawn in.
    pub fn scene_bytes(&self) -> u64 {
        self.scene().map_or(0, PackedScene::bytes)
    }

    /// Bytes of buffers and images on each GPU's device.
    pub fn allocated_bytes(&self) -> Vec<u64> {
        self.gpus.allocated_bytes()
    }

    pub(super) fn packet(&mut self, request: &Request, max_side: u32) -> Result<FramePacket> {
        self.gpus.check_not_empty()?;
        request.check(max_side)?;
        self.loader.scene()?.packet(request.view, request.settings, request.background)
    }

    /// Waits for the scene, and for any levels of detail.
    pub(super) fn wait_for_scene(&mut self) -> Result<()> {
        self.wait_for_upload()?;
        loop {
            self.loader.advance_refinement(&self.gpus, true)?;
            if !self.is_refining() {
                return Ok(());
            }
            self.handle(self.gpus.events.recv()?)?;
        }
    }

    pub(super) fn wait_for_upload(&mut self) -> Result<()> {
        loop {
            self.loader.settle_upload(&mut self.gpus, &mut self.frames)?;
            if !self.is_loading() {
                return Ok(());
            }
            self.handle(self.gpus.events.recv()?)?;
        }
    }

    fn take_events(&mut self) -> Result<()> {
        while let Ok(event) = self.gpus.events.try_recv() {
            self.handle(event)?;
        }
        Ok(())
    }

    fn handle(&mut self, (id, event): (GpuId, Event)) -> Result<()> {
        let Self { gpus, frames, loader } = self;
        let Some(position) = gpus.position_of(id) else { return Ok(()) };
        match event {
            Event::Loaded(answer) => loader.note_loaded(id, answer),
            Event::Reserved(answer) => loader.note_reserved(id, answer),
            Event::Drawn { ticket, timing, at } => {
                frames.note_drawn(gpus, position, ticket, *timing, at)?
            }
            Event::Refused { ticket, error } => {
                frames.note_refused(gpus, position, ticket, error)?
            }
            Event::Failed(error) => frames.recover(gpus, position, error)?,
        }
        Ok(())
    }
}
