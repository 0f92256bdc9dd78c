//! What the caller gives the viewer to open with.

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;

use crate::{
    profile::Trace,
    scene::Scene,
    split::{Options, Script},
    view::Size,
};

/// Makes a scene of some files, and says how to show it. It is called on a thread of its own.
pub type SceneReader = Arc<dyn Fn(&[PathBuf]) -> Result<(Scene, Script)> + Send + Sync>;

/// Called once a first scene is read, when it is known which files a trace must not replace.
pub type OpenTrace = Box<dyn FnOnce() -> Result<Option<Trace>>>;

/// What the viewer opens with.
pub struct Launch {
    /// Files, folders and built-ins.
    pub sources: Vec<PathBuf>,
    pub read: SceneReader,
    /// Reloads whenever the files change.
    pub watch: bool,
    /// The time at which each scene starts. Without it, the scene chooses.
    pub time: Option<f64>,
    /// The window's size, in logical pixels.
    pub size: Size,
    pub vsync: bool,
    pub fullscreen: bool,
    pub options: Options,
    pub trace: OpenTrace,
}
