//! Keeps a device's compiled pipelines on disk between runs. Losing the file only costs time.

use std::{
    fs,
    hash::{DefaultHasher, Hasher},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use ash::vk;

use super::Adapter;

/// Pipelines of older shaders pile up, so a cache that reaches this size starts afresh.
const MAX_BYTES: usize = 64 << 20;

pub(super) struct PipelineCache {
    pub raw: vk::PipelineCache,
    file: Option<PathBuf>,
    loaded_bytes: usize,
}

impl PipelineCache {
    pub fn open(device: &ash::Device, adapter: &Adapter) -> Result<Self> {
        let name = format!("splitframe/pipelines-{:016x}", adapter.cache_key());
        let file = dirs::cache_dir().map(|folder| folder.join(name));
        let data = file.as_deref().and_then(read).unwrap_or_default();
        let info = vk::PipelineCacheCreateInfo::default().initial_data(&data);
        // SAFETY: the data is empty, or is intact as a driver gave it.
        let raw = unsafe { device.create_pipeline_cache(&info, None) }?;
        Ok(Self { raw, file, loaded_bytes: data.len() })
    }

    /// Saves it if it has grown, and destroys it.
    ///
    /// # Safety
    /// It must be `device`'s, and may not be used again.
    pub unsafe fn close(&self, device: &ash::Device) {
        // SAFETY: the caller's promise.
        let data = unsafe {
            let data = device.get_pipeline_cache_data(self.raw);
            device.destroy_pipeline_cache(self.raw, None);
            data.unwrap_or_default()
        };
        if let Some(file) = self.file.as_ref().filter(|_| data.len() > self.loaded_bytes)
            && let Err(error) = write(file, &data)
        {
            tracing::debug!("{} was not written: {error:#}", file.display());
        }
    }
}

/// Drivers trust what they are given, and can crash on a damaged file.
fn checksum(data: &[u8]) -> [u8; 8] {
    let mut hasher = DefaultHasher::new();
    hasher.write(data);
    hasher.finish().to_le_bytes()
}

fn read(file: &Path) -> Option<Vec<u8>> {
    let bytes = fs::read(file).ok()?;
    let (sum, data) = bytes.split_first_chunk()?;
    (*sum == checksum(data) && data.len() < MAX_BYTES).then(|| data.to_vec())
}

/// In one step, since other devices and runs share the file.
fn write(file: &Path, data: &[u8]) -> Result<()> {
    let folder = file.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(&[&checksum(data), data].concat())?;
    draft.persist(file)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_intact_file_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("new/pipelines");
        write(&file, b"compiled").unwrap();
        assert_eq!(read(&file).unwrap(), b"compiled");
        let whole = fs::read(&file).unwrap();
        for damaged in [&whole[..3], &whole[..12], &[&whole[..15], b"?"].concat()] {
            fs::write(&file, damaged).unwrap();
            assert_eq!(read(&file), None);
        }
    }
}
