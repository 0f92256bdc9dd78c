//! One turn of the viewer: take a frame, run the panels, keep the GPUs busy, and present.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use egui::{Event, ViewportId};
use winit::{dpi::LogicalSize, event::WindowEvent, event_loop::ActiveEventLoop, window::Window};

use super::{
    Launch,
    commands::{self, Command},
    navigation::Navigator,
    overlay::EguiOverlay,
    panels::{self, Panels},
    session::{Session, size_of_window},
};
use crate::{
    span::{Activity, Span},
    split::count_of_gpus,
    timing::FrameTiming,
    view::{MAX_FRAME_SIDE, Size, View},
};

/// How soon to try again when the window could not take a frame, or a thread has not finished.
const RETRY: Duration = Duration::from_millis(30);

/// Frames that come faster than this share one layout of the panels.
const LAYOUT_INTERVAL: Duration = Duration::from_millis(15);

/// Panels grow by halves to suit a window that is many more points high than this, as on a 4K
/// display without scaling.
const USUAL_HEIGHT: f64 = 1440.0;

pub(super) struct App {
    pub session: Session,
    pub window: Arc<Window>,
    pub overlay: EguiOverlay,
    pub panels: Panels,
    pub navigator: Navigator,
    /// The frame on screen, which is what a click is aimed at.
    shown: Option<View>,
    title: String,
    /// The part of the panels' zoom that comes from the window's height, and not from the user.
    magnification: f32,
    input: egui_winit::State,
    /// Files that are dropped together arrive one by one.
    dropped: Vec<PathBuf>,
    laid_out: Instant,
    /// When the window next needs painting, apart from new frames.
    repaint_at: Option<Instant>,
    /// When the next turn is due, unless an event or news from a GPU comes first.
    pub wakes_at: Option<Instant>,
    pub is_done: bool,
}

impl App {
    pub fn new(event_loop: &ActiveEventLoop, launch: Launch) -> Result<Self> {
        let size = LogicalSize::new(launch.size.width, launch.size.height);
        let attributes = Window::default_attributes()
            .with_title("splitframe")
            .with_inner_size(size)
            .with_fullscreen(
                launch.fullscreen.then_some(winit::window::Fullscreen::Borderless(None)),
            );
        let window =
            Arc::new(event_loop.create_window(attributes).context("cannot open a window")?);
        let scale = Some(window.scale_factor() as f32);
        Ok(Self {
            session: Session::new(launch, window.clone())?,
            input: egui_winit::State::new(
                panels::context(),
                ViewportId::ROOT,
                &window,
                scale,
                None,
                None,
            ),
            window,
            overlay: EguiOverlay::default(),
            panels: Panels::default(),
            navigator: Navigator::default(),
            shown: None,
            title: String::new(),
            magnification: 1.0,
            dropped: Vec::new(),
            laid_out: Instant::now(),
            repaint_at: Some(Instant::now()),
            wakes_at: None,
            is_done: false,
        })
    }

    pub fn take_event(&mut self, event: WindowEvent) {
        if self.input.on_window_event(&self.window, &event).repaint {
            self.repaint_at = Some(Instant::now());
        }
        if let WindowEvent::DroppedFile(path) = event {
            self.dropped.push(path);
        }
    }

    /// This takes `self` by value, because a change of GPUs takes the session apart.
    pub fn step(mut self) -> Result<Self> {
        let now = Instant::now();
        self.poll_files()?;
        // Each turn takes only one frame, so that every frame is shown, in order.
        let has_new_frame = self.session.frame_due_at()?.is_some_and(|due| due <= now);
        let frame = has_new_frame.then(|| self.take_frame()).transpose();
        let mut frame = self.session.survive(frame)?.flatten();
        let must_lay_out = self.repaint_at.is_some_and(|at| at <= now);
        let commands = if must_lay_out { self.run_panels() } else { Vec::new() };
        let mut showing =
            Vec::from_iter(must_lay_out.then(|| Activity::Panels.since(self.laid_out)));
        if let Some(pixel) = self.navigator.double_click.take() {
            let pivoted = self.set_pivot(pixel);
            self.session.survive(pivoted)?;
        }
        for command in commands {
            self.repaint_at = Some(now);
            match self.execute(command) {
                Ok(None) => {}
                Ok(Some(gpus)) => {
                    (self.session, frame) = (self.session.reopened(gpus)?, None);
                }
                Err(error) => self.session.messages.fail(&error),
            }
        }

        if let Some(size) = self.frame_size() {
            let submitted = self.submit_frames(size);
            self.session.survive(submitted)?;
            if has_new_frame || must_lay_out {
                self.session.engine.resize_window(size_of_window(&self.window));
                self.window.pre_present_notify();
                let presented = self.session.engine.present_timed(&self.overlay.overlay);
                match self.session.survive(presented)? {
                    Some(Some(spans)) => showing.extend(spans),
                    Some(None) => self.repaint_at = Some(now + RETRY),
                    None => self.repaint_at = self.session.rests_until(),
                }
            }
        }
        self.update_title();
        if let Some(frame) = frame {
            self.note_shown(frame, showing);
        }
        let wakes = [
            self.session.frame_due_at()?,
            self.session.rests_until(),
            self.repaint_at,
            self.session.playback.refines_at().filter(|&at| at > now),
            self.session.watches_at(),
            self.session.is_waiting().then(|| now + RETRY),
        ];
        self.wakes_at = wakes.into_iter().flatten().min();
        Ok(self)
    }

