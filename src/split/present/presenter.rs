//! Shows frames in a window, under an overlay.

use std::time::Duration;

use anyhow::{Context, Result};

use super::{Overlay, painter::Painter};
use crate::{
    error::invalid,
    gpu::{Commands, Gpu, Image, Purpose, Swapchain, Window},
    span::{Activity, Span},
    view::Size,
};

pub struct Presenter {
    gpu: Gpu,
    commands: Commands,
    timeout: Option<Duration>,
    painter: Painter,
    swapchain: Option<Swapchain>,
}

impl Presenter {
    pub fn new(gpu: &Gpu, timeout: Option<Duration>) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            commands: Commands::new(gpu, Purpose::Paint)?,
            timeout,
            painter: Painter::new(gpu),
            swapchain: None,
        })
    }

    /// Lets go of any earlier window first, since a window takes one swapchain at a time.
    pub fn set_window(&mut self, window: Option<&Window>) -> Result<()> {
        self.release();
        self.swapchain = None;
        self.swapchain =
            window.map(|it| Swapchain::new(&self.gpu, it.clone(), self.timeout)).transpose()?;
        Ok(())
    }

    /// Lets go of what only its finished submission still holds.
    pub fn release(&mut self) {
        self.commands.release();
    }

    /// Shows `frame`, or else black, stretched to the window. Returns when the GPU painted it, or
    /// `None` if the window could not take it just now.
    pub fn show(
        &mut self,
        window: &Window,
        frame: Option<&Image>,
        overlay: &Overlay,
    ) -> Result<Option<Span>> {
        let swapchain = self.swapchain.as_mut().with_context(|| invalid!("there is no window"))?;
        swapchain.configure(window.size, window.vsync);
        let blank =
            frame.is_none().then(|| Image::canvas(&self.gpu, Size::new(1, 1))).transpose()?;
        let shown = swapchain.present(&mut self.commands, |commands, target| {
            if let Some(blank) = &blank {
                commands.upload_image(&[0, 0, 0, 255], blank, 0, blank.size().rect())?;
            }
            frame.into_iter().chain(&blank).for_each(|frame| commands.blit(frame, target));
            self.painter.paint(commands, overlay, target)
        });
        self.check(shown)?.then(|| self.commands.last_span(Activity::Paint)).transpose()
    }

    /// A copy of `frame` with the overlay over it.
    pub fn paint_over(&mut self, frame: &Image, overlay: &Overlay) -> Result<Image> {
        let copy = Image::canvas(&self.gpu, frame.size())?;
        self.commands.begin()?;
        self.commands.blit(frame, &copy);
        let painted = self
            .painter
            .paint(&mut self.commands, overlay, &copy)
            .and_then(|()| self.commands.finish(self.timeout));
        self.check(painted).map(|()| copy)
    }

    /// After a recording that failed, the painter counts on uploads that never ran.
    fn check<T>(&mut self, painted: Result<T>) -> Result<T> {
        painted.inspect_err(|_| self.painter = Painter::new(&self.gpu))
    }
}
