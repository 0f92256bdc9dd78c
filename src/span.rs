//! Stretches of time on the host's clock, onto which every GPU's timestamps are mapped.

use std::{ops::Range, time::Instant};

/// A timed stage of one GPU's frame, in the order they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Uploads, skins and morphs. Every GPU repeats it, whatever its region.
    Animate,
    /// Steps the particles that may reach the region.
    Simulate,
    /// Finds the meshlets that touch the region.
    Cull,
    /// Draws small triangles and points, and all that the hardware rasteriser takes.
    Raster,
    /// Draws lines, and large and clipped triangles, in bands of eight rows.
    RasterLarge,
    /// Culls and draws droplets.
    Particles,
    /// Culls and draws targets' symbols.
    Symbols,
    /// Clears the region and sorts its tiles by what they hold. Its cost depends only on the area.
    Tiles,
    /// Bins lights into tiles.
    Lights,
    /// Screen-space ambient occlusion.
    Ssao,
    /// Collects and shades transparent fragments.
    Transparency,
    /// Shades opaque pixels.
    Shade,
    /// Anti-aliases, accumulates and rescales. Its cost depends only on the area.
    Resolve,
}

impl Pass {
    pub const ALL: [Self; 13] = [
        Self::Animate,
        Self::Simulate,
        Self::Cull,
        Self::Raster,
        Self::RasterLarge,
        Self::Particles,
        Self::Symbols,
        Self::Tiles,
        Self::Lights,
        Self::Ssao,
        Self::Transparency,
        Self::Shade,
        Self::Resolve,
    ];

    /// Whether it comes before pixels are shaded.
    pub fn is_geometry(self) -> bool {
        (self as usize) < Self::Tiles as usize
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Animate => "animate",
            Self::Simulate => "simulate",
            Self::Cull => "cull",
            Self::Raster => "raster",
            Self::RasterLarge => "raster_large",
            Self::Particles => "particles",
            Self::Symbols => "symbols",
            Self::Tiles => "tiles",
            Self::Lights => "lights",
            Self::Ssao => "occlusion",
            Self::Transparency => "transparency",
            Self::Shade => "shade",
            Self::Resolve => "resolve",
        }
    }
}

/// What a thread or a queue was doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// The coordinator poses the scene, splits the frame and hands out its regions.
    Submit,
    /// The coordinator has the frame composed, and read back if it is wanted.
    Assemble,
    /// The coordinator has the balancer learn from a finished frame.
    Learn,
    /// The coordinator lays out the overlay.
    Panels,
    /// The coordinator waits for the window's next image, and has it painted and shown.
    Present,
    /// A GPU's thread records and submits commands.
    Record,
    /// A GPU's thread reads back a submission's times and counts.
    Collect,
    /// A GPU's thread copies pixels along a staged link.
    Stage,
    /// One whole submission on a GPU's draw queue.
    Draw,
    /// A part of the [`Activity::Draw`] before it.
    Pass(Pass),
    /// A submission that was thrown away, because a list overflowed.
    Discarded,
    /// A draw queue between submissions.
    Idle,
    /// A GPU sends its pixels to the primary.
    Copy,
    /// The primary puts the regions together.
    Compose,
    /// The primary puts the frame and the overlay into the window.
    Paint,
}

impl Activity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Submit => "submit",
            Self::Assemble => "assemble",
            Self::Learn => "learn",
            Self::Panels => "panels",
            Self::Present => "present",
            Self::Record => "record",
            Self::Collect => "collect",
            Self::Stage => "stage",
            Self::Draw => "draw",
            Self::Pass(pass) => pass.name(),
            Self::Discarded => "discarded",
            Self::Idle => "idle",
            Self::Copy => "copy",
            Self::Compose => "compose",
            Self::Paint => "paint",
        }
    }

    pub fn during(self, time: Range<Instant>) -> Span {
        Span { activity: self, start: time.start, end: time.end.max(time.start) }
    }

    /// From `start` until now.
    pub fn since(self, start: Instant) -> Span {
        self.during(start..Instant::now())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub activity: Activity,
    pub start: Instant,
    pub end: Instant,
}

impl Span {
    pub fn ms(&self) -> f64 {
        ms_between(self.start, self.end)
    }
}

/// The time that `spans` spent on one activity.
pub fn ms_in(spans: &[Span], activity: Activity) -> f64 {
    spans.iter().filter(|span| span.activity == activity).fold(0.0, |sum, span| sum + span.ms())
}

/// Negative if `end` comes first.
pub fn ms_between(start: Instant, end: Instant) -> f64 {
    1e3 * ((end - start).as_secs_f64() - (start - end).as_secs_f64())
}
