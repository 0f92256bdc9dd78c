//! All that a key or a button can ask for. One table feeds the keys, the hints and the help.

use egui::{Context, Event, Key, Modifiers};
use glam::DVec3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Tab {
    View,
    Scene,
    Settings,
    Gpus,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Command {
    OpenDialog,
    /// Opens the next or the previous file of the folder.
    Step(isize),
    Reload,
    Screenshot {
        with_panels: bool,
    },
    Quit,
    ResetCamera,
    /// Looks from this side of a scene that stands with +Y up.
    LookFrom(DVec3),
    LookFromBehind,
    Orthographic,
    Fly,
    NextCamera,
    Camera(usize),
    Play,
    /// Moves the switch or choice of that name on by one.
    Cycle(&'static str),
    Sky,
    NextMode,
    NextBalancer,
    KeepDrawing,
    /// Switches the GPU at this index of the GPU list on or off.
    SwitchGpu(usize),
    OpenTwice(usize),
    Vsync,
    Fullscreen,
    Panels,
    Timing,
    Timeline,
    Tab(Tab),
    Help,
    Dismiss,
}

pub(super) struct KeyBinding {
    modifiers: Modifiers,
    keys: &'static [Key],
    command: Command,
    pub help: &'static str,
}

const fn on(keys: &'static [Key], command: Command, help: &'static str) -> KeyBinding {
    KeyBinding { modifiers: Modifiers::NONE, keys, command, help }
}

const fn with(modifiers: Modifiers, binding: KeyBinding) -> KeyBinding {
    KeyBinding { modifiers, ..binding }
}

#[rustfmt::skip]
pub(super) const SECTIONS: [(&str, &[KeyBinding]); 5] = [
    ("Camera", &[
        on(&[Key::R, Key::Enter], Command::ResetCamera, "Reset"),
        on(&[Key::Num1], Command::LookFrom(DVec3::Z), "From the front"),
        on(&[Key::Num3], Command::LookFrom(DVec3::X), "From the right"),
        on(&[Key::Num7], Command::LookFrom(DVec3::Y), "From the top"),
        on(&[Key::Num9], Command::LookFromBehind, "From the opposite side"),
        on(&[Key::Num5], Command::Orthographic, "Orthographic"),
        on(&[Key::F], Command::Fly, "Fly"),
        on(&[Key::C], Command::NextCamera, "The model's next camera"),
    ]),
    ("Picture", &[
        on(&[Key::G], Command::Cycle("grid"), "Grid"),
        on(&[Key::X], Command::Cycle("axes"), "Axes"),
        on(&[Key::E], Command::Cycle("edges"), "Edges"),
        on(&[Key::N], Command::Cycle("debug_view"), "Normals, clusters, overdraw"),
        on(&[Key::J], Command::Sky, "Environment as background"),
        on(&[Key::Space], Command::Play, "Play or pause"),
        on(&[Key::F11], Command::Fullscreen, "Full screen"),
        on(&[Key::V], Command::Vsync, "Vsync"),
    ]),
    ("Files", &[
        with(Modifiers::COMMAND, on(&[Key::O], Command::OpenDialog, "Open")),
        on(&[Key::ArrowRight], Command::Step(1), "Next in the folder"),
        on(&[Key::ArrowLeft], Command::Step(-1), "Previous in the folder"),
        on(&[Key::ArrowUp, Key::F5], Command::Reload, "Reload"),
        on(&[Key::F12], Command::Screenshot { with_panels: false }, "Screenshot"),
        with(Modifiers::SHIFT, on(&[Key::F12], Command::Screenshot { with_panels: true }, "Screenshot with panels")),
        on(&[Key::Q], Command::Quit, "Quit"),
    ]),
    ("Panels", &[
        on(&[Key::H, Key::F1], Command::Help, "This list"),
        on(&[Key::F2], Command::Tab(Tab::View), "View"),
        on(&[Key::F3], Command::Tab(Tab::Scene), "Scene tree"),
        on(&[Key::F4], Command::Tab(Tab::Settings), "Settings"),
        on(&[Key::F6], Command::Tab(Tab::Gpus), "GPUs"),
        on(&[Key::Escape], Command::Dismiss, "Close"),
        on(&[Key::O], Command::Panels, "Hide or show them all"),
    ]),
    ("Timing", &[
        on(&[Key::Z], Command::Timing, "Timing card"),
        on(&[Key::T], Command::Timeline, "Timeline"),
        on(&[Key::M], Command::NextMode, "Next mode"),
        on(&[Key::B], Command::NextBalancer, "Next balancer"),
        on(&[Key::P], Command::KeepDrawing, "Keep drawing a still view"),
    ]),
];

fn bindings() -> impl Iterator<Item = &'static KeyBinding> {
    SECTIONS.iter().flat_map(|(_, bindings)| *bindings)
}

impl KeyBinding {
    pub fn label(&self) -> String {
        let held = match self.modifiers {
            Modifiers { shift: true, .. } => "Shift+",
            Modifiers { command: true, .. } => "Ctrl+",
            _ => "",
        };
        Vec::from_iter(self.keys.iter().map(|key| format!("{held}{}", key.name()))).join(", ")
    }
}

impl Command {
    /// Names the keys that give this command, or is empty if none does.
    pub fn keys(self) -> String {
        bindings()
            .find(|binding| binding.command == self)
            .map(KeyBinding::label)
            .unwrap_or_default()
    }
}

/// What this turn's keys ask for, in order. While a number is being typed, they ask for nothing.
pub(super) fn typed(context: &Context) -> Vec<Command> {
    if context.text_edit_focused() {
        return Vec::new();
    }
    let command_of = |event: &Event| {
        let &Event::Key { key, pressed: true, repeat, modifiers, .. } = event else { return None };
        let binding = bindings()
            .find(|it| it.keys.contains(&key) && modifiers.matches_exact(it.modifiers))?;
        Some(binding.command).filter(|command| !repeat || matches!(command, Command::Step(_)))
    };
    context.input(|input| input.events.iter().filter_map(command_of).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Setting;

    #[test]
    fn no_key_is_bound_twice_and_every_setting_named_exists() {
        let mut seen = Vec::new();
        for binding in bindings() {
            for &key in binding.keys {
                assert!(!seen.contains(&(binding.modifiers, key)), "{key:?}");
                seen.push((binding.modifiers, key));
            }
            if let Command::Cycle(name) = binding.command {
                Setting::named(name).unwrap();
            }
        }
    }
}
