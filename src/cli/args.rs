//! Options that several commands share.

use std::{ffi::OsStr, ops::Range, path::PathBuf, sync::Arc};

use crate::{
    ErrorKind,
    balance::{Mode, Strategy},
    gpu::Selection,
    import,
    profile::Trace,
    render::{Background, PackedScene, Raster},
    scene::{LightKind, Period, Rig, Scene, tracks::Space},
    settings::{Assignment, Quality, Settings},
    split::{LinkKind, Options, Request, Script},
    view::{Camera, Projection, Size},
};
use anyhow::Result;
use clap::ValueEnum;
use glam::DVec3;

use super::output;

const DEFAULT_SCENE: &str = "demo:statues";
const DEFAULT_SIZE: Size = Size::new(1920, 1080);
const MANY_LIGHTS: usize = 256;
const MAX_FRAMES: u64 = 100_000_000;

#[derive(clap::Args, Clone)]
pub struct SceneArgs {
    /// Models, track CSVs, scene files, environments or demo:NAME built-ins, all combined [default: demo:statues]
    #[arg(value_name = "SCENE")]
    pub scenes: Vec<PathBuf>,
    /// A built-in's size: its triangles, lights, targets or particles
    #[arg(long, value_name = "N", help_heading = "Scene")]
    pub count: Option<u64>,
    /// The size of the frame [default: 1920x1080, or 1280x720 for a window]
    #[arg(long, value_name = "WxH", help_heading = "View")]
    pub size: Option<Size>,
    /// Hold the camera still: the eye, then the target
    #[arg(long, value_name = "X,Y,Z:X,Y,Z", value_parser = eye_and_target, allow_hyphen_values = true, help_heading = "View")]
    pub camera: Option<(DVec3, DVec3)>,
    /// Look through one of the model's own cameras, by name or index
    #[arg(long, value_name = "NAME", conflicts_with = "camera", help_heading = "View")]
    pub model_camera: Option<String>,
    /// The vertical field of view [default: 40]
    #[arg(long, value_name = "DEGREES", value_parser = within(0.001, 179.0), help_heading = "View")]
    pub fov: Option<f64>,
    /// The axis that points up: +x, +y, +z, -x, -y or -z
    #[arg(long, value_name = "AXIS", value_parser = axis, allow_hyphen_values = true, help_heading = "View")]
    pub up: Option<DVec3>,
    /// The time of the first frame [default: 0, or for a still of tracks when most are present]
    #[arg(long, value_name = "SECONDS", value_parser = within(0.0, 1e10), allow_negative_numbers = true, help_heading = "View")]
    pub time: Option<f64>,
    #[arg(long, value_enum, default_value_t, help_heading = "Look")]
    pub quality: Quality,
    /// Change a render setting; `splitframe settings` lists them
    #[arg(long = "set", value_name = "NAME=VALUE", help_heading = "Look")]
    pub assignments: Vec<Assignment>,
    /// #rrggbb, transparent or environment
    #[arg(long, value_name = "COLOR", help_heading = "Look")]
    pub background: Option<Background>,
    /// Light the scene with an equirectangular image, at best .hdr or .exr
    #[arg(long, value_name = "FILE", help_heading = "Look")]
    pub environment: Option<PathBuf>,
    #[command(flatten)]
    pub tracks: import::TrackOptions,
    /// How much of an animation the default view holds.
    #[arg(skip)]
    pub framed: Period,
}

impl SceneArgs {
    pub fn sources(&self) -> Vec<PathBuf> {
        let default = self.scenes.is_empty().then(|| DEFAULT_SCENE.into());
        default.into_iter().chain(self.scenes.iter().chain(&self.environment).cloned()).collect()
    }

    /// The name of the first file or built-in.
    pub fn title(&self) -> String {
        let first = &self.sources()[0];
        first.file_name().unwrap_or(first.as_os_str()).to_string_lossy().into_owned()
    }

    /// Adds the scene's name to an error about it, unless the error names one of its files.
    pub fn name_in(&self, error: anyhow::Error) -> anyhow::Error {
        let text = format!("{error:#}");
        let mentions = |name: &OsStr| text.contains(&*name.to_string_lossy());
        let is_named = self.sources().iter().any(|it| it.file_name().is_none_or(mentions));
        match ErrorKind::of(&error) {
            Some(kind) if kind != ErrorKind::NoGpu && !is_named => error.context(self.title()),
            _ => error,
        }
    }

    /// The time of the first frame of a sequence.
    pub fn start(&self) -> f64 {
        self.time.unwrap_or(0.0)
    }

