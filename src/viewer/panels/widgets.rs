//! Controls that several panels use.

use egui::{RichText, Ui};

use crate::viewer::{
    commands::Command,
    profiler::style::{self, FAINT},
};

pub fn heading(ui: &mut Ui, text: &str) {
    ui.label(RichText::new(text).font(style::FONT).color(FAINT));
}

pub fn switch(
    ui: &mut Ui,
    label: &str,
    mut is_on: bool,
    command: Command,
    commands: &mut Vec<Command>,
) {
    commands.extend(
        ui.checkbox(&mut is_on, label).on_hover_text(command.keys()).clicked().then_some(command),
    );
}
