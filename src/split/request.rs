//! What to draw at one moment, and at each moment of a run.

use anyhow::{Context, Result, ensure};

use crate::{
    Error, ErrorKind,
    error::{invalid, too_large},
    render::Background,
    scene::{Rig, Scene, check_projection},
    settings::Settings,
    view::{MAX_POSTER_SIDE, Size, View},
};

/// One frame of the loaded scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request {
    pub view: View,
    pub settings: Settings,
    pub background: Background,
}

impl Request {
    pub(super) fn check(&self, max_side: u32) -> Result<()> {
        let size = self.view.size;
        let longest = size.width.max(size.height);
        let kind = if size.area() == 0 { ErrorKind::InvalidInput } else { ErrorKind::TooLarge };
        ensure!(
            size.area() > 0 && longest <= max_side,
            Error::new(
                kind,
                format!("a frame's sides must be from 1 to {max_side} pixels, not {size}")
            )
        );
        self.check_numbers().map_err(|error| invalid!("{error:#}"))?;
        ensure!(
            (f64::from(longest) * self.settings.render_scale).round() <= MAX_POSTER_SIDE.into(),
            too_large!(
                "{size} times render_scale is over {MAX_POSTER_SIDE} pixels a side; lower either"
            )
        );
        Ok(())
    }

    fn check_numbers(&self) -> Result<()> {
        let View { camera, time, .. } = self.view;
        ensure!(time.is_finite(), "the time is {time}; it must be a finite number of seconds");
        for (name, vector) in [("eye", camera.eye), ("target", camera.target), ("up", camera.up)] {
            ensure!(vector.is_finite(), "the camera's {name} is {vector}; it must be finite");
        }
        check_projection(camera.projection).context("the camera")?;
        self.settings.check()
    }
}

/// The camera's route and the look of a run of frames.
#[derive(Clone, Debug)]
pub struct Script {
    pub rig: Rig,
    pub settings: Settings,
    pub background: Background,
}

impl Script {
    /// The scene's own camera path, or else an orbit of it, with the settings that it asks for.
    pub fn of(scene: &Scene) -> Self {
        let settings = Settings::default().with(&scene.settings);
        Self { rig: Rig::of(scene, 0.0), settings, background: Background::default() }
    }

    /// The frame that shows the scene `time` seconds in.
    pub fn request(&self, size: Size, time: f64) -> Request {
        let view = View { size, camera: self.rig.camera_at(time, size.aspect()), time };
        Request { view, settings: self.settings, background: self.background }
    }
}
