//! The memory behind the buffers that passes hand to each other, and what it learns of lists' lengths.
//!
//! Both are remembered by the call site that declared them. Buffers from one site share
//! memory if their lifetimes do not overlap. It grows as frames need, and never shrinks.

use std::{collections::HashMap, ops::RangeInclusive, panic::Location};

use anyhow::Result;

use crate::{
    gpu::{Buffer, Gpu, Memory},
    layout::ListHeader,
};

type Site = &'static Location<'static>;

/// Lists with the same key learn their lengths together: the call site, the number of views, and
/// whether the list's pass is off.
pub(super) type ListKey = (Site, u32, bool);

/// Sharing a smaller buffer would save little, and cost a barrier.
const MIN_SHARED_BYTES: u64 = 1 << 20;

pub struct TransientMemory {
    pub(super) gpu: Gpu,
    pub(super) max_buffer_bytes: u64,
    buffers: HashMap<(Site, usize), Buffer>,
    needed: HashMap<ListKey, u64>,
}

pub(super) struct Transient {
    pub site: Site,
    pub bytes: u64,
    pub item_bytes: u64,
    pub contents: Contents,
    /// The nodes from its first use to its last.
    pub lifetime: Option<RangeInclusive<usize>>,
}

/// What a buffer holds before its first use.
pub(super) enum Contents {
    Undefined,
    Zeros,
    Bytes(Vec<u8>),
    Kept,
}

pub(super) struct DeclaredCounter {
    pub header: ListHeader,
    pub capacity: u32,
    /// For a list that can grow: its key, and the most items that it may have.
    pub growth: Option<(ListKey, u64)>,
}

/// A graph's counters, and the host memory that their headers are copied to when it has run.
#[derive(Default)]
pub struct ListCounts {
    pub(super) counters: Vec<DeclaredCounter>,
    pub(super) headers: Option<Buffer>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Complete,
    /// A list overflowed and has grown, or a budget ran out. Draw the region again, before any
    /// other frame.
    Overflowed,
    /// A list overflowed and can grow no more. Draw the region in smaller strips.
    TooLarge,
}

impl Transient {
    pub fn note_use(&mut self, node: usize) {
        self.lifetime = Some(self.lifetime.as_ref().map_or(node, |nodes| *nodes.start())..=node);
    }
}

impl TransientMemory {
    pub fn new(gpu: &Gpu, max_buffer_bytes: u64) -> Self {
        Self { gpu: gpu.clone(), max_buffer_bytes, buffers: HashMap::new(), needed: HashMap::new() }
    }

    /// Learns from a graph that has finished, and makes room in every list that came near its capacity.
    pub fn check(&mut self, counts: &ListCounts) -> Outcome {
        let stride = self.header_stride() as usize;
        let bytes: Vec<u8> = counts
            .headers
            .as_ref()
            .map_or(Vec::new(), |it| it.read(stride * counts.counters.len()));
        let check = |(counter, bytes): (&DeclaredCounter, &[u8])| {
            let header: ListHeader =
                bytemuck::pod_read_unaligned(&bytes[..size_of::<ListHeader>()]);
            let length = header.counts.into_iter().fold(header.overflow, u32::max);
            if let Some((key, _)) = counter.growth.filter(|_| length > counter.capacity / 8 * 7) {
                self.needed.insert(key, self.needed_for(key).max(u64::from(length) * 3 / 2));
            }
            match counter.growth {
                _ if length <= counter.capacity => Outcome::Complete,
                Some((_, most)) if u64::from(length) > most => Outcome::TooLarge,
                _ => Outcome::Overflowed,
            }
        };
        counts
            .counters
            .iter()
            .zip(bytes.chunks(stride))
            .map(check)
            .fold(Outcome::Complete, Outcome::max)
    }

    pub(super) fn needed_for(&self, key: ListKey) -> u64 {
        self.needed.get(&key).copied().unwrap_or(0)
    }

    /// Each header is bound by itself, so that passes over different lists need no barrier between them.
    pub(super) fn header_stride(&self) -> u64 {
        (size_of::<ListHeader>() as u64).next_multiple_of(self.gpu.binding_alignment())
    }

    /// A buffer for each of `transients`.
    pub(super) fn assign(&mut self, transients: &[&Transient]) -> Result<Vec<Buffer>> {
        /// One buffer of a site.
        struct Share {
            last_use: usize,
            bytes: u64,
        }
        let mut shares: HashMap<Site, Vec<Share>> = HashMap::new();
        let choose = |transient: &&Transient| {
            let (first, last) =
                transient.lifetime.clone().map_or((usize::MAX, 0), RangeInclusive::into_inner);
            let own = shares.entry(transient.site).or_default();
            let index = own
                .iter()
                .position(|share| share.last_use < first && transient.bytes >= MIN_SHARED_BYTES)
                .unwrap_or(own.len());
            own.resize_with(own.len().max(index + 1), || Share { last_use: 0, bytes: 0 });
            own[index] = Share {
                last_use: last.max(own[index].last_use),
                bytes: transient.bytes.max(own[index].bytes),
            };
            index
        };
        let chosen = Vec::from_iter(transients.iter().map(choose));
        let take = |(transient, index): (&&Transient, usize)| {
            let (key, bytes) = ((transient.site, index), shares[transient.site][index].bytes);
            let kept = self.buffers.remove(&key).filter(|buffer| buffer.size() >= bytes);
            let memory = Memory::Shader { texel_words: (transient.item_bytes / 4).min(4) as u32 };
            let buffer = kept.map_or_else(
                || Buffer::new(&self.gpu, with_headroom(bytes, self.max_buffer_bytes), memory),
                Ok,
            )?;
            self.buffers.insert(key, buffer.clone());
            Ok(buffer)
        };
        transients.iter().zip(chosen).map(take).collect()
    }
}

/// A size for a buffer that need not grow each time a split moves a little.
pub fn with_headroom(bytes: u64, limit: u64) -> u64 {
    (bytes + bytes / 4).min(limit / 16 * 16).max(bytes)
}
