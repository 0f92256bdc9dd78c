//! Shows an engine's frames in a window.

use std::{sync::Arc, time::Instant};

use anyhow::{Context, Result};

use super::{Engine, Overlay};
use crate::{
    error::invalid,
    gpu::{Window, WindowHandles},
    span::{Activity, Span},
    view::Size,
};

impl Engine {
    /// Presents to a window of this many pixels from now on, with vsync, in place of any other.
    ///
    /// If the primary GPU is not connected to its display, one that is takes over, and the frames in
    /// flight are drawn again. If none is, the engine goes on without a window.
    pub fn attach_window(&mut self, window: Arc<dyn WindowHandles>, size: Size) -> Result<()> {
        self.set_window(Some(Window { handles: window, size, vsync: true }))
    }

    /// Lets go of the window, which may then be closed or given to another engine.
    pub fn detach_window(&mut self) -> Result<()> {
        self.set_window(None)
    }

    /// Call this when the window's size in pixels changes.
    pub fn resize_window(&mut self, size: Size) {
        self.gpus.window.iter_mut().for_each(|window| window.size = size);
    }

    /// Whether presenting to the attached window waits for its display's refresh.
    pub fn set_vsync(&mut self, vsync: bool) {
        self.gpus.window.iter_mut().for_each(|window| window.vsync = vsync);
    }

    /// Shows the last assembled frame, stretched to the window. False if nothing was shown, because
    /// the window was hidden or changing, or the primary failed.
    pub fn present(&mut self, overlay: Option<&Overlay>) -> Result<bool> {
        Ok(self.present_timed(overlay.unwrap_or(&Overlay::default()))?.is_some())
    }

    /// Returns when the GPU painted the frame, and when this call ran.
    pub(crate) fn present_timed(&mut self, overlay: &Overlay) -> Result<Option<[Span; 2]>> {
        let (start, window) = (
            Instant::now(),
            self.gpus.window.clone().with_context(|| invalid!("there is no window"))?,
        );
        let painted = self.frames.on_primary(&mut self.gpus, |_, gpus| {
            let primary = gpus.primary()?;
            primary.presenter.show(&window, primary.compositor.canvas.as_ref(), overlay)
        })?;
        Ok(painted.flatten().map(|span| {
            self.frames.present_ms = span.ms();
            [span, Activity::Present.since(start)]
        }))
    }

    fn set_window(&mut self, window: Option<Window>) -> Result<()> {
        let has_new_primary = self.gpus.set_window(window)?;
        if has_new_primary {
            self.frames.cancel_all(&self.gpus);
            self.frames.assign_again(&mut self.gpus)?;
        }
        Ok(())
    }
}
