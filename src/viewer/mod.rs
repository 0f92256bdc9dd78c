//! The window: the open scene, input, camera control, panels and the timing overlay.

mod app;
mod burn_in;
mod commands;
mod display;
mod document;
mod execute;
mod free_space;
mod gpu_list;
mod launch;
mod messages;
mod moves;
mod navigation;
mod overlay;
mod panels;
mod particles;
mod playback;
mod profiler;
mod refiner;
mod screenshot;
mod session;
mod sources;
mod tracks;
mod tree;
mod watcher;

use std::sync::Arc;

use anyhow::{Result, anyhow};
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::WindowId,
};

use self::app::App;
pub use self::launch::{Launch, OpenTrace, SceneReader};
pub(crate) use self::{burn_in::stream_with_overlay, profiler::Extra};

/// A connection to the display.
pub struct Viewer(EventLoop<()>);

impl Viewer {
    /// Fails if there is no display, or if it cannot be used, and says which.
    pub fn connect() -> Result<Self> {
        display::connect().map(Self)
    }

    /// Returns when the window is closed. It fails if no scene could ever be shown.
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
            (Some(app), event) => app.take_event(event),
            (None, _) => {}
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        match self.app.take().map(App::step) {
            Some(Ok(app)) => {
                event_loop.set_control_flow(
                    app.wakes_at.map_or(ControlFlow::Wait, ControlFlow::WaitUntil),
                );
                if self.app.insert(app).is_done {
                    event_loop.exit();
                }
            }
            Some(Err(error)) => self.fail(event_loop, error),
            None => {}
        }
    }

    /// The swapchain must go before the display's connection does.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        let empty = self.app.take().filter(|app| app.session.document.is_none());
        if let Some(error) = empty.and_then(|app| app.session.messages.error) {
            self.outcome = Err(anyhow!(error));
        }
    }
}
