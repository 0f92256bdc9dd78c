//! The time slider for reports that play back.

use egui::{ComboBox, Slider, Ui};

use crate::viewer::playback::Playback;

const SPEEDS: [f64; 6] = [1.0, 10.0, 60.0, 600.0, 3600.0, 86_400.0];
/// The slider's share of the window's width.
const WIDTH_SHARE: f32 = 0.25;

pub(super) fn stop_at_end(playback: &mut Playback, duration: f64) {
    if playback.is_playing() && playback.time() > duration {
        playback.seek(duration);
        playback.toggle_playing();
    }
}

pub(super) fn show(ui: &mut Ui, playback: &mut Playback, duration: f64) {
    ui.horizontal(|ui| {
        let mut time = playback.time();
        if ui
            .button(if playback.is_playing() { "Pause" } else { "Play" })
            .on_hover_text("Space")
            .clicked()
        {
            playback.seek(if time < duration { time } else { 0.0 });
            playback.toggle_playing();
        }
        ui.spacing_mut().slider_width = WIDTH_SHARE * ui.ctx().content_rect().width();
        let slider = Slider::new(&mut time, 0.0..=duration).show_value(false).smart_aim(false);
        if ui.add(slider).changed() {
            playback.seek(time);
        }
        ui.monospace(format!("{} / {}", elapsed(time), elapsed(duration)));
        let times = |speed: f64| format!("{speed}\u{d7}");
        ComboBox::from_id_salt("speed").width(0.0).selected_text(times(playback.speed)).show_ui(
            ui,
            |ui| {
                for speed in SPEEDS {
                    ui.selectable_value(&mut playback.speed, speed, times(speed));
                }
            },
        );
    });
}

fn elapsed(seconds: f64) -> String {
    let seconds = seconds as u64;
    format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
