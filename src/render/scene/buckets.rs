//! Sorts instances into render buckets, and gives each meshlet of each instance a slot.
//!
//! A slot's number is the upper part of its primitives' ids. Every class of instance has a run of slots
//! with some to spare, and every BVH room for more roots, so most edits touch only their own instance.
//! One that does not fit marks the whole as stale, and it is rebuilt before the next frame.

use std::ops::Range;

use anyhow::{Result, ensure};
use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::{
    heap::Heap,
    instance_bvh::InstanceBvh,
    instances::{Class, Finish, PlacedInstance, Shape},
    snapshot::{Bucket, ShapeBuckets},
};
use crate::{
    bake::{Aabb, bvh::Subtree},
    error::too_large,
    layout::*,
};

const MAX_SLOTS: usize = 1 << (32 - MESHLET_SHIFT);
/// The BVHs are rebuilt once edits have loosened them for half of their instances, or this many.
const MIN_LOOSENESS: usize = 4096;

#[derive(Clone, Default)]
pub struct Buckets {
    pub is_stale: bool,
    /// What the boxes above instances are relative to.
    origin: DVec3,
    pub slot_table: Range<u32>,
    classes: [ClassSlots; Class::COUNT],
    bvhs: [Option<InstanceBvh>; Class::COUNT],
    looseness: usize,
    /// The records of removed instances. They are hidden, but nodes and slots still name them.
    retired: Vec<u32>,
}

#[derive(Clone, Default)]
struct ClassSlots {
    used: Range<u32>,
    end: u32,
    instance_count: usize,
    full_detail_meshlets: u64,
    /// How many instances need each feature. Pipelines then serve just those that are left.
    feature_counts: [u32; 32],
}

impl ClassSlots {
    /// `step` is 1 or -1.
    fn count(&mut self, instance: &PlacedInstance, step: i32) {
        self.instance_count = self.instance_count.strict_add_signed(step as isize);
        self.full_detail_meshlets = self
            .full_detail_meshlets
            .strict_add_signed(i64::from(step) * instance.mesh.full_detail_count as i64);
        for (bit, count) in self.feature_counts.iter_mut().enumerate() {
            *count = count.wrapping_add_signed(step * (instance.features >> bit & 1) as i32);
        }
    }

    fn features(&self) -> Option<u32> {
        let needed =
            self.feature_counts.iter().enumerate().map(|(bit, &count)| flag(count > 0, 1 << bit));
        (self.instance_count > 0).then(|| needed.sum())
    }
}

impl Buckets {
    pub fn new(origin: DVec3) -> Self {
        Self { is_stale: true, origin, ..Self::default() }
    }

    /// The new instance must have the highest id.
    pub fn add(&mut self, heap: &mut Heap, instance: &PlacedInstance) {
        self.count(instance, 1);
        let (class, meshlets) = (instance.class(), &instance.mesh.meshlets);
        let (slots, bvh) = (&mut self.classes[class.index()], &mut self.bvhs[class.bucket()]);
        match bvh.as_mut().filter(|bvh| !self.is_stale && bvh.has_room()) {
            _ if meshlets.is_empty() => {}
            Some(bvh) if meshlets.len() <= (slots.end - slots.used.end) as usize => {
                heap.write(
                    self.slot_table.start + slots.used.end,
                    &Vec::from_iter(slots_of(instance)),
                );
                bvh.add_root(heap, subtree_of(instance, slots.used.end, self.origin));
                slots.used.end += meshlets.len() as u32;
            }
            _ => self.is_stale = true,
        }
    }

    pub fn remove(&mut self, heap: &mut Heap, instance: PlacedInstance) {
        self.count(&instance, -1);
        self.retired.push(instance.address);
        PlacedInstance { is_hidden: true, ..instance }.write(heap, DAffine3::IDENTITY);
        self.loosen();
    }

    /// Lets `change` give an instance other features.
    pub fn reclassify(
        &mut self,
        instance: &mut PlacedInstance,
        change: impl FnOnce(&mut PlacedInstance),
    ) {
        let before = instance.class().index();
        self.count(instance, -1);
        change(instance);
        self.count(instance, 1);
        self.is_stale |= instance.class().index() != before;
    }

    pub fn note_moved(&mut self, heap: &mut Heap, instance: &PlacedInstance) {
        let bvh = self.bvhs[instance.class().bucket()].as_mut().filter(|_| !self.is_stale);
        if let Some((bvh, leaf)) = bvh.zip(instance.leaf)
            && bvh.refit(heap, leaf, subtree_of(instance, 0, self.origin).bounds)
        {
            self.loosen();
        }
    }

