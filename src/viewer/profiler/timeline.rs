//! A lane for each thread and queue, on one clock.

use std::{collections::HashMap, time::Instant};

use egui::{Align2, Color32, Painter, Rangef, Rect, Response, Sense, Stroke, Ui, pos2, vec2};

use super::{
    history::{FrameHistory, Record},
    style::{self, FAINT, RULE, TEXT, WELL, figures},
};
use crate::{
    profile::{Lane, Slice},
    span::{Activity, Span, ms_between},
};

const LABEL_WIDTH: f32 = 84.0;
const RULER_HEIGHT: f32 = 16.0;
const ROW_HEIGHT: f32 = 15.0;
const TICK_SPACING: f32 = 80.0;
const ZOOM_PER_POINT: f64 = 0.005;
const LENGTHS_MS: (f64, f64) = (0.005, 600_000.0);
/// Frames other than the one in focus are faded by this factor.
const FADE: f32 = 0.25;

/// The time that is in view.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    origin: Instant,
    start_ms: f64,
    length_ms: f64,
}

impl Stretch {
    /// Ends with a frame, and goes back a little more than `ms` from its assembly.
    pub fn around(record: &Record, ms: f64) -> Self {
        let origin = record.timing.assembled;
        let whole = (ms + ms_between(origin, record.end())).clamp(LENGTHS_MS.0, LENGTHS_MS.1);
        Self { origin, start_ms: -ms - 0.04 * whole, length_ms: 1.08 * whole }
    }

    /// How far across the view an instant lies: 0 to 1 if it is in view.
    fn across(&self, instant: Instant) -> f64 {
        (ms_between(self.origin, instant) - self.start_ms) / self.length_ms
    }
}

pub(super) enum Gesture {
    Move(Stretch),
    Choose(usize),
}

struct TimelineCanvas {
    painter: Painter,
    plot: Rect,
    stretch: Stretch,
    /// The top of each lane.
    tops: HashMap<Lane, f32>,
}

pub fn show(
    ui: &mut Ui,
    history: &FrameHistory,
    focus: &Record,
    stretch: Stretch,
    gpu_count: usize,
) -> Option<Gesture> {
    let height = RULER_HEIGHT + Lane::all(gpu_count).map(pitch).sum::<f32>();
    let (response, painter) =
        ui.allocate_painter(vec2(ui.available_width(), height), Sense::click_and_drag());
    let plot = response.rect.with_min_x(response.rect.left() + LABEL_WIDTH);
    let (mut tops, mut top) = (HashMap::new(), plot.top() + RULER_HEIGHT);
    for lane in Lane::all(gpu_count) {
        let (at, color) = (
            pos2(response.rect.left(), top + ROW_HEIGHT / 2.0),
            lane.gpu().map_or(TEXT, style::gpu_color),
        );
        style::text(&painter, at, Align2::LEFT_CENTER, &lane.to_string(), color);
        painter.rect_filled(
            Rect::from_x_y_ranges(plot.x_range(), top..=top + height_of(lane)),
            0.0,
            WELL,
        );
        tops.insert(lane, top);
        top += pitch(lane);
    }
    let canvas = TimelineCanvas { painter: painter.with_clip_rect(plot), plot, stretch, tops };
    canvas.ruler(focus.timing.submitted);

    let pointer = response.hover_pos().filter(|&pointer| plot.contains(pointer));
    let (mut hovered, mut last_pixels) = (None, HashMap::new());
    let in_view = |record: &&Record| stretch.across(record.end()) > 0.0;
    for record in history.iter().filter(in_view) {
        for (slice, rect) in
            record.slices.iter().filter_map(|slice| Some((slice, canvas.rect(slice)?)))
        {
            // Zoomed far out, one slice for each pixel of a row is all that can be seen.
            let (row, pixel) = (rect.top() as i32, rect.right() as i32);
            if last_pixels.insert(row, pixel) != Some(pixel) || rect.width() > 1.0 {
                canvas.slice(slice, rect, record, record.serial == focus.serial);
            }
            if pointer.is_some_and(|pointer| rect.expand2(vec2(1.0, 0.0)).contains(pointer)) {
                hovered = Some((slice, record));
            }
        }
    }
    canvas.waits(focus);

    if let Some((Slice { lane, span }, record)) = hovered {
        let Record { timing, serial, .. } = record;
        let (name, after) = (span.activity.name(), ms_between(timing.submitted, span.start));
        let hint = format!(
            "{name}: {:.3} ms\n{lane}, frame {}, at {after:+.3} ms",
            span.ms(),
            timing.frame
        );
        if response.clone().on_hover_text_at_pointer(hint).clicked() {
            return Some(Gesture::Choose(*serial));
        }
    }
    steer(ui, &response, plot, stretch).map(Gesture::Move)
}

/// A draw lane has a row of submissions over a row of their passes.
fn height_of(lane: Lane) -> f32 {
    if matches!(lane, Lane::Draw(_)) { 2.0 * ROW_HEIGHT } else { ROW_HEIGHT }
}

/// A GPU's lanes lie close together.
fn pitch(lane: Lane) -> f32 {
    height_of(lane) + if matches!(lane, Lane::Coordinator | Lane::Copy(_)) { 6.0 } else { 1.0 }
}

