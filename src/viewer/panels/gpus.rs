//! Which GPUs draw, and how they share frames.

use egui::{Checkbox, ComboBox, Label, Ui};

use super::widgets::{heading, switch};
use crate::{
    balance::{Mode, Strategy},
    flags::with_flags,
    gpu::AdapterKind,
    split::Engine,
    viewer::{commands::Command, profiler::style, session::Session},
};

pub fn show(ui: &mut Ui, session: &mut Session, commands: &mut Vec<Command>) {
    session.gpu_list.follow(&session.engine);
    let entries = &session.gpu_list.entries;
    let is_last = entries.iter().filter(|entry| entry.is_on).count() == 1;
    heading(ui, "In use");
    for (place, entry) in entries.iter().enumerate() {
        ui.horizontal(|ui| {
            let mut is_on = entry.is_on;
            let check = ui.add_enabled(!(is_on && is_last), Checkbox::without_text(&mut is_on));
            let clicked = check.on_disabled_hover_text("One must stay on").clicked();
            commands.extend(clicked.then_some(Command::SwitchGpu(place)));
            if let Some(position) = entry.position {
                ui.colored_label(style::gpu_color(position), format!("GPU {position}"));
            }
            ui.add(Label::new(&entry.name).truncate());
        });
    }
    for (adapter, reason) in session.engine.adapters() {
        if let Some(reason) =
            reason.filter(|_| entries.iter().all(|it| it.adapter != adapter.index))
        {
            heading(ui, &with_flags(&format!("{adapter} {reason}")));
        }
    }
    ui.separator();
    switch(ui, "Vsync", session.has_vsync, Command::Vsync, commands);
}

pub fn schedule(ui: &mut Ui, engine: &mut Engine) {
    ui.horizontal(|ui| {
        for (mode, name) in Mode::ALL.into_iter().zip(["SFR", "AFR", "Hybrid", "Single"]) {
            let button = ui.selectable_label(engine.schedule().mode() == mode, name);
            if button.on_hover_text(Command::NextMode.keys()).clicked() {
                engine.set_mode(mode);
            }
        }
        let current = engine.schedule().strategy();
        ComboBox::from_id_salt("balancer").selected_text(current.to_string()).show_ui(ui, |ui| {
            for strategy in Strategy::ALL {
                if ui.selectable_label(current == strategy, strategy.to_string()).clicked() {
                    engine.set_strategy(strategy);
                }
            }
        });
    });
}

pub fn offer_to_split(ui: &mut Ui, engine: &Engine) -> Option<Command> {
    let [only] = &engine.gpus()[..] else { return None };
    if only.adapter.kind == AdapterKind::Cpu {
        return None;
    }
    ui.label("Only one GPU is in use, so frames are not split.");
    let button =
        ui.button("Open it twice").on_hover_text("Shows how splitting works, but is no faster");
    button.clicked().then_some(Command::OpenTwice(only.adapter.index))
}
