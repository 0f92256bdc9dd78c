//! All that is drawn over the picture. One column on the left holds the toolbar, the timing card
//! and one open tab; the rest of the window belongs to the scene.

mod corner;
mod gpus;
mod help;
mod messages;
mod scene;
mod settings;
mod transport;
mod view;
mod widgets;

use egui::{Area, Button, Color32, Context, Id, Pos2, Rect, ScrollArea, Ui, vec2};

pub(super) use self::view::State;
use super::{
    commands::{Command, Tab},
    free_space::FreeSpace,
    profiler::{
        Extra, Machine,
        style::{self, FAINT, PADDING, WIDTH},
    },
    session::Session,
    tracks::TrackPanels,
};

/// A tab with less room than this under the timing card takes the card's place.
const LEAST_TAB_HEIGHT: f32 = 220.0;
/// This margin leaves the labels of regions and of the graticule in sight.
const BOTTOM_MARGIN: f32 = 24.0;

#[derive(Default)]
pub(super) struct Panels {
    pub is_hidden: bool,
    pub hides_timing: bool,
    pub shows_help: bool,
    pub tab: Option<Tab>,
    tracks: TrackPanels,
    /// How much of the height went on all but the tab, when the timing card was last shown.
    taken_by_timing: Option<f32>,
}

pub(super) fn context() -> Context {
    let context = Context::default();
    context.set_theme(egui::Theme::Dark);
    // Clicks are timed by layouts, which a busy machine spaces out.
    context.options_mut(|options| {
        options.input_options.max_click_duration = f64::INFINITY;
        options.input_options.max_double_click_delay = 0.5;
    });
    context.global_style_mut(|look| {
        look.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_rgb(0xc4, 0xc9, 0xd2);
        look.visuals.widgets.inactive.fg_stroke.color = style::TEXT;
        look.visuals.window_fill = style::PANEL;
        look.visuals.slider_trailing_fill = true;
        look.spacing.scroll = egui::style::ScrollStyle::solid();
    });
    context
}

impl Panels {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        session: &mut Session,
        state: State,
        commands: &mut Vec<Command>,
    ) {
        // The timeline leaves no room for a tab, or for the panels in the lower corners.
        let has_timeline = !self.hides_timing && session.profiler.shows(Extra::Timeline);
        self.tab.take_if(|_| has_timeline);
        let mut room =
            FreeSpace::new(ui.max_rect(), !self.is_hidden, session.playback.script.settings.axes);
        if !self.is_hidden {
            room.take_from_column(float(ui, "toolbar", room.column.min, |ui| {
                self.toolbar(ui, commands)
            }));
            let is_crowded = self.tab.is_some()
                && self
                    .taken_by_timing
                    .is_some_and(|height| ui.max_rect().height() - height < LEAST_TAB_HEIGHT);
            if !self.hides_timing && !is_crowded && session.document.is_some() {
                timing(ui, &mut room, session, commands);
                self.taken_by_timing = Some(ui.max_rect().height() - room.column.height());
            }
            if let Some(tab) = self.tab {
                float(ui, &format!("{tab:?}"), room.column.min, |ui| {
                    show_tab(
                        ui,
                        tab,
                        room.column.height() - 2.0 * PADDING,
                        session,
                        state,
                        commands,
                    );
                });
            }
        }

        if let Some(layer) = session.engine.symbols() {
            self.tracks.follow_pointer(ui, layer, state.shown, &mut session.playback);
        }
        if let Some(document) =
            session.document.as_ref().filter(|_| !self.is_hidden && !has_timeline)
        {
            let bottom = ui.max_rect().bottom() - BOTTOM_MARGIN;
            let free = room.beside_column(self.tab.is_some()).with_max_y(bottom);
            if self.tab.is_none() || !free.intersects(room.column) {
                let bar = document
                    .reel
                    .map(|reel| transport::show(ui, free, &mut session.playback, reel));
                corner::show(
                    ui,
                    free.with_min_y(free.top() + room.axes),
                    bar,
                    session,
                    &mut self.tracks,
                );
            }
        }
        messages::show(ui, room.top, session, !self.is_hidden);
        if self.shows_help {
            self.shows_help = help::show(ui);
        }
    }

    fn toolbar(&self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let tab = |name, tab| (name, Command::Tab(tab), self.tab == Some(tab));
        let buttons = [
            ("Open", Command::OpenDialog, false),
            tab("View", Tab::View),
            tab("Scene", Tab::Scene),
            tab("Settings", Tab::Settings),
            tab("GPUs", Tab::Gpus),
            ("Help", Command::Help, self.shows_help),
        ];
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            ui.spacing_mut().button_padding.x = 5.5;
            for (name, command, is_on) in buttons {
                let clicked =
                    ui.add(Button::selectable(is_on, name)).on_hover_text(command.keys()).clicked();
                commands.extend(clicked.then_some(command));
            }
        });
    }
}

fn timing(ui: &Ui, room: &mut FreeSpace, session: &mut Session, commands: &mut Vec<Command>) {
    let Session { engine, profiler, playback, .. } = session;
    let machine = Machine::of(engine);
    let mut controls = |ui: &mut Ui| {
        commands.extend(gpus::offer_to_split(ui, engine));
        gpus::schedule(ui, engine);
        widgets::switch(
            ui,
            "Keep drawing a still view",
            playback.is_profiling,
            Command::KeepDrawing,
            commands,
        );
    };
    profiler.show(ui, room, &machine, Some(&mut controls));
}

fn show_tab(
    ui: &mut Ui,
    tab: Tab,
    height: f32,
    session: &mut Session,
    state: State,
    commands: &mut Vec<Command>,
) {
    let scroll = ScrollArea::vertical()
        .max_height(height)
        .min_scrolled_height(height)
        .auto_shrink([false, true]);
    match (tab, &mut session.document) {
        (Tab::Gpus, _) => scroll.show(ui, |ui| gpus::show(ui, session, commands)).inner,
        (_, None) => drop(ui.colored_label(FAINT, "No scene is open.")),
        (Tab::Scene, Some(document)) => {
            scene::show(ui, height, document, session.engine.scene_bytes())
        }
        (Tab::View, Some(_)) => {
            scroll.show(ui, |ui| view::show(ui, session, state, commands));
        }
        (Tab::Settings, Some(document)) => {
            let (settings, original) =
                (&mut session.playback.script.settings, &document.script.settings);
            scroll.show(ui, |ui| settings::show(ui, settings, original));
        }
    }
}

/// A panel of the column.
fn float(ui: &Ui, name: &str, at: Pos2, contents: impl FnOnce(&mut Ui)) -> Rect {
    let area = Area::new(Id::new(name)).fixed_pos(at).constrain(false).fade_in(false);
    let shown = area.default_size(vec2(WIDTH, 0.0)).show(ui.ctx(), |ui| {
        style::panel(ui, |ui| {
            ui.set_width(WIDTH);
            contents(ui);
        });
    });
    shown.response.rect
}
