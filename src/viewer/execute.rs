//! What each command does.

use anyhow::{Context, Result};
use clap::ValueEnum;
use winit::window::Fullscreen;

use super::{app::App, commands::Command, moves, profiler::Extra, screenshot};
use crate::{
    gpu::Selection,
    render::Background,
    settings::{Kind, Setting},
    view::Projection,
};

impl App {
    /// Returns the GPUs to open again with, if the command changes them.
    pub fn execute(&mut self, command: Command) -> Result<Option<Selection>> {
        let (session, panels) = (&mut self.session, &mut self.panels);
        let schedule = session.engine.schedule();
        match command {
            Command::OpenDialog => session.open_dialog(),
            Command::Step(by) => {
                session.step(by).unwrap_or_else(|error| session.messages.say(format!("{error:#}")))
            }
            Command::Reload => session.reload(),
            Command::Screenshot { with_panels } => {
                let name = &session.document.as_ref().context("there is no scene to picture")?.name;
                let image =
                    session.engine.snapshot(with_panels.then_some(&self.overlay.overlay))?;
                session.messages.say(format!("Saved {}", screenshot::save(&image, name)?));
            }
            Command::Quit => self.is_done = true,
            Command::ResetCamera => session.playback.reset_camera(),
            Command::LookFrom(_)
            | Command::LookFromBehind
            | Command::Orthographic
            | Command::Fly
            | Command::NextCamera
            | Command::Camera(_) => self.move_camera(command),
            Command::Play => session.playback.toggle_playing(),
            Command::Cycle(name) => {
                let (setting, settings) =
                    (Setting::named(name)?, &mut session.playback.script.settings);
                let value = (setting.value_in(settings) + 1.0) % (setting.max + 1.0);
                *settings = settings.with(&[setting.nearest(value)]);
                if let Kind::Choice(names) = setting.kind {
                    session.messages.say(format!("{}: {}", setting.label(), names[value as usize]));
                }
            }
            Command::Sky => {
                let background = &mut session.playback.script.background;
                let shows_sky = *background == Background::Environment;
                *background =
                    if shows_sky { Background::default() } else { Background::Environment };
            }
            Command::NextMode => session.engine.set_mode(after(schedule.mode())),
            Command::NextBalancer => session.engine.set_strategy(after(schedule.strategy())),
            Command::KeepDrawing => session.playback.is_profiling ^= true,
            Command::SwitchGpu(entry) => {
                session.gpu_list.entries[entry].is_on ^= true;
                return Ok(Some(session.gpu_list.selection(&session.options.gpus)));
            }
            Command::OpenTwice(index) => {
                return Ok(Some(Selection::Indices(vec![index; 2])));
            }
            Command::Vsync => {
                session.has_vsync ^= true;
                session.engine.set_vsync(session.has_vsync);
                session
                    .messages
                    .say(format!("Vsync {}", if session.has_vsync { "on" } else { "off" }));
            }
            Command::Fullscreen => {
                let is_windowed = self.window.fullscreen().is_none();
                self.window.set_fullscreen(is_windowed.then_some(Fullscreen::Borderless(None)));
            }
            Command::Panels => panels.is_hidden ^= true,
            Command::Timing => panels.hides_timing ^= true,
            Command::Timeline => {
                (panels.is_hidden, panels.hides_timing, panels.tab) = (false, false, None);
                session.profiler.toggle(Extra::Timeline);
            }
            Command::Tab(tab) => {
                panels.tab = (panels.is_hidden || panels.tab != Some(tab)).then_some(tab);
                panels.is_hidden = false;
                if session.profiler.shows(Extra::Timeline) {
                    session.profiler.toggle(Extra::Timeline);
                }
            }
            Command::Help => panels.shows_help ^= true,
            Command::Dismiss => {
                (panels.shows_help, panels.tab) = (false, None);
                session.messages.clear();
            }
        }
        Ok(None)
    }

    /// A map is only ever seen from above.
    fn move_camera(&mut self, command: Command) {
        let size = self.frame_size().filter(|_| !self.session.playback.shows_map());
        let Some((size, document)) = size.zip(self.session.document.as_ref()) else { return };
        let (playback, messages) = (&mut self.session.playback, &mut self.session.messages);
        let (camera, up) = (playback.view(size).camera, document.packed.up());
        let is_flat = matches!(camera.projection, Projection::Orthographic { .. });
        let lens = playback.script.rig.camera_at(0.0, size.aspect()).projection;
        match command {
            Command::LookFrom(side) => playback.steer(moves::look_from(camera, side, up)),
            Command::LookFromBehind => playback.steer(moves::look_from_behind(camera)),
            Command::Orthographic if is_flat => playback.steer(moves::in_perspective(camera, lens)),
            Command::Orthographic => playback.steer(moves::orthographic(camera)),
            Command::Fly => {
                self.navigator.is_flying ^= true;
                if self.navigator.is_flying {
                    playback.steer(moves::in_perspective(camera, lens));
                    messages
                        .say("Flying: drag to look, W A S D to move, F to orbit again".to_owned());
                }
            }
            Command::Camera(index) => playback.follow(index, document),
            _ => {
                let next = playback.followed().map_or(0, |index| index + 1);
                match document.cameras.get(next) {
                    Some(name) => {
                        playback.follow(next, document);
                        messages.say(name.clone());
                    }
                    None if next == 0 => messages.say("This scene has no cameras".to_owned()),
                    None => playback.reset_camera(),
                }
            }
        }
    }
}

/// The next choice, going round.
fn after<T: ValueEnum + PartialEq + Copy>(current: T) -> T {
    let all = T::value_variants();
    all[all.iter().position(|&value| value == current).map_or(0, |at| at + 1) % all.len()]
}
