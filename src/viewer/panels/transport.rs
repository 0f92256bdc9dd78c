//! Plays and scrubs an animation, or targets' reports.

use egui::{Align2, Area, Button, ComboBox, Id, Rect, Slider, Ui, pos2, vec2};

use crate::{
    scene::looped,
    viewer::{commands::Command, document::Reel, playback::Playback, profiler::style},
};

const LOOP_SPEEDS: &[f64] = &[0.1, 0.25, 0.5, 1.0, 2.0];
const REPORT_SPEEDS: &[f64] = &[1.0, 10.0, 60.0, 600.0, 3600.0, 86_400.0];
/// The slider's share of the window's width.
const WIDTH_SHARE: f32 = 0.22;

pub fn show(ui: &Ui, room: Rect, playback: &mut Playback, reel: Reel) -> Rect {
    let width = WIDTH_SHARE * ui.max_rect().width();
    let area = Area::new(Id::new("transport")).pivot(Align2::CENTER_BOTTOM).constrain_to(room);
    let area = area.fixed_pos(pos2(ui.max_rect().center().x, room.bottom())).fade_in(false);
    let shown = area.show(ui.ctx(), |ui| {
        style::panel(ui, |ui| {
            ui.spacing_mut().slider_width = width;
            ui.horizontal(|ui| controls(ui, playback, reel));
        });
    });
    shown.response.rect
}

fn controls(ui: &mut Ui, playback: &mut Playback, reel: Reel) {
    let (mut time, duration, speeds) = match reel {
        Reel::Loop(period) => (looped(playback.time(), period), period, LOOP_SPEEDS),
        Reel::Reports(end) => (playback.time().min(end), end, REPORT_SPEEDS),
    };
    let button = Button::new(if playback.is_playing() { "Pause" } else { "Play" });
    let clicked =
        ui.add(button.min_size(vec2(44.0, 0.0))).on_hover_text(Command::Play.keys()).clicked();
    let slider = ui.add(Slider::new(&mut time, 0.0..=duration).show_value(false).smart_aim(false));
    if slider.changed() {
        playback.seek(time);
    }
    if clicked || slider.changed() && playback.is_playing() {
        playback.toggle_playing();
    }
    ui.monospace(reading(time, reel));
    let times = |speed: f64| format!("{speed}\u{d7}");
    ComboBox::from_id_salt("speed").width(0.0).selected_text(times(playback.speed)).show_ui(
        ui,
        |ui| {
            for &speed in speeds {
                ui.selectable_value(&mut playback.speed, speed, times(speed));
            }
        },
    );
}

/// Formats the time at a constant width, so that the bar holds still.
fn reading(time: f64, reel: Reel) -> String {
    let clock = |seconds: u64| {
        format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    };
    let (now, whole, unit) = match reel {
        Reel::Loop(period) => (format!("{time:.2}"), format!("{period:.2}"), " s"),
        Reel::Reports(end) => (clock(time as u64), clock(end as u64), ""),
    };
    format!("{now:>width$} / {whole}{unit}", width = whole.len())
}
