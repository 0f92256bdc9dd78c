//! The window: input, camera control and the timing overlay.

mod app;
mod navigation;
mod panel;
mod particles;
mod playback;
mod profiler;
mod tracks;

use std::sync::Arc;

use anyhow::Result;
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::WindowId,
};

use self::app::App;
pub use self::profiler::{Extra, stream_with_overlay};
use crate::{
    profile::Trace,
    render::PackedScene,
    split::{Options, Script},
    view::Size,
};

/// What the viewer opens with.
pub struct Launch {
    pub title: String,
    pub scene: Arc<PackedScene>,
    pub script: Script,
    pub time: f64,
    /// In logical pixels.
    pub size: Size,
    pub vsync: bool,
    pub options: Options,
    pub trace: Option<Trace>,
}

/// A connection to the display.
pub struct Viewer(EventLoop<()>);

impl Viewer {
    /// Fails if there is no display.
    pub fn connect() -> Result<Self> {
        Ok(Self(EventLoop::new()?))
    }

    /// Returns when the window is closed.
    pub fn run(self, mut launch: Launch) -> Result<()> {
        let proxy = self.0.create_proxy();
        launch.options.wake = Some(Arc::new(move || {
            let _ = proxy.send_event(());
        }));
        let mut handler = Handler { launch: Some(launch), app: None, outcome: Ok(()) };
        self.0.run_app(&mut handler)?;
        handler.outcome
    }
}

struct Handler {
    launch: Option<Launch>,
    app: Option<App>,
    outcome: Result<()>,
}

impl Handler {
    fn fail(&mut self, event_loop: &ActiveEventLoop, error: anyhow::Error) {
        (self.app, self.outcome) = (None, Err(error));
        event_loop.exit();
    }
}

impl ApplicationHandler for Handler {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match self.launch.take().map(|launch| App::new(event_loop, launch)) {
            Some(Ok(app)) => self.app = Some(app),
            Some(Err(error)) => self.fail(event_loop, error),
            None => {}
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match (&mut self.app, event) {
            (_, WindowEvent::CloseRequested | WindowEvent::Destroyed) => event_loop.exit(),
            (Some(app), event) => app.take_event(&event),
            (None, _) => {}
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        match self.app.as_mut().map(App::step) {
            Some(Ok(app::Next::Quit)) => event_loop.exit(),
            Some(Ok(app::Next::WakeAt(time))) => {
                event_loop.set_control_flow(time.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
            }
            Some(Err(error)) => self.fail(event_loop, error),
            None => {}
        }
    }

    /// The swapchain must go before the display's connection does.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.app = None;
    }
}
