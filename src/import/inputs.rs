//! Remembers the files that scenes are made of, so that no output is written over one.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

/// For the whole process, since one scene's output may be another's texture.
static INPUTS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Whether any scene loaded so far was read from this file or refers to it, by whatever path.
pub fn is_input(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|real| inputs().contains(&real))
}

/// Every file for which [`is_input`] holds.
pub fn all_inputs() -> Vec<PathBuf> {
    inputs().iter().cloned().collect()
}

pub(super) fn remember(path: &Path) {
    if let Ok(real) = path.canonicalize() {
        inputs().insert(real);
    }
}

fn inputs() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}
