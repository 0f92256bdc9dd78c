//! Builds a scene's levels of detail in the background, while it is drawn in full.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
};

use anyhow::{Result, anyhow};

use crate::render::PackedScene;

/// Each scene gets one refiner, which tries once. Dropping it stops the work.
#[derive(Default)]
pub(super) struct Refiner {
    has_started: bool,
    is_cancelled: Arc<AtomicBool>,
    thread: Option<JoinHandle<Result<PackedScene>>>,
}

impl Refiner {
    pub fn start(&mut self, scene: &PackedScene) {
        if std::mem::replace(&mut self.has_started, true) || !scene.lacks_detail_levels() {
            return;
        }
        let (scene, is_cancelled) = (scene.clone(), self.is_cancelled.clone());
        self.thread = Some(thread::spawn(move || {
            // The other cores stay free to draw, and to load the next scene.
            let threads = rayon::current_num_threads().div_ceil(2);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
            pool.install(|| scene.with_detail_levels(&is_cancelled))
        }));
    }

    pub fn is_at_work(&self) -> bool {
        self.thread.is_some()
    }

    pub fn take_finished(&mut self) -> Option<Result<Arc<PackedScene>>> {
        let joined = self.thread.take_if(|thread| thread.is_finished())?.join();
        let built = joined.unwrap_or_else(|_| Err(anyhow!("it crashed; please report this")));
        Some(built.map(Arc::new))
    }
}

impl Drop for Refiner {
    fn drop(&mut self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }
}
