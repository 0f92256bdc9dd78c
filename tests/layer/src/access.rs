//! Which bytes of each memory instance have been written, and what a GPU may do to a peer's.

use crate::machine::MAX_GROUP;
use crate::objects::{Key, key};
use ash::vk::{self, Handle};
use rangemap::RangeSet;
use std::{collections::HashMap, ops::Range};

/// Where a resource lies in multi-instance memory.
#[derive(Clone)]
pub struct Span {
    /// An allocation, or a swapchain image.
    pub memory: Key,
    pub bytes: Range<u64>,
    /// The instance that each GPU reaches.
    pub instances: [usize; MAX_GROUP],
}

pub const OWN_INSTANCES: [usize; MAX_GROUP] = [0, 1, 2, 3];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Use {
    CopyDestination,
    /// Any other write, certain or not: storage descriptors count.
    Write,
    Read,
    /// A read-only descriptor. It may be a placeholder that no shader reads.
    ShaderInput,
}

#[derive(Clone)]
pub struct Access {
    resource: Key,
    span: Span,
    usage: Use,
}

/// Knows only multi-instance memory: the Khronos layer covers the rest.
#[derive(Default)]
pub struct Tracker {
    spans: HashMap<Key, Span>,
    written: HashMap<Key, [RangeSet<u64>; MAX_GROUP]>,
}

impl Tracker {
    /// Unless the resource aliases a live one, what earlier tenants wrote there no longer counts.
    pub fn place(&mut self, resource: impl Handle, span: Span) {
        let overlaps = |other: &Span| {
            other.memory == span.memory
                && other.bytes.start < span.bytes.end
                && span.bytes.start < other.bytes.end
        };
        if !self.spans.values().any(overlaps) {
            self.written
                .get_mut(&span.memory)
                .into_iter()
                .flatten()
                .for_each(|instance| instance.remove(span.bytes.clone()));
        }
        self.spans.insert(key(resource), span);
    }

    /// A part of a resource. The size may be `VK_WHOLE_SIZE`.
    pub fn span(&self, resource: impl Handle, offset: u64, size: u64) -> Option<Span> {
        let whole = self.spans.get(&key(resource))?;
        let start = whole.bytes.start + offset;
        let bytes = start..start.saturating_add(size).min(whole.bytes.end);
        (!bytes.is_empty()).then_some(Span { bytes, ..*whole })
    }

    pub fn access<H: Handle + Copy>(
        &self,
        resource: H,
        offset: u64,
        size: u64,
        usage: Use,
    ) -> Option<Access> {
        Some(Access { resource: key(resource), span: self.span(resource, offset, size)?, usage })
    }

    pub fn whole<H: Handle + Copy>(&self, resource: H, usage: Use) -> Option<Access> {
        self.access(resource, 0, vk::WHOLE_SIZE, usage)
    }

    pub fn is_peer(&self, resource: impl Handle, gpu: usize) -> bool {
        self.spans.get(&key(resource)).is_some_and(|span| span.instances[gpu] != gpu)
    }

    pub fn forget(&mut self, object: Key) {
        self.spans.remove(&object);
        self.forget_writes(object);
    }

    pub fn forget_writes(&mut self, memory: Key) {
        self.written.remove(&memory);
    }

    /// Checks and records an access by the GPU with this device index. Call in execution order.
    pub fn execute(
        &mut self,
        gpu: usize,
        Access { resource: (kind, handle), span, usage }: &Access,
    ) {
        let instance = span.instances[gpu];
        if instance != gpu && *usage != Use::CopyDestination {
            fail!(
                "device index {gpu} uses peer memory as other than a copy destination: {usage:?} of {kind:?} {handle:#x}"
            );
        }
        let written = self.written.entry(span.memory).or_default();
        let has_data = |instance: &RangeSet<u64>| instance.overlaps(&span.bytes);
        match usage {
            Use::CopyDestination | Use::Write => written[instance].insert(span.bytes.clone()),
            _ if has_data(&written[instance]) => {}
            Use::ShaderInput if !written.iter().any(has_data) => {}
            _ => fail!(
                "device index {gpu} reads an instance that nobody wrote: {usage:?} of {kind:?} {handle:#x}"
            ),
        }
    }
}