    /// The seconds after [`Self::start`] at which a single picture shows the scene.
    pub fn delay_of_still(&self, scene: &PackedScene) -> f64 {
        if self.time.is_some() { 0.0 } else { scene.opening_time() }
    }

    pub fn frame_size(&self) -> Size {
        self.size.unwrap_or(DEFAULT_SIZE)
    }

    pub fn import(&self) -> Result<Scene> {
        let mut scene = import::load_all_with(&self.sources(), self.count, &self.tracks)?;
        let has_built_in = self.sources().iter().any(|source| import::demo_name(source).is_some());
        let is_map = scene.tracks.as_ref().is_some_and(|tracks| tracks.space == Space::Map);
        let endless = scene
            .lights
            .iter()
            .filter(|it| it.range.is_none() && it.kind != LightKind::Directional);
        let doubts = [
            (
                endless.count() > MANY_LIGHTS,
                "many lights have no range, so every pixel is lit by all; ranges would draw faster",
            ),
            (
                self.count.is_some() && !has_built_in,
                "--count is ignored: it sizes only the built-ins named on the command line",
            ),
            (scene.is_empty() && scene.environment.is_none(), "the scene holds nothing to draw"),
            (
                is_map && !scene.instances.is_empty(),
                "a map is in degrees, so the models beside it may be out of view or out of scale",
            ),
        ];
        scene
            .warnings
            .extend(doubts.into_iter().filter(|doubt| doubt.0).map(|doubt| doubt.1.to_owned()));
        Ok(scene)
    }

    /// Reads and packs the scene, showing progress and printing its warnings.
    pub fn load(&self) -> Result<(Arc<PackedScene>, Script)> {
        self.load_for(|settings| settings.lod_error > 0.0)
    }

    /// As [`Self::load`], with levels of detail if `uses_levels` says so of the scene's settings.
    pub fn load_for(
        &self,
        uses_levels: impl Fn(&Settings) -> bool,
    ) -> Result<(Arc<PackedScene>, Script)> {
        let spinner = output::spinner("Reading the scene");
        let mut scene = self.import()?;
        let script = self.script_for(&mut scene)?;
        spinner.suspend(|| scene.warnings.iter().for_each(|warning| tracing::warn!("{warning}")));
        spinner.set_message("Preparing it for the GPUs");
        let mut packed = PackedScene::new(scene)?;
        if uses_levels(&script.settings) && packed.lacks_detail_levels() {
            spinner.set_message("Building levels of detail");
            packed = packed.with_detail_levels(&false.into())?;
        }
        Ok((Arc::new(packed), script))
    }

    /// Stands the scene up, and chooses its camera and its look.
    pub fn script_for(&self, scene: &mut Scene) -> Result<Script> {
        scene.up = self.up.or(scene.up);
        let mut rig = match (self.camera, &self.model_camera) {
            (Some((eye, target)), _) => Rig::Still(Camera {
                eye,
                target,
                up: scene.up_direction(),
                projection: Projection::default(),
            }),
            (_, Some(name)) => Rig::through(scene, name, self.start())?,
            _ => {
                let (rig, notes) = Rig::with_notes(scene, self.start(), self.framed);
                scene.warnings.extend(notes);
                rig
            }
        };
        if let Some(fov) = self.fov {
            rig.set_projection(Projection::Perspective { fov });
        }
        let settings = self
            .quality
            .apply_to(Settings::default().with(&scene.settings))
            .with(&self.assignments);
        let is_sky_alone = scene.is_empty() && scene.environment.is_some();
        let background = self.background.or(is_sky_alone.then_some(Background::Environment));
        Ok(Script { rig, settings, background: background.unwrap_or_default() })
    }
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Frames")]
pub struct FrameArgs {
    /// How many frames, or a range A..B counted from 0 with B excluded
    #[arg(long, value_name = "N|A..B", value_parser = frame_range)]
    pub frames: Option<Range<u64>>,
    /// Frame k shows the scene at time + k / fps
    #[arg(long, default_value_t = 60.0, value_parser = within(1e-6, 1e6))]
    pub fps: f64,
}

impl FrameArgs {
    pub fn request(&self, scene: &SceneArgs, script: &Script, frame: u64) -> Request {
        script.request(scene.frame_size(), scene.start() + frame as f64 / self.fps)
    }
}

#[derive(clap::Args, Clone)]
pub struct TraceArgs {
    /// Write a timeline of every frame, which Perfetto opens
    #[arg(long = "trace", id = "trace", value_name = "FILE", help_heading = "Profiling")]
    pub file: Option<PathBuf>,
}

impl TraceArgs {
    /// Fails if the trace cannot be written, or if it and the command's other outputs share a file.
    pub fn check(
        &self,
        scene: &SceneArgs,
        others: impl IntoIterator<Item = PathBuf>,
    ) -> Result<()> {
        output::check_distinct(others.into_iter().chain(self.file.clone()))?;
        self.file.iter().try_for_each(|file| output::check_writable(file, &scene.sources()))
    }

