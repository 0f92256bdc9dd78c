//! The particles' window: each system's legend, and a pump's plot and live settings.

mod legend;
mod stroke_plot;

use egui::{Align2, Slider, Ui, vec2};
use indicatif::HumanCount;

use crate::{
    render::Motion,
    scene::particles::{Parameter, ParticleSystem, PumpSettings, step_at},
};

const WIDTH: f32 = 325.0;

/// Shows nothing for a scene without particles.
pub(super) fn show(ui: &Ui, motion: &Motion, time: f64) {
    let changes = motion.with_particles(|systems| window(ui, systems, step_at(time)));
    for (system, settings) in changes {
        if let Err(error) = motion.change_pump(system, time, settings) {
            tracing::warn!("the pump was not changed: {error}");
        }
    }
}

/// Returns the pumps whose settings the user has changed.
fn window(ui: &Ui, systems: &[ParticleSystem], step: i64) -> Vec<(usize, PumpSettings)> {
    let mut changes = Vec::new();
    if systems.is_empty() {
        return changes;
    }
    let window = egui::Window::new("Particles").anchor(Align2::RIGHT_BOTTOM, vec2(-12.0, -12.0));
    window.resizable(false).show(ui.ctx(), |ui| {
        ui.set_width(WIDTH);
        let room = ui.ctx().content_rect().height() - 80.0;
        egui::ScrollArea::vertical().max_height(room).min_scrolled_height(room).show(ui, |ui| {
            for (index, system) in systems.iter().enumerate() {
                let changed = ui.push_id(index, |ui| section(ui, system, step)).inner;
                changes.extend(changed.map(|settings| (index, settings)));
            }
        });
    });
    changes
}

fn section(ui: &mut Ui, system: &ParticleSystem, step: i64) -> Option<PumpSettings> {
    let moment = system.moment(step);
    ui.horizontal(|ui| {
        ui.strong(&system.name);
        ui.label(format!("{} particles", HumanCount((moment.born - moment.dead) as u64)));
    });
    legend::show(ui, &system.look);
    // A change starts at the next step, and should show even while the picture is paused.
    let (before, phase) = system.pump()?.state(step + 1);
    stroke_plot::show(ui, &before, phase);
    let mut settings = before;
    ui.collapsing("Pump settings", |ui| sliders(ui, &mut settings));
    (settings != before).then_some(settings)
}

fn sliders(ui: &mut Ui, settings: &mut PumpSettings) {
    for Parameter { name, unit, range, value } in PumpSettings::PARAMETERS {
        let label = if unit.is_empty() { name.to_owned() } else { format!("{name} ({unit})") };
        ui.add(Slider::new(value(settings), range).text(label));
    }
    if ui.button("Reset").clicked() {
        *settings = PumpSettings::default();
    }
}
