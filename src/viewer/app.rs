//! One turn of the viewer: take a frame, run the panels, keep the GPUs busy, and present.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use egui::ViewportId;
use winit::{dpi::LogicalSize, event::WindowEvent, event_loop::ActiveEventLoop, window::Window};

use super::{
    Launch, navigation,
    panel::{Action, Panel},
    particles,
    playback::Playback,
    profiler::Profiler,
    tracks::TrackPanels,
};
use crate::{
    gpu::{self, Selection},
    profile::Trace,
    render::PackedScene,
    span::{Activity, Span},
    split::{Engine, Options, Overlay, count_of_gpus},
    timing::FrameTiming,
    view::{MAX_FRAME_SIDE, Size},
};

/// How soon to try again when the window could not take a frame.
const RETRY: Duration = Duration::from_millis(30);

/// Frames that come faster than this share one layout of the panels.
const LAYOUT_INTERVAL: Duration = Duration::from_millis(15);

pub(super) enum Next {
    /// Or on any event, or news from a GPU.
    WakeAt(Option<Instant>),
    Quit,
}

pub(super) struct App {
    /// `None` only while it is being replaced: a window takes one swapchain at a time.
    engine: Option<Engine>,
    options: Options,
    scene: Arc<PackedScene>,
    window: gpu::Window,
    name: String,
    title: String,
    input: egui_winit::State,
    overlay: Overlay,
    panel: Panel,
    playback: Playback,
    profiler: Profiler,
    tracks: TrackPanels,
    trace: Option<Trace>,
    laid_out: Instant,
    /// When the window next needs painting, apart from new frames.
    repaint_at: Option<Instant>,
}

impl App {
    pub fn new(event_loop: &ActiveEventLoop, launch: Launch) -> Result<Self> {
        let size = LogicalSize::new(launch.size.width, launch.size.height);
        let attributes =
            Window::default_attributes().with_title("splitframe").with_inner_size(size);
        let window =
            Arc::new(event_loop.create_window(attributes).context("cannot open a window")?);
        let context = egui::Context::default();
        context.set_theme(egui::Theme::Dark);
        let scale = Some(window.scale_factor() as f32);
        let mut app = Self {
            engine: None,
            options: Options { window: Some((window.clone(), launch.vsync)), ..launch.options },
            playback: Playback::new(launch.script, launch.time, launch.scene.is_animated()),
            scene: launch.scene,
            input: egui_winit::State::new(context, ViewportId::ROOT, &window, scale, None, None),
            window,
            name: launch.title,
            title: String::new(),
            overlay: Overlay::default(),
            panel: Panel::default(),
            profiler: Profiler::default(),
            tracks: TrackPanels::default(),
            trace: launch.trace,
            laid_out: Instant::now(),
            repaint_at: Some(Instant::now()),
        };
        app.start_engine()?;
        Ok(app)
    }

    pub fn take_event(&mut self, event: &WindowEvent) {
        if self.input.on_window_event(&self.window, event).repaint {
            self.repaint_at = Some(Instant::now());
        }
    }

