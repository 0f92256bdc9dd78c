//! A document together with its buffers, and a cap on what may be unpacked from them.

use std::{
    path::Path,
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use anyhow::{Context, Result, anyhow};

use super::{
    compressed_view,
    json::{Buffer, BufferView, Document, Id, Meshopt, Whole},
    uri::{self, Bytes},
};

/// A few bytes of JSON can ask for any number of zeros, instances or copies. Any file may unpack
/// to this much, and to `EXPANSION` times its size on top: more than compression ever gains.
const BASE_ALLOWANCE: usize = 256 << 20;
const EXPANSION: usize = 512;

pub struct Asset<'a> {
    pub document: Document,
    pub folder: &'a Path,
    /// `None` for those that nothing reads, such as the stand-ins for compressed data.
    buffers: Vec<Option<Bytes<'a>>>,
    /// For each compressed view, its bytes once something has asked for them.
    decompressed: Vec<OnceLock<Result<Vec<u8>>>>,
    allowance: AtomicUsize,
}

impl<'a> Asset<'a> {
    /// `binary` is a GLB's binary chunk, and `size` that of the whole file.
    pub fn open(
        document: Document,
        binary: Option<&'a [u8]>,
        folder: &'a Path,
        mut size: usize,
    ) -> Result<Self> {
        let mut buffers: Vec<_> = document.buffers.iter().map(|_| None).collect();
        for view in &document.buffer_views {
            let id = view.extensions.meshopt.as_ref().map_or(view.buffer, |packed| packed.buffer);
            let buffer = document.get(id).map_err(super::damaged)?;
            let slot @ None = &mut buffers[id.index()] else { continue };
            *slot = match buffer.uri.as_str() {
                "" => binary.map(Bytes::Borrowed),
                uri => {
                    let bytes = uri::read(folder, uri).with_context(|| id.to_string())?;
                    size += if uri::is_data(uri) { 0 } else { bytes.len() };
                    Some(bytes)
                }
            };
        }
        let decompressed = document.buffer_views.iter().map(|_| OnceLock::new()).collect();
        let allowance = AtomicUsize::new(BASE_ALLOWANCE + size * EXPANSION);
        Ok(Self { document, folder, buffers, decompressed, allowance })
    }

    /// Bytes that may still be unpacked.
    pub fn allowance(&self) -> usize {
        self.allowance.load(Relaxed)
    }

    /// Takes room for `count` values from the allowance. Call it before allocating them.
    pub fn reserve<T>(&self, count: usize) -> Result<()> {
        let take = |left: usize| left.checked_sub(count.checked_mul(size_of::<T>())?);
        match self.allowance.fetch_update(Relaxed, Relaxed, take) {
            Ok(_) => Ok(()),
            Err(_) => Err(anyhow!(
                "its counts ask for more memory than a file of this size may unpack to \
                 ({} MiB plus {EXPANSION} times its size)",
                BASE_ALLOWANCE >> 20
            )),
        }
    }

    pub fn view(&self, id: Id<BufferView>) -> Result<&[u8]> {
        let view = self.document.get(id)?;
        let bytes = match &view.extensions.meshopt {
            None => self.slice(view.buffer, view.byte_offset, view.byte_length),
            Some(packed) => {
                let outcome = self.decompressed[id.index()].get_or_init(|| self.unpack(packed));
                outcome.as_deref().map_err(|cause| anyhow!("{cause:#}"))
            }
        };
        bytes.with_context(|| id.to_string())
    }

    fn unpack(&self, packed: &Meshopt) -> Result<Vec<u8>> {
        let encoded = self.slice(packed.buffer, packed.byte_offset, packed.byte_length)?;
        self.reserve::<u8>(packed.count.0.saturating_mul(packed.byte_stride.0))?;
        compressed_view::decode(packed, encoded).context("meshopt data")
    }

    fn slice(&self, id: Id<Buffer>, Whole(start): Whole, Whole(length): Whole) -> Result<&[u8]> {
        let bytes = self.buffers[id.index()].as_ref();
        let bytes = bytes.with_context(|| format!("{id} has neither a URI nor a binary chunk"))?;
        let (end, held) = (start + length, bytes.len());
        let cut_short = || format!("it ends at byte {end}, but {id} is cut short at {held}");
        bytes.get(start..end).with_context(cut_short)
    }
}
