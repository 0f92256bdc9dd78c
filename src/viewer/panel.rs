//! The viewer's keys, and the switches that it puts on the profiler's card.

use clap::ValueEnum;
use egui::{Key, Ui};

use super::{
    playback::Playback,
    profiler::{Extra, Machine, Profiler},
};
use crate::{
    balance::{Mode, Strategy},
    gpu::AdapterKind,
    split::Engine,
};

/// What only the window's owner can do.
pub(super) enum Action {
    OpenTwice(usize),
    Quit,
}

#[derive(Default)]
pub(super) struct Panel {
    pub is_hidden: bool,
}

impl Panel {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        engine: &mut Engine,
        profiler: &mut Profiler,
        playback: &mut Playback,
    ) -> Option<Action> {
        let pressed = |key| ui.input(|input| input.key_pressed(key));
        if pressed(Key::M) {
            engine.set_mode(after(engine.schedule().mode()));
        }
        if pressed(Key::B) {
            engine.set_strategy(after(engine.schedule().strategy()));
        }
        if pressed(Key::Space) {
            playback.toggle_playing();
        }
        if pressed(Key::R) {
            playback.reset_camera();
        }
        if pressed(Key::T) {
            profiler.toggle(Extra::Timeline);
        }
        playback.is_profiling ^= pressed(Key::P);
        self.is_hidden ^= pressed(Key::O);
        let mut action = pressed(Key::Q).then_some(Action::Quit);
        if self.is_hidden {
            return action;
        }

        let machine = Machine::of(engine);
        let mut controls = |ui: &mut Ui| {
            action = action.take().or(offer_to_split(ui, engine));
            switches(ui, engine, playback);
        };
        profiler.show(ui, &machine, Some(&mut controls));
        action
    }
}

/// The next choice, going round.
fn after<T: ValueEnum + PartialEq + Copy>(current: T) -> T {
    let all = T::value_variants();
    all[all.iter().position(|&value| value == current).map_or(0, |at| at + 1) % all.len()]
}

fn switches(ui: &mut Ui, engine: &mut Engine, playback: &mut Playback) {
    ui.horizontal(|ui| {
        for (mode, name) in Mode::ALL.into_iter().zip(["SFR", "AFR", "Hybrid", "Single"]) {
            if ui
                .selectable_label(engine.schedule().mode() == mode, name)
                .on_hover_text("M")
                .clicked()
            {
                engine.set_mode(mode);
            }
        }
        let current = engine.schedule().strategy();
        egui::ComboBox::from_id_salt("balancer").selected_text(current.to_string()).show_ui(
            ui,
            |ui| {
                for strategy in Strategy::ALL {
                    if ui.selectable_label(current == strategy, strategy.to_string()).clicked() {
                        engine.set_strategy(strategy);
                    }
                }
            },
        );
    });
    ui.horizontal(|ui| {
        if ui
            .button(if playback.is_playing() { "Pause" } else { "Play" })
            .on_hover_text("Space")
            .clicked()
        {
            playback.toggle_playing();
        }
        ui.checkbox(&mut playback.is_profiling, "Keep drawing a still view").on_hover_text("P");
    });
}

fn offer_to_split(ui: &mut Ui, engine: &Engine) -> Option<Action> {
    let [only] = &engine.gpus()[..] else { return None };
    if only.adapter.kind == AdapterKind::Cpu {
        return None;
    }
    ui.label("Only one GPU is in use, so frames are not split.");
    let button =
        ui.button("Open it twice").on_hover_text("Shows how splitting works, but is no faster");
    button.clicked().then_some(Action::OpenTwice(only.adapter.index))
}