    /// Call it once the scene is read, since only that tells which files the scene is made of.
    pub fn create(&self, scene: &SceneArgs) -> Result<Option<Trace>> {
        let Some(file) = &self.file else { return Ok(None) };
        output::check_writable(file, &scene.sources())?;
        // A new file, so that nothing is written through a hard link to another.
        output::write_file(file, &[])?;
        Trace::create(file).map(Some)
    }
}

pub const GPUS_HELP: &str =
    "auto, all, indices such as 0,1 (0,0 opens one GPU twice), or software:N";

/// The GPUs and how they share frames.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "GPUs")]
pub struct SplitArgs {
    #[arg(long, default_value_t, help = GPUS_HELP)]
    pub gpus: Selection,
    #[arg(long, value_enum, default_value_t)]
    pub mode: Mode,
    #[arg(long, value_enum, default_value_t)]
    pub balancer: Strategy,
    #[command(flatten)]
    pub pipeline: PipelineArgs,
}

impl SplitArgs {
    pub fn options(&self) -> Options {
        Options { mode: self.mode, strategy: self.balancer, ..self.pipeline.options(&self.gpus) }
    }
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "GPUs")]
pub struct PipelineArgs {
    /// Which rasteriser draws triangles
    #[arg(long, value_enum, default_value_t)]
    raster: RasterChoice,
    /// How pixels reach the primary GPU
    #[arg(long, value_enum, default_value_t)]
    link: LinkChoice,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum RasterChoice {
    #[default]
    Auto,
    Compute,
    Hardware,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum LinkChoice {
    #[default]
    Auto,
    Peer,
    Host,
    Staged,
}

impl PipelineArgs {
    pub fn options(&self, gpus: &Selection) -> Options {
        let raster = match self.raster {
            RasterChoice::Auto => None,
            RasterChoice::Compute => Some(Raster::Compute),
            RasterChoice::Hardware => Some(Raster::Hardware),
        };
        let link = match self.link {
            LinkChoice::Auto => None,
            LinkChoice::Peer => Some(LinkKind::Peer),
            LinkChoice::Host => Some(LinkKind::Host),
            LinkChoice::Staged => Some(LinkKind::Staged),
        };
        Options { gpus: gpus.clone(), raster, link, ..Options::default() }
    }
}

pub fn within(low: f64, high: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.trim().parse().ok().filter(|number| (low..=high).contains(number));
        number.ok_or_else(|| format!("expected a number from {low} to {high}"))
    }
}

fn eye_and_target(text: &str) -> Result<(DVec3, DVec3), &'static str> {
    let point = |text: &str| {
        let numbers: Vec<f64> =
            text.split(',').map(within(-1e15, 1e15)).collect::<Result<_, _>>().ok()?;
        <[f64; 3]>::try_from(numbers).ok().map(DVec3::from)
    };
    let points = text.split_once(':').and_then(|(eye, target)| point(eye).zip(point(target)));
    let (eye, target) =
        points.ok_or("expected two points, such as 0,1,5:0,0,0, within 1e15 of zero")?;
    if eye == target { Err("the eye and the target must differ") } else { Ok((eye, target)) }
}

pub fn axis(text: &str) -> Result<DVec3, &'static str> {
    let (sign, name) = text
        .strip_prefix('-')
        .map_or((1.0, text.strip_prefix('+').unwrap_or(text)), |name| (-1.0, name));
    let index = ["x", "y", "z"].iter().position(|axis| name.eq_ignore_ascii_case(axis));
    index.map(|index| DVec3::AXES[index] * sign).ok_or("expected +x, +y, +z, -x, -y or -z")
}

fn frame_range(text: &str) -> Result<Range<u64>, String> {
    let (start, end) = text.split_once("..").unwrap_or(("0", text));
    let range = start.parse().ok().zip(end.parse().ok()).map(|(start, end)| start..end);
    range.filter(|range| !range.is_empty() && range.end <= MAX_FRAMES).ok_or_else(|| {
        format!("expected a count from 1 to {MAX_FRAMES}, or a range such as 10..20")
    })
}
