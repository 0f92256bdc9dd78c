//! Draws the overlay into rendered images.

use std::{iter, time::Instant};

use anyhow::Result;
use egui::{Context, Pos2, RawInput, Rect, ViewportId, vec2};

use super::{
    free_space::FreeSpace,
    overlay::EguiOverlay,
    profiler::{Extra, Machine, Profiler},
};
use crate::{
    span::Activity,
    split::{Engine, Frame, Request},
    view::Size,
};

/// The first frame is drawn this often unseen, for shaders to compile and the split to settle.
const WARM_UP_FRAMES: usize = 4;
/// The first frame is then recorded this many times, so that even a lone image has a history.
const LEAD_IN_FRAMES: usize = 12;
/// Larger images get the layout of this size, magnified.
const LAYOUT: Size = Size::new(1280, 720);
const LEAST_SCALE: f32 = 0.75;
/// A panel learns its size from one pass, and its place from the next.
const LAYOUT_PASSES: usize = 3;

/// As [`Engine::stream`] with frames read back, but each image has the overlay over it.
pub fn stream_with_overlay(
    engine: &mut Engine,
    requests: impl IntoIterator<Item = Request>,
    extras: &[Extra],
    mut take: impl FnMut(Frame) -> Result<()>,
) -> Result<()> {
    let mut requests = requests.into_iter().peekable();
    let Some(&first) = requests.peek() else { return Ok(()) };
    engine.stream(iter::repeat_n(first, WARM_UP_FRAMES), false, |_| Ok(()))?;

    let mut requests = iter::repeat_n(first, LEAD_IN_FRAMES).chain(requests).fuse();
    let mut profiler = Profiler::showing(extras);
    let (context, mut overlay) = (Context::default(), EguiOverlay::default());
    context.set_theme(egui::Theme::Dark);
    for number in 0.. {
        while let Some(request) = engine.has_room().then(|| requests.next()).flatten() {
            engine.submit(&request)?;
        }
        if engine.frames_in_flight() == 0 {
            break;
        }
        let timing = engine.next_frame(false)?.timing;
        profiler.record(timing.clone());
        if number >= LEAD_IN_FRAMES {
            let start = Instant::now();
            lay_out(
                &context,
                &mut profiler,
                &Machine::of(engine),
                timing.view.size,
                first.settings.axes,
                &mut overlay,
            );
            take(Frame { timing, image: Some(engine.snapshot(Some(&overlay.overlay))?) })?;
            profiler.record_showing(&[Activity::Panels.since(start)]);
        }
    }
    Ok(())
}

fn lay_out(
    context: &Context,
    profiler: &mut Profiler,
    machine: &Machine,
    size: Size,
    has_axes: bool,
    overlay: &mut EguiOverlay,
) {
    let points = |size: Size| vec2(size.width as f32, size.height as f32);
    let scale = (points(size) / points(LAYOUT)).min_elem().max(LEAST_SCALE);
    let screen_rect = Some(Rect::from_min_size(Pos2::ZERO, points(size) / scale));
    let mut input = RawInput { screen_rect, ..RawInput::default() };
    input.viewports.entry(ViewportId::ROOT).or_default().native_pixels_per_point = Some(scale);
    profiler.refresh();
    for _ in 0..LAYOUT_PASSES {
        let output = context.run_ui(input.clone(), |ui| {
            let mut room = FreeSpace::new(ui.max_rect(), true, has_axes);
            profiler.show(ui, &mut room, machine, None);
        });
        overlay.update(context.tessellate(output.shapes, scale), output.textures_delta, scale);
    }
}
