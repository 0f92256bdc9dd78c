//! The camera, the guides and the background.

use egui::{ComboBox, Ui};
use glam::DVec3;

use super::widgets::{heading, switch};
use crate::{
    render::Background,
    settings::DebugView,
    view::{Projection, View},
    viewer::{commands::Command, session::Session},
};

/// The state of the window that the panels display.
#[derive(Clone, Copy)]
pub struct State {
    pub shown: Option<View>,
    pub is_flying: bool,
    pub is_fullscreen: bool,
    pub shows_timing: bool,
}

pub fn show(ui: &mut Ui, session: &mut Session, state: State, commands: &mut Vec<Command>) {
    if !session.playback.shows_map() {
        camera(ui, session, state, commands);
        ui.separator();
    }
    let script = &mut session.playback.script;
    let settings = &mut script.settings;
    heading(ui, "Picture");
    ui.horizontal(|ui| {
        switch(ui, "Grid", settings.grid, Command::Cycle("grid"), commands);
        switch(ui, "Axes", settings.axes, Command::Cycle("axes"), commands);
        switch(ui, "Edges", settings.edges, Command::Cycle("edges"), commands);
    });
    ui.horizontal(|ui| {
        for (view, name) in
            DebugView::ALL.into_iter().zip(["Shaded", "Normals", "Clusters", "Overdraw"])
        {
            ui.selectable_value(&mut settings.debug_view, view, name)
                .on_hover_text(Command::Cycle("debug_view").keys());
        }
    });
    ui.horizontal(|ui| background(ui, &mut script.background, commands));
    ui.separator();
    heading(ui, "Window");
    ui.horizontal(|ui| {
        switch(ui, "Timing", state.shows_timing, Command::Timing, commands);
        switch(ui, "Full screen", state.is_fullscreen, Command::Fullscreen, commands);
        button(ui, "Screenshot", Command::Screenshot { with_panels: false }, commands);
    });
}

fn camera(ui: &mut Ui, session: &Session, state: State, commands: &mut Vec<Command>) {
    heading(ui, "Camera");
    ui.horizontal(|ui| {
        for (name, command) in [
            ("Reset", Command::ResetCamera),
            ("Front", Command::LookFrom(DVec3::Z)),
            ("Right", Command::LookFrom(DVec3::X)),
            ("Top", Command::LookFrom(DVec3::Y)),
            ("Opposite", Command::LookFromBehind),
        ] {
            button(ui, name, command, commands);
        }
    });
    ui.horizontal(|ui| {
        let is_flat = state
            .shown
            .is_some_and(|view| matches!(view.camera.projection, Projection::Orthographic { .. }));
        switch(ui, "Orthographic", is_flat, Command::Orthographic, commands);
        switch(ui, "Fly", state.is_flying, Command::Fly, commands);
    });
    let Some(cameras) = session.document.as_ref().map(|it| &it.cameras).filter(|it| !it.is_empty())
    else {
        return;
    };
    let followed = session.playback.followed();
    let current = followed.map_or("The model's cameras", |index| &cameras[index]);
    ComboBox::from_id_salt("cameras").selected_text(current).truncate().width(200.0).show_ui(
        ui,
        |ui| {
            for (index, name) in cameras.iter().enumerate() {
                let clicked = ui.selectable_label(followed == Some(index), name).clicked();
                commands.extend(clicked.then_some(Command::Camera(index)));
            }
        },
    );
}

fn background(ui: &mut Ui, background: &mut Background, commands: &mut Vec<Command>) {
    ui.label("Background");
    switch(ui, "Environment", *background == Background::Environment, Command::Sky, commands);
    if let Background::Color(color) = background {
        ui.color_edit_button_srgb(color);
    }
}

fn button(ui: &mut Ui, name: &str, command: Command, commands: &mut Vec<Command>) {
    commands.extend(ui.button(name).on_hover_text(command.keys()).clicked().then_some(command));
}
