//! How to use the machine's GPUs.

use std::{sync::Arc, time::Duration};

use super::LinkKind;
use crate::{
    balance::{Mode, Strategy},
    gpu::Selection,
    render::{Emulation, Raster},
};

#[derive(Clone)]
pub struct Options {
    pub gpus: Selection,
    pub mode: Mode,
    pub strategy: Strategy,
    /// `None` chooses one to suit the GPUs.
    pub raster: Option<Raster>,
    /// `None` takes each GPU's fastest link that works.
    pub link: Option<LinkKind>,
    /// Called from other threads whenever a GPU has news, to wake an event loop.
    pub wake: Option<Arc<dyn Fn() + Send + Sync>>,
    /// Turns on Vulkan validation, under which any error aborts. Set by `SPLITFRAME_VALIDATE=1`.
    pub validate: bool,
    /// How long one submission may take before a real GPU counts as hung. Submissions aim at a
    /// tenth of a second. Set by `SPLITFRAME_HANG_SECONDS`.
    pub timeout: Duration,
    #[cfg(feature = "testing")]
    #[doc(hidden)]
    pub emulation: Emulation,
}

impl Default for Options {
    fn default() -> Self {
        let variable = |name| std::env::var(name).ok();
        let seconds = variable("SPLITFRAME_HANG_SECONDS").and_then(|text| text.parse().ok());
        Self {
            gpus: Selection::default(),
            mode: Mode::default(),
            strategy: Strategy::default(),
            raster: None,
            link: None,
            wake: None,
            validate: variable("SPLITFRAME_VALIDATE")
                .is_some_and(|value| !matches!(&*value, "" | "0")),
            timeout: seconds
                .and_then(|s| Duration::try_from_secs_f64(s).ok())
                .unwrap_or(Duration::from_secs(20)),
            #[cfg(feature = "testing")]
            emulation: Emulation::default(),
        }
    }
}

impl Options {
    pub(super) fn emulation(&self) -> Emulation {
        #[cfg(feature = "testing")]
        return self.emulation;
        #[cfg(not(feature = "testing"))]
        Emulation::default()
    }
}