    pub fn step(&mut self) -> Result<Next> {
        let now = Instant::now();
        let engine = self.engine.as_mut().context("no GPU is open")?;
        // One frame a turn, so that each is shown, in order.
        let has_new_frame = engine.poll()?.is_some_and(|due| due <= now);
        let mut frame = None;
        if has_new_frame {
            self.profiler.record(frame.insert(engine.next_frame(false)?.timing).clone());
            self.tracks.shown = frame.as_ref().map(|frame| frame.view);
            let due = self.laid_out + LAYOUT_INTERVAL;
            self.repaint_at = Some(self.repaint_at.map_or(due, |at| at.min(due)));
        }
        let must_lay_out = self.repaint_at.is_some_and(|at| at <= now);
        let actions = if must_lay_out { self.run_panels() } else { Vec::new() };
        let mut showing =
            Vec::from_iter(must_lay_out.then(|| Activity::Panels.since(self.laid_out)));
        for action in actions {
            match action {
                Action::Quit => return Ok(Next::Quit),
                Action::OpenTwice(index) => {
                    self.options.gpus = Selection::Indices(vec![index; 2]);
                    frame = None;
                    self.start_engine()?;
                }
            }
        }

        let size = self.frame_size();
        let engine = self.engine.as_mut().context("no GPU is open")?;
        if !engine.has_frame() && engine.frames_in_flight() == 0 {
            self.playback.start_afresh();
        }
        while let Some(size) = size.filter(|_| engine.has_room()) {
            let Some(request) = self.playback.next_request(size, engine.frames_in_flight()) else {
                break;
            };
            engine.submit(&request)?;
        }
        if (has_new_frame || must_lay_out) && size.is_some() {
            match engine.present(&self.overlay)? {
                Some(spans) => showing.extend(spans),
                None => self.repaint_at = Some(now + RETRY),
            }
        }
        let title = format!(
            "{} - splitframe - {} on {}",
            self.name,
            engine.schedule().mode(),
            count_of_gpus(engine.gpus().len())
        );
        if title != self.title {
            self.window.set_title(&title);
            self.title = title;
        }
        let wakes =
            [engine.poll()?, self.repaint_at, self.playback.refines_at().filter(|&at| at > now)];
        frame.map(|frame| self.note_shown(frame, showing)).transpose()?;
        Ok(Next::WakeAt(wakes.into_iter().flatten().min()))
    }

    fn note_shown(&mut self, mut frame: FrameTiming, showing: Vec<Span>) -> Result<()> {
        self.profiler.record_showing(&showing);
        frame.spans.extend(showing);
        self.trace.as_mut().map_or(Ok(()), |trace| trace.add(&frame))
    }

    fn start_engine(&mut self) -> Result<()> {
        if let Some(old) = self.engine.take() {
            (self.options.mode, self.options.strategy) =
                (old.schedule().mode(), old.schedule().strategy());
        }
        self.profiler.clear();
        let engine = self.engine.insert(Engine::new(self.options.clone())?);
        engine.load(self.scene.clone())?;
        self.trace.as_mut().map_or(Ok(()), |trace| trace.begin_run(&self.name, engine.gpus().len()))
    }

    /// `None` while the window is minimised.
    fn frame_size(&self) -> Option<Size> {
        let size = self.window.inner_size();
        let size = Size::new(size.width.min(MAX_FRAME_SIDE), size.height.min(MAX_FRAME_SIDE));
        (size.area() > 0 && self.window.is_minimized() != Some(true)).then_some(size)
    }

    fn run_panels(&mut self) -> Vec<Action> {
        self.laid_out = Instant::now();
        let (context, size, mut actions) =
            (self.input.egui_ctx().clone(), self.frame_size(), Vec::new());
        let output = context.run_ui(self.input.take_egui_input(&self.window), |ui| {
            if let Some(camera) = size.and_then(|size| {
                navigation::steer(ui, &self.playback.view(size), self.playback.shows_map())
            }) {
                self.playback.steer(camera);
            }
            if let Some(engine) = &mut self.engine {
                actions.extend(self.panel.show(ui, engine, &mut self.profiler, &mut self.playback));
                if let Some(layer) = engine.symbols() {
                    self.tracks.show(ui, layer, &mut self.playback, !self.panel.is_hidden);
                }
            }
            if !self.panel.is_hidden {
                particles::show(ui, &self.scene.motion, self.playback.time());
            }
        });
        self.input.handle_platform_output(&self.window, output.platform_output);
        let delay =
            output.viewport_output.get(&ViewportId::ROOT).map(|viewport| viewport.repaint_delay);
        self.repaint_at = delay.and_then(|delay| Instant::now().checked_add(delay));
        let primitives = context.tessellate(output.shapes, output.pixels_per_point);
        self.overlay.update(primitives, output.textures_delta, output.pixels_per_point);
        actions
    }
}
