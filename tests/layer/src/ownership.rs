//! Queue family ownership of exclusive buffers and images, which lavapipe's one family would hide.
//!
//! A family that needs what another left in such a resource must be given it by a release barrier
//! and an acquire barrier. One that discards the contents needs no transfer. Buffers are owned byte
//! by byte, and images whole.

use crate::access::Use;
use crate::objects::{Key, key};
use ash::vk::{self, Handle};
use rangemap::RangeMap;
use std::{collections::HashMap, ops::Range};

/// What a command does with the contents of a resource.
#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    /// It may depend on them.
    Keep,
    Discard,
    /// A barrier between two families. It releases on the first, and acquires on the second.
    Transfer(u32, u32),
}

impl Action {
    /// A write to a buffer replaces the bytes that it names. One to an image may cover only a part.
    pub fn of_command(kind: vk::ObjectType, usage: Use) -> Self {
        let writes = matches!(usage, Use::CopyDestination | Use::Write);
        if writes && kind == vk::ObjectType::BUFFER { Self::Discard } else { Self::Keep }
    }

    pub fn of_buffer_barrier(barrier: &vk::BufferMemoryBarrier2) -> Option<Self> {
        let (from, to) = (barrier.src_queue_family_index, barrier.dst_queue_family_index);
        (from != to).then_some(Self::Transfer(from, to))
    }

    pub fn of_image_barrier(barrier: &vk::ImageMemoryBarrier2) -> Option<Self> {
        let (from, to) = (barrier.src_queue_family_index, barrier.dst_queue_family_index);
        if from != to {
            Some(Self::Transfer(from, to))
        } else if barrier.old_layout == barrier.new_layout {
            None
        } else if barrier.old_layout == vk::ImageLayout::UNDEFINED {
            Some(Self::Discard)
        } else {
            Some(Self::Keep)
        }
    }
}

/// An action on an exclusive resource, to be checked when it runs.
#[derive(Clone)]
pub struct Claim {
    part: Part,
    action: Action,
}

#[derive(Clone)]
struct Part {
    resource: Key,
    bytes: Range<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Family(u32),
    /// The first family has released it, and the second has yet to acquire it.
    InTransit(u32, u32),
}

/// Knows only exclusive resources. Bytes that no queue has used have no owner.
#[derive(Default)]
pub struct Ownership {
    /// What each resource, and each view of one, covers.
    parts: HashMap<Key, Part>,
    owners: HashMap<Key, RangeMap<u64, Owner>>,
}

impl Ownership {
    pub fn add_buffer(&mut self, buffer: vk::Buffer, sharing: vk::SharingMode, size: u64) {
        self.add(key(buffer), sharing, size);
    }

    /// An image counts as a single byte.
    pub fn add_image(&mut self, image: vk::Image, sharing: vk::SharingMode) {
        self.add(key(image), sharing, 1);
    }

    fn add(&mut self, resource: Key, sharing: vk::SharingMode, size: u64) {
        if sharing == vk::SharingMode::EXCLUSIVE {
            self.parts.insert(resource, Part { resource, bytes: 0..size });
            self.owners.insert(resource, RangeMap::new());
        }
    }

    pub fn add_view(&mut self, view: impl Handle, resource: impl Handle, offset: u64, size: u64) {
        if let Some(part) = self.part(resource, offset, size) {
            self.parts.insert(key(view), part);
        }
    }

    pub fn forget(&mut self, object: Key) {
        self.parts.remove(&object);
        self.owners.remove(&object);
    }

    fn part(&self, resource: impl Handle, offset: u64, size: u64) -> Option<Part> {
        let whole = self.parts.get(&key(resource))?;
        let start = whole.bytes.start + offset;
        let bytes = start..start.saturating_add(size).min(whole.bytes.end);
        (!bytes.is_empty()).then_some(Part { bytes, ..*whole })
    }

    /// The size may be `VK_WHOLE_SIZE`.
    pub fn claim(
        &self,
        resource: impl Handle,
        offset: u64,
        size: u64,
        action: Action,
    ) -> Option<Claim> {
        Some(Claim { part: self.part(resource, offset, size)?, action })
    }

    /// Checks and records a claim by a queue of this family. Call in execution order.
    pub fn execute(&mut self, family: u32, Claim { part, action }: &Claim) {
        let Some(owners) = self.owners.get_mut(&part.resource) else { return };
        let mine = Owner::Family(family);
        // A transfer may take several barriers, such as one for each level of an image, so each
        // action also accepts the owner that it leaves.
        let (before, after) = match *action {
            Action::Keep => (Some(mine), mine),
            Action::Discard => (None, mine),
            Action::Transfer(from, to) if from == family => {
                (Some(mine), Owner::InTransit(from, to))
            }
            // The layer cannot see a release by another device or API.
            Action::Transfer(vk::QUEUE_FAMILY_EXTERNAL | vk::QUEUE_FAMILY_FOREIGN_EXT, _) => {
                (None, mine)
            }
            Action::Transfer(from, to) => (Some(Owner::InTransit(from, to)), mine),
        };
        let is_wrong =
            |owner: &Owner| before.is_some_and(|before| ![before, after].contains(owner));
        if let Some(owner) = owners.overlapping(&part.bytes).map(|(_, &owner)| owner).find(is_wrong)
        {
            let (kind, handle) = part.resource;
            let problem = match owner {
                Owner::Family(other) => format!("family {other} has not released"),
                Owner::InTransit(_, to) => format!("family {to} has not acquired"),
            };
            fail!(
                "queue family {family} uses an exclusive resource that {problem}: {kind:?} {handle:#x}"
            );
        }
        owners.insert(part.bytes.clone(), after);
    }
}
