//! The state behind the window: the open scene, the GPUs that draw it, and the way to another.

use std::{
    path::PathBuf,
    sync::Arc,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use winit::window::Window;

use super::{
    Launch, OpenTrace,
    document::{Document, Loader},
    gpu_list::GpuList,
    messages::Messages,
    playback::Playback,
    profiler::Profiler,
    refiner::Refiner,
    sources::{Sources, title_of},
    watcher::Watcher,
};
use crate::{
    ErrorKind,
    gpu::Selection,
    import,
    profile::Trace,
    render::Background,
    split::{Engine, Options},
    timing::FrameTiming,
    view::Size,
};

/// How long the GPUs rest after a frame that could not be drawn.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(1);

pub(super) struct Session {
    pub engine: Engine,
    pub options: Options,
    pub has_vsync: bool,
    pub gpu_list: GpuList,
    /// The open scene, which is `None` until the first has loaded.
    pub document: Option<Document>,
    pub playback: Playback,
    pub profiler: Profiler,
    pub messages: Messages,
    pub trace: Option<Trace>,
    open_trace: Option<OpenTrace>,
    /// The files last asked for, even if they failed, because the arrow keys go on from there.
    sources: Sources,
    shown: Sources,
    loader: Loader,
    /// The scene that the GPUs are uploading. The open one stays until that has succeeded.
    upload: Option<(Document, Sources)>,
    window: Arc<Window>,
    /// When a frame last could not be drawn.
    failed_at: Option<Instant>,
    refiner: Refiner,
    /// A still view is drawn again when its levels of detail have arrived.
    awaits_levels: bool,
    watcher: Option<Watcher>,
    dialog: Option<JoinHandle<Option<Vec<PathBuf>>>>,
}

impl Session {
    /// The files are read while the GPUs open.
    pub fn new(launch: Launch, window: Arc<Window>) -> Result<Self> {
        let sources = Sources::default().with(&launch.sources)?;
        let watcher = launch.watch.then(Watcher::new);
        let read = watcher.iter().fold(launch.read, |read, watcher| watcher.following(read));
        let mut loader = Loader::new(read);
        loader.ask_for(sources.all());
        Ok(Self {
            engine: open_engine(&launch.options, &window, launch.vsync)?,
            options: launch.options,
            has_vsync: launch.vsync,
            window,
            gpu_list: GpuList::default(),
            document: None,
            playback: Playback::new(launch.time),
            profiler: Profiler::default(),
            messages: Messages::default(),
            trace: None,
            open_trace: Some(launch.trace),
            sources,
            shown: Sources::default(),
            loader,
            upload: None,
            failed_at: None,
            refiner: Refiner::default(),
            awaits_levels: false,
            watcher,
            dialog: None,
        })
    }

    /// A window takes one swapchain at a time, so the old GPUs must close before the new ones open.
    /// If those cannot, the old ones open again.
    pub fn reopened(mut self, gpus: Selection) -> Result<Self> {
        let schedule = self.engine.schedule();
        (self.options.mode, self.options.strategy) = (schedule.mode(), schedule.strategy());
        let scene = match self.upload.take() {
            Some(_) => {
                self.reload();
                self.document.as_mut().map(|document| {
                    document.is_hiding_stale = true;
                    document.packed.clone()
                })
            }
            None => self.engine.scene().cloned().map(Arc::new),
        };
        if self.engine.is_refining() {
            self.refiner = Refiner::default();
        }
        drop(self.engine);
        let open = |options: &Options| -> Result<Engine> {
            let mut engine = open_engine(options, &self.window, self.has_vsync)?;
            if let Some((scene, document)) = scene.clone().zip(self.document.as_ref()) {
                engine.load(scene).context(document.name.clone())?;
            }
            Ok(engine)
        };
        let wanted = Options { gpus, ..self.options.clone() };
        (self.engine, self.options) = match open(&wanted) {
            Ok(engine) => (engine, wanted),
            Err(error) => {
                self.messages.fail(&error);
                (open(&self.options)?, self.options)
            }
        };
        self.begin_run();
        Ok(self)
    }

    /// An environment that comes alone is also shown as the background.
    pub fn open(&mut self, paths: &[PathBuf]) -> Result<()> {
        self.load(self.shown.with(paths)?);
        Ok(())
    }

    pub fn step(&mut self, by: isize) -> Result<()> {
        // An environment that failed must not spoil the models that come after it.
        let lit = if self.document.is_some() { &self.shown } else { &self.sources };
        self.load(self.sources.stepped(by)?.lit_as(lit));
        Ok(())
    }

    pub fn reload(&mut self) {
        self.load(self.sources.clone());
    }

    /// The dialog runs on a thread of its own, so that the window behind it stays responsive.
    pub fn open_dialog(&mut self) {
        let folder = self.sources.folder().unwrap_or(".".as_ref());
        let dialog = rfd::FileDialog::new()
            .set_title("Open in splitframe")
            .set_directory(std::path::absolute(folder).unwrap_or_default())
            .add_filter(
                "Scenes and environments",
                &[&import::SCENE_EXTENSIONS[..], &import::ENVIRONMENT_EXTENSIONS].concat(),
            )
            .add_filter("All files", &["*"]);
        self.dialog.get_or_insert_with(|| thread::spawn(|| dialog.pick_files()));
    }

    /// What is loading, and how many of its stages are done.
    pub fn progress(&self) -> Option<(&str, usize)> {
        let uploading = match &self.upload {
            Some((document, _)) => Some(document),
            _ => self.document.as_ref().filter(|_| self.engine.is_loading()),
        };
        self.loader.progress().or(uploading.map(|document| (&*document.name, 2)))
    }

    /// Whether a thread is at work that [`Self::poll`] must look in on.
    pub fn is_waiting(&self) -> bool {
        self.dialog.is_some()
            || self.loader.progress().is_some()
            || self.engine.is_loading()
            || self.awaits_levels
            || self.refiner.is_at_work()
    }

    pub fn watches_at(&self) -> Option<Instant> {
        self.watcher.as_ref().map(|watcher| watcher.looks_at)
    }

    /// Takes what the dialog, the watcher, the loader and the refiner have come up with.
    pub fn poll(&mut self) -> Result<()> {
        if self.watcher.as_mut().is_some_and(Watcher::sees_change) {
            self.reload();
        }
        let closed = self.dialog.take_if(|dialog| dialog.is_finished());
        if let Some(paths) = closed.and_then(|dialog| dialog.join().ok()?) {
            self.open(&paths).unwrap_or_else(|error| self.messages.fail(&error));
        }
        if self.awaits_levels && !self.engine.is_refining() {
            self.awaits_levels = false;
            self.playback.start_afresh();
        }
        if self.engine.is_loading() {
            self.follow_upload()?;
        } else if let Some(loaded) = self.loader.take_finished() {
            let started = loaded.and_then(|document| self.upload_scene(document));
            started.unwrap_or_else(|error| self.messages.fail(&error));
        } else if let Some(built) = self.refiner.take_finished() {
            match built.and_then(|packed| self.engine.start_refining(packed)) {
                Ok(()) => self.awaits_levels = true,
                Err(error) => self.messages.fail(&error.context(self.full_detail_notice())),
            }
        }
        let document =
            self.document.as_mut().filter(|it| it.is_hiding_stale && !self.engine.is_loading());
        if let Some((document, mut editor)) = document.zip(self.engine.edit().ok()) {
            editor.hide_nodes(|node| document.tree.hides_node(node))?;
            document.is_hiding_stale = false;
            self.playback.start_afresh();
        }
        Ok(())
    }

    /// When the oldest frame is due. An upload's progress is left for [`Self::poll`] to see.
    pub fn frame_due_at(&mut self) -> Result<Option<Instant>> {
        if self.engine.is_loading() {
            return Ok(None);
        }
        match self.engine.poll() {
            Err(error) if self.can_outlive(&error) => {
                self.messages.fail(&error.context(self.full_detail_notice()));
                Ok(None)
            }
            polled => polled,
        }
    }

    /// Shows an error that the engine outlives, and gives `None` for it. Others end the viewer.
    pub fn survive<T>(&mut self, drawn: Result<T>) -> Result<Option<T>> {
        match drawn {
            Err(error) if self.can_outlive(&error) => {
                self.failed_at = Some(Instant::now());
                self.messages.fail_once(&error.context(title_of(&self.shown.all())));
                Ok(None)
            }
            drawn => drawn.map(Some),
        }
    }

    /// When frames may be submitted again, if one has just failed.
    pub fn rests_until(&self) -> Option<Instant> {
        self.failed_at.map(|at| at + REST_AFTER_FAILURE).filter(|&until| until > Instant::now())
    }

    pub fn trace_frame(&mut self, frame: &FrameTiming) {
        let added = self.trace.as_mut().map(|trace| trace.add(frame));
        self.end_trace_on_failure(added);
    }

    /// Levels of detail wait for a frame, so that they never hold up the first.
    pub fn note_frame(&mut self) {
        let wants_levels = self.playback.script.settings.lod_error > 0.0;
        if let Some(scene) = self.engine.scene().filter(|_| wants_levels) {
            self.refiner.start(scene);
        }
    }

    fn full_detail_notice(&self) -> String {
        format!("the meshes of {} stay at full detail", title_of(&self.shown.all()))
    }

    fn load(&mut self, sources: Sources) {
        self.watcher.iter_mut().for_each(Watcher::forget);
        self.loader.ask_for(sources.all());
        self.sources = sources;
    }

    fn upload_scene(&mut self, document: Document) -> Result<()> {
        self.engine.start_loading(document.packed.clone()).context(document.name.clone())?;
        self.upload = Some((document, self.sources.clone()));
        Ok(())
    }

    /// If an upload fails, the engine goes back to the open document's scene by itself.
    fn follow_upload(&mut self) -> Result<()> {
        self.playback.start_afresh();
        match self.engine.poll() {
            Ok(_) if self.engine.is_loading() => {}
            Ok(_) => self
                .upload
                .take()
                .into_iter()
                .try_for_each(|(document, sources)| self.adopt(document, sources))?,
            Err(error) if self.can_outlive(&error) => {
                let subject = self
                    .upload
                    .take()
                    .map_or_else(|| title_of(&self.shown.all()), |(it, _)| it.name);
                self.messages.fail(&error.context(subject));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn adopt(&mut self, document: Document, sources: Sources) -> Result<()> {
        let is_same = sources.has_models_of(&self.shown);
        self.playback.open(&document, self.document.as_ref(), is_same);
        if is_same && self.document.is_some() && sources.all() != self.shown.all() {
            self.playback.script.background = Background::Environment;
        }
        self.messages.clear();
        self.refiner = Refiner::default();
        (self.document, self.shown, self.failed_at) = (Some(document), sources, None);
        if let Some(open) = self.open_trace.take() {
            self.trace = open()?;
        }
        self.begin_run();
        Ok(())
    }

    fn begin_run(&mut self) {
        self.profiler.clear();
        self.playback.start_afresh();
        let (run, gpu_count) =
            (self.trace.as_mut().zip(self.document.as_ref()), self.engine.gpus().len());
        let begun = run.map(|(trace, document)| trace.begin_run(&document.name, gpu_count));
        self.end_trace_on_failure(begun);
    }

    fn can_outlive(&self, error: &anyhow::Error) -> bool {
        matches!(ErrorKind::of(error), Some(ErrorKind::InvalidInput | ErrorKind::TooLarge))
            && !self.engine.gpus().is_empty()
    }

    /// A full disk ends the trace, but not the viewer.
    fn end_trace_on_failure(&mut self, written: Option<Result<()>>) {
        if let Some(Err(error)) = written {
            self.trace = None;
            self.messages.fail(&error);
        }
    }
}

fn open_engine(options: &Options, window: &Arc<Window>, vsync: bool) -> Result<Engine> {
    let mut engine = Engine::new(options.clone())?;
    engine.attach_window(window.clone(), size_of_window(window))?;
    engine.set_vsync(vsync);
    Ok(engine)
}

pub(super) fn size_of_window(window: &Window) -> Size {
    Size::new(window.inner_size().width, window.inner_size().height)
}