fn steer(ui: &Ui, response: &Response, plot: Rect, stretch: Stretch) -> Option<Stretch> {
    let pointer = response.hover_pos().filter(|&pointer| plot.contains(pointer));
    // The wheel's motion is consumed so that the lanes do not scroll too. Over their names, they
    // do.
    let take = |_| ui.input_mut(|input| std::mem::take(&mut input.smooth_scroll_delta.y));
    let (scroll, drag) = (pointer.map_or(0.0, take), response.drag_delta().x);
    let length_ms = (stretch.length_ms * (-f64::from(scroll) * ZOOM_PER_POINT).exp())
        .clamp(LENGTHS_MS.0, LENGTHS_MS.1);
    let pivot = pointer.map_or(0.0, |pointer| f64::from((pointer.x - plot.left()) / plot.width()));
    let shift =
        pivot * (stretch.length_ms - length_ms) - f64::from(drag / plot.width()) * length_ms;
    (scroll != 0.0 || drag != 0.0).then_some(Stretch {
        start_ms: stretch.start_ms + shift,
        length_ms,
        ..stretch
    })
}

impl TimelineCanvas {
    fn x(&self, across: f64) -> f32 {
        self.plot.left() + self.plot.width() * across.clamp(-0.01, 1.01) as f32
    }

    /// The slice's place on screen, or `None` if it is out of view.
    fn rect(&self, Slice { lane, span }: &Slice) -> Option<Rect> {
        let [from, to] = [span.start, span.end].map(|instant| self.stretch.across(instant));
        let below = if matches!(span.activity, Activity::Pass(_)) { ROW_HEIGHT } else { 0.0 };
        let top = self.tops.get(lane).filter(|_| to > 0.0 && from < 1.0)? + below;
        let across = Rangef::new(self.x(from), self.x(to).max(self.x(from) + 1.0));
        Some(Rect::from_x_y_ranges(across, top..=top + ROW_HEIGHT))
    }

    /// Marks round times, counted from `zero`.
    fn ruler(&self, zero: Instant) {
        let length = self.stretch.length_ms;
        let least = length * f64::from(TICK_SPACING / self.plot.width().max(TICK_SPACING));
        let decade = 10f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|n| n * decade)
            .into_iter()
            .find(|&step| step >= least)
            .unwrap_or(10.0 * decade);
        let (left, decimals) =
            (-self.stretch.across(zero) * length, (-step.log10().floor()).max(0.0) as usize);
        for tick in (left / step).ceil() as i64..=((left + length) / step).floor() as i64 {
            let ms = tick as f64 * step;
            let x = self.x((ms - left) / length);
            let (label, color) = if tick == 0 {
                ("submitted".to_owned(), TEXT)
            } else {
                (format!("{ms:.decimals$} ms"), FAINT)
            };
            self.painter.vline(
                x,
                self.plot.y_range(),
                Stroke::new(1.0, if tick == 0 { FAINT } else { RULE }),
            );
            if x + 0.7 * TICK_SPACING < self.plot.right() {
                style::text(
                    &self.painter,
                    pos2(x + 4.0, self.plot.top()),
                    Align2::LEFT_TOP,
                    &label,
                    color,
                );
            }
        }
    }

    fn slice(&self, Slice { lane, span }: &Slice, rect: Rect, record: &Record, in_focus: bool) {
        let (name, color) = match (span.activity, lane.gpu()) {
            (Activity::Idle, _) => return self.wait(rect, "idle", span),
            (Activity::Draw, Some(gpu)) => {
                (format!("frame {}", record.timing.frame), style::gpu_color(gpu))
            }
            (activity, _) => (activity.name().to_owned(), style::activity_color(activity)),
        };
        let seam = if rect.width() > 3.0 { 1.0 } else { 0.0 };
        let fill = color.lerp_to_gamma(WELL, if in_focus { 0.0 } else { FADE });
        self.painter.rect_filled(
            Rect::from_min_max(rect.min, rect.max - vec2(seam, 1.0)),
            0.0,
            fill,
        );
        self.label(rect, &name, span, Color32::BLACK, None);
    }

    /// Draws how long each finished region of a frame waited for the others.
    fn waits(&self, record: &Record) {
        let last = |spans: &[Span], activity| {
            spans.iter().rfind(|span| span.activity == activity).copied()
        };
        for region in &record.timing.regions {
            let ends = last(&region.spans, Activity::Copy)
                .zip(last(&record.timing.spans, Activity::Compose));
            let Some((copy, compose)) = ends else { continue };
            let span = Activity::Idle.during(copy.end..compose.start);
            if let Some(rect) = self.rect(&Slice { lane: Lane::Copy(region.gpu), span }) {
                self.wait(rect, "waits", &span);
            }
        }
    }

    fn wait(&self, rect: Rect, name: &str, span: &Span) {
        self.painter.hline(rect.x_range(), rect.center().y, Stroke::new(1.0, FAINT));
        self.label(rect, name, span, FAINT, Some(WELL));
    }

    /// The name and the time, the name alone, or nothing: whichever fits.
    fn label(&self, rect: Rect, name: &str, span: &Span, color: Color32, patch: Option<Color32>) {
        let room = rect.intersect(self.plot);
        if room.width() < 2.0 * ROW_HEIGHT {
            return;
        }
        let mut galleys = [format!("{name}: {} ms", figures(span.ms())), name.to_owned()]
            .into_iter()
            .map(|text| self.painter.layout_no_wrap(text, style::FONT, color));
        if let Some(galley) = galleys.find(|galley| galley.size().x + 6.0 < room.width()) {
            let place = Rect::from_center_size(room.center() - vec2(0.0, 0.5), galley.size());
            if let Some(patch) = patch {
                self.painter.rect_filled(place.expand2(vec2(3.0, 0.0)), 0.0, patch);
            }
            self.painter.galley(place.min, galley, color);
        }
    }
}