    /// `instances` come in the order of their ids.
    pub fn rebuild<'a>(
        &mut self,
        heap: &mut Heap,
        instances: impl Iterator<Item = &'a mut PlacedInstance>,
    ) -> Result<()> {
        let mut instances = Vec::from_iter(instances.filter(|it| !it.mesh.meshlets.is_empty()));
        instances.sort_by_key(|it| it.class().index());
        let needed: usize = instances.iter().map(|it| it.mesh.meshlets.len()).sum();
        ensure!(
            needed < MAX_SLOTS,
            too_large!(
                "the scene has {needed} clusters, counting every instance's, and the limit is {MAX_SLOTS}; draw fewer instances"
            )
        );
        heap.check_room(needed + instances.len() * texels_of::<Node>() as usize)?;
        heap.free(self.slot_table.clone());
        self.bvhs.iter_mut().filter_map(Option::take).for_each(|bvh| heap.free(bvh.range));
        self.retired
            .drain(..)
            .for_each(|address| heap.free(address..address + texels_of::<Instance>()));

        let (mut first_slots, mut next) = (Vec::with_capacity(instances.len()), 0);
        for class in &mut self.classes {
            class.used = next..next;
            for instance in &instances[first_slots.len()..][..class.instance_count] {
                first_slots.push(class.used.end);
                class.used.end += instance.mesh.meshlets.len() as u32;
            }
            // Near the limit, other kinds of primitive need the ids more.
            let spare = (class.used.len() / 8).clamp(256, 1 << 16).min((MAX_SLOTS - needed) / 64);
            class.end = class.used.end + spare as u32;
            next = class.end;
        }
        self.slot_table = heap.allocate(next);
        heap.generate(self.slot_table.clone(), |slots| {
            let mut texels = vec![Texel::default(); slots.len()];
            let first = first_slots.partition_point(|&it| it <= slots.start).saturating_sub(1);
            for (instance, &start) in instances[first..]
                .iter()
                .zip(&first_slots[first..])
                .take_while(|(_, start)| **start < slots.end)
            {
                let places = &mut texels[start.saturating_sub(slots.start) as usize..];
                let own = slots_of(instance).skip(slots.start.saturating_sub(start) as usize);
                places.iter_mut().zip(own).for_each(|(place, slot)| *place = bytemuck::cast(slot));
            }
            texels
        });

        let mut first_slots = &first_slots[..];
        for bucket in instances.chunk_by_mut(|a, b| a.class().bucket() == b.class().bucket()) {
            let placed = bucket.par_iter().zip(first_slots).with_min_len(1 << 12);
            let subtrees: Vec<_> =
                placed.map(|(instance, &slot)| subtree_of(instance, slot, self.origin)).collect();
            let (bvh, leaves) = InstanceBvh::new(heap, &subtrees);
            bucket.iter_mut().for_each(|instance| instance.leaf = None);
            (0..).zip(leaves).for_each(|(leaf, index)| bucket[index].leaf = Some(leaf));
            self.bvhs[bucket[0].class().bucket()] = Some(bvh);
            first_slots = &first_slots[bucket.len()..];
        }
        (self.is_stale, self.looseness) = (false, 0);
        Ok(())
    }

    /// Where the meshes' ids end.
    pub fn id_end(&self) -> u32 {
        self.classes[Class::COUNT - 1].end << MESHLET_SHIFT
    }

    pub fn of_shape(&self, shape: Shape) -> ShapeBuckets {
        let class = |finish| &self.classes[Class(shape, finish).index()];
        let features = |finishes: &[Finish]| {
            finishes.iter().filter_map(|&it| class(it).features()).reduce(|a, b| a | b)
        };
        let meshlets =
            |finishes: &[Finish]| finishes.iter().map(|&it| class(it).full_detail_meshlets).sum();
        let bucket = |finishes: &[Finish]| {
            let InstanceBvh { roots, depth, .. } =
                self.bvhs[Class(shape, finishes[0]).bucket()].as_ref()?;
            let root_count = roots.len() as u32 / texels_of::<Node>();
            Some(Bucket {
                first_root: roots.start,
                root_count,
                depth: *depth,
                features: features(finishes)?,
                meshlet_count: meshlets(finishes),
            })
        };
        let shaded = |finishes: &[Finish]| {
            let slots = class(finishes[0]).used.start..class(finishes[finishes.len() - 1]).end;
            Some((slots.start << MESHLET_SHIFT..slots.end << MESHLET_SHIFT, features(finishes)?))
        };
        use Finish::{Blended, Masked, Plain, Rich};
        ShapeBuckets {
            opaque: bucket(&[Plain, Rich]),
            masked: bucket(&[Masked]),
            blended: bucket(&[Blended]),
            shaded: [shaded(&[Plain]), shaded(&[Rich, Masked])].into_iter().flatten().collect(),
            meshlet_count: meshlets(&[Plain, Rich, Masked, Blended]),
        }
    }

    fn count(&mut self, instance: &PlacedInstance, step: i32) {
        if !instance.mesh.meshlets.is_empty() {
            self.classes[instance.class().index()].count(instance, step);
        }
    }

    fn loosen(&mut self) {
        self.looseness += 1;
        let instances: usize = self.classes.iter().map(|class| class.instance_count).sum();
        self.is_stale |= self.looseness > MIN_LOOSENESS.max(instances / 2);
    }
}

fn slots_of(instance: &PlacedInstance) -> impl Iterator<Item = Meshlet> {
    instance.mesh.meshlets.iter().map(|&meshlet| Meshlet { instance: instance.address, ..meshlet })
}

/// Its mesh's root, as the node where an instance starts.
fn subtree_of(instance: &PlacedInstance, first_slot: u32, origin: DVec3) -> Subtree {
    let root = instance.mesh.root.expect("a mesh with slots has primitives");
    let is_fixed = !instance.is_animated && !root.bounds.is_endless();
    let from_origin = DAffine3::from_translation(-origin) * instance.transform;
    Subtree {
        node: Node {
            instance: instance.address,
            id: (first_slot << MESHLET_SHIFT) + root.node.id,
            ..root.node
        },
        bounds: if is_fixed { root.bounds.transformed(from_origin) } else { Aabb::ENDLESS },
        ..root
    }
}
