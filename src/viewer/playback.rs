//! Decides which frame to draw next: a new view, one more sample of a still one, or none.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use glam::DVec3;

use super::document::{Document, Reel};
use crate::{
    render::{Background, PackedScene},
    scene::Rig,
    settings::{Settings, TABLE},
    split::{Request, Script},
    view::{Bounds, Camera, Projection, Size, View},
};

/// A view counts as still after this long, so that a pause in a drag does not flicker.
const SETTLE: Duration = Duration::from_millis(150);

/// Settings in pixels, which would look small on a dense display.
const SIZES: [&str; 3] = ["point_size", "line_width", "symbol_scale"];

/// What places the camera.
enum Vantage {
    Script,
    User(Camera),
    /// One of the scene's own cameras, which may be animated.
    Scene {
        index: usize,
        scene: Arc<PackedScene>,
    },
}

pub(super) struct Playback {
    pub script: Script,
    /// Keeps drawing a still view, for the sake of its timings.
    pub is_profiling: bool,
    /// Seconds of the scene for each second that passes.
    pub speed: f64,
    /// The display's pixels to a point.
    pub display_scale: f64,
    vantage: Vantage,
    start_time: Option<f64>,
    time: f64,
    /// Where playing stops; infinite for a scene that repeats.
    end: f64,
    /// The instant at which `time` was last updated, or `None` while paused.
    playing_since: Option<Instant>,
    /// The last view asked for, when it was new, and how many samples of it have been.
    last: Option<(Request, Instant, u32)>,
}

impl Playback {
    pub fn new(time: Option<f64>) -> Self {
        let rig =
            Rig::Orbit { bounds: Bounds::EMPTY, up: DVec3::Y, projection: Projection::default() };
        Self {
            script: Script {
                rig,
                settings: Settings::default(),
                background: Background::default(),
            },
            is_profiling: false,
            speed: 1.0,
            display_scale: 1.0,
            vantage: Vantage::Script,
            start_time: time,
            time: time.unwrap_or(0.0),
            end: f64::INFINITY,
            playing_since: None,
            last: None,
        }
    }

    /// What the user has changed of the look stays. So do the camera and the time, if the new
    /// document has the same models as the one before.
    pub fn open(&mut self, document: &Document, before: Option<&Document>, is_same: bool) {
        let old = std::mem::replace(&mut self.script, document.script.clone());
        if let Some(before) = before {
            let changes = TABLE.iter().filter_map(|setting| {
                let value = setting.value_in(&old.settings);
                (value != setting.value_in(&before.script.settings)).then(|| setting.nearest(value))
            });
            self.script.settings = self.script.settings.with(&Vec::from_iter(changes));
            if old.background != before.script.background {
                self.script.background = old.background;
            }
        }
        self.end = if let Some(Reel::Reports(end)) = document.reel { end } else { f64::INFINITY };
        let was_playing = self.is_playing() || before.is_none_or(|it| !is_same || !it.moves());
        self.playing_since = (document.moves() && was_playing).then(Instant::now);
        match self.followed() {
            _ if !is_same => {
                let start = self.start_time.unwrap_or_else(|| document.packed.opening_time());
                (self.vantage, self.time, self.speed) = (Vantage::Script, start, 1.0)
            }
            Some(index) if index < document.cameras.len() => self.follow(index, document),
            Some(_) => self.reset_camera(),
            None => {}
        }
    }

    pub fn is_playing(&self) -> bool {
        self.playing_since.is_some()
    }

    /// Pauses or plays. At the end of a scene, playing starts again from the beginning.
    pub fn toggle_playing(&mut self) {
        if !self.is_playing() && self.time >= self.end {
            self.time = 0.0;
        }
        self.playing_since = (!self.is_playing()).then(Instant::now);
    }

    pub fn time(&self) -> f64 {
        self.time
    }

    pub fn seek(&mut self, time: f64) {
        self.time = time;
    }

    pub fn shows_map(&self) -> bool {
        matches!(self.script.rig, Rig::Map(_))
    }

