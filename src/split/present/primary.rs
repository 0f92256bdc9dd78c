//! The primary GPU's own duties.

use std::time::Duration;

use anyhow::Result;
use image::RgbaImage;

use super::{Overlay, compositor::Compositor, presenter::Presenter};
use crate::gpu::{Gpu, Window};

pub struct Primary {
    /// On a queue or device of its own, so that finished frames do not wait behind drawing.
    pub gpu: Gpu,
    pub compositor: Compositor,
    pub presenter: Presenter,
}

impl Primary {
    /// Fails unless `gpu` can present to the window, if there is one.
    pub fn new(gpu: &Gpu, window: Option<&Window>, timeout: Option<Duration>) -> Result<Self> {
        let gpu = gpu.for_composing()?;
        let (compositor, mut presenter) =
            (Compositor::new(&gpu, timeout)?, Presenter::new(&gpu, timeout)?);
        presenter.set_window(window)?;
        Ok(Self { gpu, compositor, presenter })
    }

    /// The last frame in host memory, with `overlay` over it if there is one.
    pub fn read(&mut self, overlay: Option<&Overlay>) -> Result<RgbaImage> {
        let frame = self.compositor.frame()?;
        let painted =
            overlay.map(|overlay| self.presenter.paint_over(&frame, overlay)).transpose()?;
        self.compositor.read(&painted.unwrap_or(frame))
    }

    pub fn forget_frame(&mut self) {
        self.compositor.forget_frame();
        self.release();
    }

    /// Lets go of what only finished submissions still hold.
    pub fn release(&mut self) {
        self.compositor.release();
        self.presenter.release();
    }
}
