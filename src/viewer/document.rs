//! A scene that is ready to show, and the thread that makes one.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
};

use anyhow::{Context, Result, anyhow};

use super::{SceneReader, sources::title_of, tree::SceneTree};
use crate::{
    flags::with_flags,
    render::PackedScene,
    scene::{Rig, Scene, SceneCamera, tracks::Tracks},
    split::Script,
};

pub(super) struct Document {
    pub name: String,
    /// The scene as it was read. The engine holds the one that is drawn, with any edits.
    pub packed: Arc<PackedScene>,
    /// The camera and the look that the files and the command line ask for.
    pub script: Script,
    pub tree: SceneTree,
    /// Whether the engine has yet to hear which of the tree's nodes are hidden.
    pub is_hiding_stale: bool,
    pub cameras: Vec<String>,
    /// The names and counts of what the scene holds besides primitives.
    pub counts: [(&'static str, usize); 6],
    pub warnings: Vec<String>,
    pub reel: Option<Reel>,
}

/// What the time slider runs over, and for how many seconds.
#[derive(Clone, Copy)]
pub(super) enum Reel {
    /// The longest animation or the camera's path, which repeats.
    Loop(f64),
    /// Targets' reports, which end.
    Reports(f64),
}

impl Reel {
    fn of(scene: &Scene) -> Option<Self> {
        let reports = scene.tracks.as_ref().map_or(0.0, Tracks::duration);
        let route = scene.camera_path.as_ref().map_or(0.0, |path| path.duration());
        let period = scene.duration().max(route);
        (reports > 0.0)
            .then_some(Self::Reports(reports))
            .or((period > 0.0).then_some(Self::Loop(period)))
    }
}

impl Document {
    fn new(name: String, scene: Scene, script: Script) -> Result<Self> {
        // The tree follows the scene's indices before packing has checked them.
        scene.validate_structure()?;
        let camera_name = |(index, camera): (usize, &SceneCamera)| match &*camera.name {
            "" => format!("Camera {index}"),
            name => name.to_owned(),
        };
        Ok(Self {
            name,
            script,
            tree: SceneTree::of(&scene),
            is_hiding_stale: false,
            cameras: scene.cameras.iter().enumerate().map(camera_name).collect(),
            counts: [
                ("materials", scene.materials.len()),
                ("images", scene.images.len()),
                ("lights", scene.lights.len()),
                ("animations", scene.animations.len()),
                ("targets", scene.tracks.as_ref().map_or(0, Tracks::target_count)),
                ("particles", scene.particles.iter().map(|system| system.count as usize).sum()),
            ],
            warnings: scene.warnings.iter().map(|warning| with_flags(warning)).collect(),
            reel: Reel::of(&scene),
            packed: Arc::new(PackedScene::new(scene)?),
        })
    }

    /// Whether there is anything to play.
    pub fn moves(&self) -> bool {
        let has_route = matches!(&self.script.rig, Rig::Path { path, .. } if path.duration() > 0.0);
        has_route || self.packed.is_animated()
    }
}

/// Reads one scene at a time. Of those asked for meanwhile, only the last is read.
pub(super) struct Loader {
    read: SceneReader,
    running: Option<LoadJob>,
    waiting: Option<Vec<PathBuf>>,
}

struct LoadJob {
    name: String,
    is_read: Arc<AtomicBool>,
    thread: JoinHandle<Result<Document>>,
}

impl Loader {
    pub fn new(read: SceneReader) -> Self {
        Self { read, running: None, waiting: None }
    }

    pub fn ask_for(&mut self, sources: Vec<PathBuf>) {
        if self.running.is_some() {
            self.waiting = Some(sources);
            return;
        }
        let (read, is_read) = (self.read.clone(), Arc::new(AtomicBool::new(false)));
        let (name, flag) = (title_of(&sources), is_read.clone());
        let thread = thread::spawn(move || {
            let (scene, script) = read(&sources)?;
            flag.store(true, Ordering::Relaxed);
            Document::new(title_of(&sources), scene, script).with_context(|| title_of(&sources))
        });
        self.running = Some(LoadJob { name, is_read, thread });
    }

    /// The name of what is loading, and how many of its two stages are done.
    pub fn progress(&self) -> Option<(&str, usize)> {
        self.running.as_ref().map(|job| (&*job.name, job.is_read.load(Ordering::Relaxed).into()))
    }

    pub fn take_finished(&mut self) -> Option<Result<Document>> {
        let LoadJob { name, thread, .. } = self.running.take_if(|job| job.thread.is_finished())?;
        if let Some(sources) = self.waiting.take() {
            self.ask_for(sources);
            return None;
        }
        Some(
            thread
                .join()
                .unwrap_or_else(|_| Err(anyhow!("{name}: its reader crashed; please report this"))),
        )
    }
}
