//! Decides which frame to draw next: a new view, one more sample of a still one, or none.

use std::time::{Duration, Instant};

use crate::{
    scene::Rig,
    settings::Settings,
    split::{Request, Script},
    view::{Camera, Size, View},
};

/// A view counts as still after this long, so that a pause in a drag does not flicker.
const SETTLE: Duration = Duration::from_millis(150);

pub(super) struct Playback {
    pub script: Script,
    /// Keeps drawing a still view, for the sake of its timings.
    pub is_profiling: bool,
    /// Seconds of the scene for each second that passes.
    pub speed: f64,
    /// Where the user has put the camera, in place of the script's.
    steered: Option<Camera>,
    start_time: f64,
    time: f64,
    /// When `time` was last right; `None` while paused.
    playing_since: Option<Instant>,
    /// The last view asked for, when it was new, and how many samples of it have been.
    last: Option<(Request, Instant, u32)>,
}

impl Playback {
    pub fn new(script: Script, time: f64, is_animated: bool) -> Self {
        let has_route = matches!(&script.rig, Rig::Path { path, .. } if path.duration() > 0.0);
        let playing_since = (is_animated || has_route).then(Instant::now);
        Self {
            script,
            is_profiling: false,
            speed: 1.0,
            steered: None,
            start_time: time,
            time,
            playing_since,
            last: None,
        }
    }

    pub fn is_playing(&self) -> bool {
        self.playing_since.is_some()
    }

    pub fn toggle_playing(&mut self) {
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
        self.steered = Some(camera);
    }

    pub fn reset_camera(&mut self) {
        self.steered = None;
    }

    /// Forgets what was drawn, for when the picture has been lost or its targets have changed.
    pub fn start_afresh(&mut self) {
        self.last = None;
        // The clock waits for the first frame, so that a slow start skips nothing.
        self.playing_since = self.playing_since.map(|_| Instant::now());
    }

    pub fn view(&self, size: Size) -> View {
        // An orbit frames the model; only a path of the scene's own moves the camera.
        let moment =
            if matches!(self.script.rig, Rig::Orbit { .. }) { self.start_time } else { self.time };
        let camera =
            self.steered.unwrap_or_else(|| self.script.rig.camera_at(moment, size.aspect()));
        View { size, camera, time: self.time }
    }

    pub fn next_request(&mut self, size: Size, frames_in_flight: usize) -> Option<Request> {
        let now = Instant::now();
        if let Some(since) = self.playing_since.as_mut() {
            self.time += (now - std::mem::replace(since, now)).as_secs_f64() * self.speed;
        }
        let settings = Settings { samples: 1, ..self.script.settings };
        let wanted =
            Request { view: self.view(size), settings, background: self.script.background };
        if self.is_profiling || self.last.is_none_or(|(last, ..)| last != wanted) {
            self.last = Some((wanted, now, 1));
            return Some(wanted);
        }
        // One at a time, so that a move of the camera does not wait behind them.
        let is_due = frames_in_flight == 0 && self.refines_at()? <= now;
        let (.., samples) = self.last.as_mut().filter(|_| is_due)?;
        *samples += 1;
        Some(Request { settings: Settings { samples: *samples, ..settings }, ..wanted })
    }

    /// When a still view may get its next sample; `None` once it has them all.
    pub fn refines_at(&self) -> Option<Instant> {
        let (request, since, samples) = self.last?;
        (samples < request.settings.still_samples).then_some(since + SETTLE)
    }
}