    pub fn steer(&mut self, camera: Camera) {
        self.vantage = Vantage::User(camera);
    }

    pub fn follow(&mut self, index: usize, document: &Document) {
        self.vantage = Vantage::Scene { index, scene: document.packed.clone() };
    }

    /// The scene's camera that is being looked through.
    pub fn followed(&self) -> Option<usize> {
        if let Vantage::Scene { index, .. } = self.vantage { Some(index) } else { None }
    }

    pub fn reset_camera(&mut self) {
        self.vantage = Vantage::Script;
    }

    /// Forgets what was drawn, for when the picture has been lost or its targets have changed.
    pub fn start_afresh(&mut self) {
        self.last = None;
        // The clock waits for the first frame, so that a slow start skips nothing.
        self.playing_since = self.playing_since.map(|_| Instant::now());
    }

    pub fn view(&self, size: Size) -> View {
        // An orbit frames the model; only a path of the scene's own moves the camera.
        let moment = if matches!(self.script.rig, Rig::Orbit { .. }) {
            self.start_time.unwrap_or(0.0)
        } else {
            self.time
        };
        let camera = match &self.vantage {
            Vantage::Script => self.script.rig.camera_at(moment, size.aspect()),
            Vantage::User(camera) => *camera,
            Vantage::Scene { index, scene } => scene.camera(*index, self.time),
        };
        View { size, camera, time: self.time }
    }

    /// Makes the request for a view's first sample.
    pub fn request(&self, view: View) -> Request {
        let settings = Settings { samples: 1, ..self.script.settings };
        let sizes = TABLE.iter().filter(|setting| SIZES.contains(&setting.name));
        let scaled = sizes.map(|size| size.nearest(self.display_scale * size.value_in(&settings)));
        let settings = settings.with(&Vec::from_iter(scaled));
        Request { view, settings, background: self.script.background }
    }

    pub fn next_request(&mut self, size: Size, frames_in_flight: usize) -> Option<Request> {
        let now = Instant::now();
        if let Some(since) = self.playing_since.as_mut() {
            self.time += (now - std::mem::replace(since, now)).as_secs_f64() * self.speed;
            if self.time >= self.end {
                (self.time, self.playing_since) = (self.end, None);
            }
        }
        let wanted = self.request(self.view(size));
        if self.is_profiling || self.last.is_none_or(|(last, ..)| last != wanted) {
            self.last = Some((wanted, now, 1));
            return Some(wanted);
        }
        // Samples are asked for one at a time, so that a move of the camera does not wait behind
        // them.
        let is_due = frames_in_flight == 0 && self.refines_at()? <= now;
        let (.., samples) = self.last.as_mut().filter(|_| is_due)?;
        *samples += 1;
        Some(Request { settings: Settings { samples: *samples, ..wanted.settings }, ..wanted })
    }

    /// When a still view may get its next sample; `None` once it has them all.
    pub fn refines_at(&self) -> Option<Instant> {
        let (request, since, samples) = self.last?;
        (samples < request.settings.still_samples).then_some(since + SETTLE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_in_pixels_follow_the_scale_of_the_display() {
        let playback = Playback { display_scale: 2.0, ..Playback::new(None) };
        let doubled =
            ["point_size=6", "line_width=4", "symbol_scale=2"].map(|it| it.parse().unwrap());
        let request = playback.request(playback.view(Size::new(8, 8)));
        assert_eq!(request.settings, Settings::default().with(&doubled));
    }

    #[test]
    fn reports_stop_at_their_end_and_play_again_from_their_start() {
        let mut playback = Playback { end: 5.0, ..Playback::new(None) };
        playback.toggle_playing();
        playback.seek(7.0);
        let last = playback.next_request(Size::new(8, 8), 0).unwrap();
        assert_eq!((last.view.time, playback.is_playing()), (5.0, false));
        playback.toggle_playing();
        assert_eq!((playback.time(), playback.is_playing()), (0.0, true));
    }
}
