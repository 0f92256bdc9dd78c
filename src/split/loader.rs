//! Uploads scenes and their levels of detail, and goes back to the earlier scene when a new one does
//! not fit.
//!
//! The GPUs free the earlier scene first, or two scenes that each fit could not follow each other.
//! Going back therefore means uploading it again, from the host's copy.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use crossbeam::sync::WaitGroup;

use super::{
    frames::FrameQueue,
    gpus::{GpuId, GpuPool, Load, Order},
};
use crate::{
    Error,
    error::{invalid, too_large},
    render::{PackedScene, ResidentScene},
};

/// The pages of levels of detail that each frame brings along: 16 MiB.
const PAGES_PER_FRAME: usize = 256;

#[derive(Default)]
pub(super) struct SceneLoader {
    /// The scene that frames show.
    pub scene: Option<PackedScene>,
    /// The version of it that every GPU has been sent.
    uploaded_version: u64,
    /// While it is on its way: the scene to go back to, if there is one.
    upload: Option<(Answers, Option<PackedScene>)>,
    /// The scene with levels of detail, while the GPUs make room and frames bring its pages.
    refinement: Option<(Answers, Arc<PackedScene>)>,
}

/// What the GPUs say to a request for memory.
struct Answers {
    pending: Vec<GpuId>,
    /// Those that had no room, each with what it said.
    refusals: Vec<(GpuId, String)>,
}

impl Answers {
    fn from_all(gpus: &GpuPool) -> Self {
        Self {
            pending: gpus.members.iter().map(|member| member.id).collect(),
            refusals: Vec::new(),
        }
    }

    fn note(&mut self, id: GpuId, answer: Result<(), Error>) {
        self.pending.retain(|&other| other != id);
        self.refusals.extend(answer.err().map(|error| (id, format!("has no room: {error}"))));
    }

    /// Whether every GPU that is still in use has answered.
    fn are_in(&mut self, gpus: &GpuPool) -> bool {
        self.refusals.retain(|&(id, _)| gpus.position_of(id).is_some());
        self.pending.iter().all(|&id| gpus.position_of(id).is_none())
    }

    fn as_error(&self, gpus: &GpuPool) -> Error {
        let named = gpus.members.iter().filter_map(|member| {
            let (_, reason) = self.refusals.iter().find(|(id, _)| *id == member.id)?;
            Some(format!("{} {reason}", member.gpu.adapter()))
        });
        let mut named = Vec::from_iter(named);
        named.dedup();
        too_large!("{}; use a smaller scene, or free some memory", named.join("; "))
    }
}

impl SceneLoader {
    pub fn is_loading(&self) -> bool {
        self.upload.is_some()
    }

    pub fn is_refining(&self) -> bool {
        self.refinement.is_some()
    }

    pub fn note_loaded(&mut self, id: GpuId, answer: Result<(), Error>) {
        self.upload
            .iter_mut()
            .zip([answer])
            .for_each(|((answers, _), answer)| answers.note(id, answer));
    }

    pub fn note_reserved(&mut self, id: GpuId, answer: Result<(), Error>) {
        self.refinement
            .iter_mut()
            .zip([answer])
            .for_each(|((answers, _), answer)| answers.note(id, answer));
    }

    /// No upload may be under way.
    pub fn start_loading(
        &mut self,
        gpus: &mut GpuPool,
        frames: &mut FrameQueue,
        scene: PackedScene,
    ) -> Result<()> {
        scene.check_has_host_copy()?;
        gpus.check_fits_any(|gpu| ResidentScene::check_fit(gpu, &scene, gpus.options.emulation()))?;
        let earlier = self.scene.take().filter(|it| !it.is_released());
        self.start_upload(gpus, frames, scene, earlier)
    }

    /// Ends the upload, if every GPU has answered.
    pub fn settle_upload(&mut self, gpus: &mut GpuPool, frames: &mut FrameQueue) -> Result<()> {
        let Some((answers, earlier)) = self.upload.take_if(|(answers, _)| answers.are_in(gpus))
        else {
            return Ok(());
        };
        if answers.refusals.is_empty() {
            return Ok(());
        }
        if gpus.free_frames()
            && let Some(scene) = self.scene.take_if(|it| !it.is_released())
        {
            return self.start_upload(gpus, frames, scene, earlier);
        }
        let error = answers.as_error(gpus);
        if answers.refusals.len() < gpus.members.len() && gpus.set_aside(answers.refusals).is_ok() {
            frames.begin_scene(gpus, self.scene.as_ref());
            return Ok(());
        }
        self.fall_back(gpus, frames, earlier);
        Err(error.into())
    }