    /// `None` while the window is minimised.
    pub fn frame_size(&self) -> Option<Size> {
        let size = self.window.inner_size();
        let size = Size::new(size.width.min(MAX_FRAME_SIDE), size.height.min(MAX_FRAME_SIDE));
        (size.area() > 0 && self.window.is_minimized() != Some(true)).then_some(size)
    }

    fn poll_files(&mut self) -> Result<()> {
        let (session, dropped) = (&mut self.session, std::mem::take(&mut self.dropped));
        let was_waiting = session.is_waiting();
        if !dropped.is_empty() {
            session.open(&dropped).unwrap_or_else(|error| session.messages.fail(&error));
        }
        session.poll()?;
        if was_waiting != session.is_waiting() {
            self.repaint_at = Some(Instant::now());
        }
        Ok(())
    }

    fn take_frame(&mut self) -> Result<FrameTiming> {
        // The panels must follow whether this gives a frame or an error to show.
        let due = self.laid_out + LAYOUT_INTERVAL;
        self.repaint_at = Some(self.repaint_at.map_or(due, |at| at.min(due)));
        let timing = self.session.engine.next_frame(false)?.timing;
        self.session.profiler.record(timing.clone());
        self.session.note_frame();
        self.shown = Some(timing.view);
        Ok(timing)
    }

    fn submit_frames(&mut self, size: Size) -> Result<()> {
        if self.session.document.is_none() || self.session.rests_until().is_some() {
            return Ok(());
        }
        let Session { engine, playback, .. } = &mut self.session;
        if engine.is_loading() || !engine.has_frame() && engine.frames_in_flight() == 0 {
            playback.start_afresh();
        }
        while engine.has_room() && !engine.is_loading() {
            let Some(request) = playback.next_request(size, engine.frames_in_flight()) else {
                break;
            };
            engine.submit(&request)?;
        }
        Ok(())
    }

    fn set_pivot(&mut self, pixel: [u32; 2]) -> Result<()> {
        let Session { engine, playback, .. } = &mut self.session;
        let Some(view) = self.shown.filter(|_| !engine.is_loading()) else { return Ok(()) };
        if let Some(point) = engine.surface_point(&playback.request(view), pixel)? {
            playback.steer(super::moves::pivot_on(view.camera, point));
        }
        playback.start_afresh();
        Ok(())
    }

    fn note_shown(&mut self, mut frame: FrameTiming, showing: Vec<Span>) {
        self.session.profiler.record_showing(&showing);
        frame.spans.extend(showing);
        self.session.trace_frame(&frame);
    }

    fn update_title(&mut self) {
        let Session { engine, document, .. } = &self.session;
        let name = document.as_ref().map_or(String::new(), |it| format!("{} - ", it.name));
        let (mode, gpus) = (engine.schedule().mode(), count_of_gpus(engine.gpus().len()));
        let title = format!("{name}splitframe - {mode} on {gpus}");
        if title != self.title {
            self.window.set_title(&title);
            self.title = title;
        }
    }

    fn follow_scale(&mut self) {
        self.session.playback.display_scale = self.window.scale_factor();
        let height = f64::from(self.window.inner_size().height) / self.window.scale_factor();
        let wanted = ((2.0 * height / USUAL_HEIGHT).round() as f32 / 2.0).max(1.0);
        let before = std::mem::replace(&mut self.magnification, wanted);
        if wanted != before {
            let context = self.input.egui_ctx();
            context.set_zoom_factor(context.zoom_factor() * wanted / before);
        }
    }

    fn run_panels(&mut self) -> Vec<Command> {
        self.follow_scale();
        self.laid_out = Instant::now();
        let (context, size, mut commands) =
            (self.input.egui_ctx().clone(), self.frame_size(), Vec::new());
        let mut input = self.input.take_egui_input(&self.window);
        let later = input.events.split_off(one_stroke(&input.events));
        if !later.is_empty() {
            self.input.egui_input_mut().events = later;
            context.request_repaint();
        }
        let output = context.run_ui(input, |ui| {
            let session = &mut self.session;
            commands.extend(commands::typed(ui.ctx()));
            if let Some((size, document)) = size.zip(session.document.as_ref()) {
                self.navigator.steer(ui, size, &document.packed, &mut session.playback);
            }
            let state = panels::State {
                shown: self.shown,
                shows_timing: !self.panels.hides_timing,
                is_flying: self.navigator.is_flying,
                is_fullscreen: self.window.fullscreen().is_some(),
            };
            self.panels.show(ui, session, state, &mut commands);
        });
        self.input.handle_platform_output(&self.window, output.platform_output);
        let delay =
            output.viewport_output.get(&ViewportId::ROOT).map(|viewport| viewport.repaint_delay);
        self.repaint_at = delay.and_then(|delay| Instant::now().checked_add(delay));
        let primitives = context.tessellate(output.shapes, output.pixels_per_point);
        self.overlay.update(primitives, output.textures_delta, output.pixels_per_point);
        commands
    }
}

/// How many events one layout takes. A press or a release gets one to itself: between two slow
/// frames, egui would miss a tap on a slider, and count the way to a press as part of the drag.
fn one_stroke(events: &[Event]) -> usize {
    let button = events.iter().position(|event| matches!(event, Event::PointerButton { .. }));
    button.map_or(events.len(), |at| at.max(1))
}
