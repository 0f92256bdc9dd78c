//! The names of the files that `render` writes.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

pub const FRAME_FIELD: &str = "{frame}";
pub const MODEL_FIELD: &str = "{model}";

/// The names of one model's output files.
pub struct OutputNames {
    pattern: String,
    model: String,
}

impl OutputNames {
    pub fn new(pattern: &str, model: &Path) -> Self {
        Self { pattern: pattern.to_owned(), model: model_name(model) }
    }

    pub fn file(&self, frame: u64) -> PathBuf {
        let numbered = self.pattern.replace(FRAME_FIELD, &format!("{frame:04}"));
        numbered.replace(MODEL_FIELD, &self.model).into()
    }

    /// Each file that holds any of `frames`, once.
    pub fn files(&self, frames: &[u64]) -> impl Iterator<Item = PathBuf> {
        let count = if self.pattern.contains(FRAME_FIELD) { frames.len() } else { 1 };
        frames.iter().take(count).map(|&frame| self.file(frame))
    }

    /// Makes a file's folder if a field names it. Any other that is missing is likelier a mistake.
    pub fn make_folder(&self, file: &Path) -> Result<()> {
        match file.parent() {
            Some(folder) if Some(folder) != Path::new(&self.pattern).parent() => {
                fs::create_dir_all(folder).with_context(|| {
                    format!("cannot make the folder {}; choose another output", folder.display())
                })
            }
            _ => Ok(()),
        }
    }
}

/// Fails if one model's files would replace another's, even only where names ignore case.
pub fn check_distinct(models: &[PathBuf]) -> Result<(), String> {
    let mut seen = HashMap::new();
    for model in models {
        if let Some(other) = seen.insert(model_name(model).to_lowercase(), model) {
            return Err(format!(
                "{} and {} would have the same {MODEL_FIELD}; render them in separate runs",
                other.display(),
                model.display()
            ));
        }
    }
    Ok(())
}

fn model_name(model: &Path) -> String {
    let stem = model.file_stem().unwrap_or_default().to_string_lossy();
    stem.strip_prefix("demo:").unwrap_or(&stem).to_owned()
}