    /// Levels of detail are not worth a GPU, so they must fit all that are in use.
    pub fn start_refining(&mut self, gpus: &GpuPool, refined: Arc<PackedScene>) -> Result<()> {
        let scene = self.scene()?;
        scene.check_can_adopt(&refined)?;
        for member in &gpus.members {
            let (gpu, adapter) = (&member.gpu, member.gpu.adapter());
            ResidentScene::check_fit(gpu, &refined, gpus.options.emulation())
                .with_context(|| adapter.to_string())?;
            // A quarter is left for other programs, and for larger frames.
            let needed = gpu.allocated_bytes() + refined.bytes().saturating_sub(scene.bytes());
            ensure!(
                gpu.is_software() || needed <= adapter.memory / 4 * 3,
                too_large!("{adapter} has too little memory left")
            );
        }
        let snapshot = PackedScene::clone(&refined).first_snapshot()?;
        gpus.members.iter().for_each(|member| member.worker.send(Order::Reserve(snapshot.clone())));
        self.refinement = Some((Answers::from_all(gpus), refined));
        Ok(())
    }

    /// Once the GPUs have room, adds one frame's share of the levels of detail to the scene, or all
    /// that are left `at_once`. With the last of them, frames start to use them.
    pub fn advance_refinement(&mut self, gpus: &GpuPool, at_once: bool) -> Result<()> {
        let Some((answers, refined)) = self.refinement.take_if(|(answers, _)| answers.are_in(gpus))
        else {
            return Ok(());
        };
        ensure!(answers.refusals.is_empty(), answers.as_error(gpus));
        if at_once || !self.scene()?.prefetch(&refined, PAGES_PER_FRAME) {
            return self.scene()?.adopt_lods(&refined);
        }
        self.refinement = Some((answers, refined));
        Ok(())
    }

    /// A GPU catches up with edits from the host's copy, which therefore stays once there are any.
    pub fn release_host_copy(&mut self) -> bool {
        let is_on_all = |scene: &&mut PackedScene| scene.version() == self.uploaded_version;
        self.scene
            .as_mut()
            .filter(is_on_all)
            .filter(|_| self.refinement.is_none())
            .map(PackedScene::release)
            .is_some()
    }

    pub fn scene(&mut self) -> Result<&mut PackedScene> {
        self.scene.as_mut().with_context(|| invalid!("no scene is loaded"))
    }

    fn start_upload(
        &mut self,
        gpus: &mut GpuPool,
        frames: &mut FrameQueue,
        mut scene: PackedScene,
        earlier: Option<PackedScene>,
    ) -> Result<()> {
        frames.clear(gpus);
        self.refinement = None;
        let (raster, emulation) = (gpus.raster, gpus.options.emulation());
        let chosen = gpus.choose_for_scene(|gpu| ResidentScene::check_fit(gpu, &scene, emulation));
        let snapshot = match chosen.and_then(|()| scene.first_snapshot()) {
            Ok(snapshot) => snapshot,
            Err(error) => {
                self.fall_back(gpus, frames, earlier);
                return Err(error);
            }
        };
        let mut members = Vec::from_iter(&gpus.members);
        while let Some(&first) = members.first() {
            let load = Load {
                scene: snapshot.clone(),
                memory: Arc::default(),
                freed: WaitGroup::new(),
                raster,
                emulation,
            };
            for member in members.extract_if(.., |it| it.gpu.shares_device_with(&first.gpu)) {
                member.worker.send(Order::Load(load.clone()));
            }
        }
        frames.begin_scene(gpus, Some(&scene));
        (self.uploaded_version, self.upload) =
            (scene.version(), Some((Answers::from_all(gpus), earlier)));
        self.scene = Some(scene);
        Ok(())
    }

    /// Starts to upload the earlier scene again. If that fails too, no scene is loaded.
    fn fall_back(
        &mut self,
        gpus: &mut GpuPool,
        frames: &mut FrameQueue,
        earlier: Option<PackedScene>,
    ) {
        self.scene = None;
        if let Some(Err(error)) = earlier.map(|it| self.start_upload(gpus, frames, it, None)) {
            tracing::warn!("the earlier scene could not be loaded again: {error:#}");
        }
    }
}
