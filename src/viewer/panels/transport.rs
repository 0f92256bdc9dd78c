//! Plays and scrubs an animation.

use egui::{Align2, Area, Button, ComboBox, Id, Rect, Slider, Ui, vec2};

use crate::viewer::{commands::Command, playback::Playback, profiler::style};

const SPEEDS: [f64; 5] = [0.1, 0.25, 0.5, 1.0, 2.0];
/// Leaves the regions' labels in sight.
const BOTTOM_MARGIN: f32 = 24.0;
/// The slider's share of the window's width.
const WIDTH_SHARE: f32 = 0.22;
/// At its very end, a loop would show its start again.
const LAST_SHARE: f64 = 1.0 - 1e-9;

pub fn show(ui: &Ui, room: Rect, playback: &mut Playback, duration: f64) {
    let width = WIDTH_SHARE * ui.max_rect().width();
    let area = Area::new(Id::new("transport")).pivot(Align2::CENTER_BOTTOM).constrain_to(room);
    area.fixed_pos(ui.max_rect().center_bottom() - vec2(0.0, BOTTOM_MARGIN)).fade_in(false).show(
        ui.ctx(),
        |ui| {
            style::panel(ui, |ui| {
                ui.spacing_mut().slider_width = width;
                ui.horizontal(|ui| controls(ui, playback, duration));
            });
        },
    );
}

fn controls(ui: &mut Ui, playback: &mut Playback, duration: f64) {
    let button = Button::new(if playback.is_playing() { "Pause" } else { "Play" });
    let clicked =
        ui.add(button.min_size(vec2(44.0, 0.0))).on_hover_text(Command::Play.keys()).clicked();
    let mut time = playback.time() % duration;
    let slider = ui.add(Slider::new(&mut time, 0.0..=duration).show_value(false).smart_aim(false));
    if slider.changed() {
        playback.seek(time.min(LAST_SHARE * duration));
    }
    if clicked || slider.changed() && playback.is_playing() {
        playback.toggle_playing();
    }
    let whole = format!("{duration:.2}");
    ui.monospace(format!("{time:width$.2} / {whole} s", width = whole.len()));
    let times = |speed: f64| format!("{speed}\u{d7}");
    ComboBox::from_id_salt("speed").width(0.0).selected_text(times(playback.speed)).show_ui(
        ui,
        |ui| {
            for speed in SPEEDS {
                ui.selectable_value(&mut playback.speed, speed, times(speed));
            }
        },
    );
}
