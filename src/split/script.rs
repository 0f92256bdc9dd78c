//! What to draw at each moment.

use super::Request;
use crate::{
    render::Background,
    scene::Rig,
    settings::Settings,
    view::{Size, View},
};

/// The camera's route and the look of a run of frames.
#[derive(Clone, Debug)]
pub struct Script {
    pub rig: Rig,
    pub settings: Settings,
    pub background: Background,
}

impl Script {
    pub fn request(&self, size: Size, time: f64) -> Request {
        let view = View { size, camera: self.rig.camera_at(time, size.aspect()), time };
        Request { view, settings: self.settings, background: self.background }
    }
}
