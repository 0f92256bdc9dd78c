//! The particles' panel: each system's legend, and a pump's plot and live settings.

mod legend;
mod stroke_plot;

use egui::{CollapsingHeader, Slider, Ui};
use indicatif::HumanCount;

use crate::{
    scene::particles::{Parameter, ParticleSystem, PumpSettings, step_at},
    split::Engine,
};

const WIDTH: f32 = 325.0;

pub(super) fn show(ui: &mut Ui, engine: &mut Engine, time: f64) {
    CollapsingHeader::new("Particles").default_open(true).show_unindented(ui, |ui| {
        ui.set_width(WIDTH);
        let systems = engine.scene().map_or(&[][..], |scene| scene.particle_systems());
        for (system, settings) in sections(ui, systems, step_at(time)) {
            if let Err(error) =
                engine.edit().and_then(|mut it| it.change_pump(system, time, settings))
            {
                tracing::warn!("the pump was not changed: {error}");
            }
        }
    });
}

/// Returns the pumps whose settings the user has changed.
fn sections(ui: &mut Ui, systems: &[ParticleSystem], step: i64) -> Vec<(usize, PumpSettings)> {
    let show =
        |(index, system)| Some((index, ui.push_id(index, |ui| section(ui, system, step)).inner?));
    systems.iter().enumerate().filter_map(show).collect()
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
    // Wide enough for the longest value, so that the names line up.
    ui.spacing_mut().interact_size.x = 58.0;
    for Parameter { name, unit, range, value } in PumpSettings::PARAMETERS {
        let label = if unit.is_empty() { name.to_owned() } else { format!("{name} ({unit})") };
        ui.add(Slider::new(value(settings), range).text(label));
    }
    if ui.button("Reset").clicked() {
        *settings = PumpSettings::default();
    }
}
