//! The BVH over the instances of one render bucket.
//!
//! Its nodes lie tier after tier, from the leaves up. The last tier starts the roots. Instances that
//! move by themselves, and those added since it was built, are roots too.

use std::ops::Range;

use glam::Vec3;

use super::heap::Heap;
use crate::{
    bake::{
        Aabb, arranged,
        bvh::{self, Subtree, relocated},
    },
    layout::{FAN_OUT, Node, texels_of},
};

/// Testing this many boxes costs less than one more step of culling.
const MAX_ROOTS: usize = 16_384;

#[derive(Clone)]
pub struct InstanceBvh {
    pub range: Range<u32>,
    pub roots: Range<u32>,
    /// The steps that culling takes from the roots to the deepest meshlet.
    pub depth: u32,
    /// For each tier above the leaves, its address and its boxes.
    tiers: Vec<(u32, Vec<Aabb>)>,
}

impl InstanceBvh {
    /// Also gives the indices in `instances` of the leaves that have parents, in order.
    pub fn new(heap: &mut Heap, instances: &[Subtree]) -> (Self, Vec<usize>) {
        // What moves is kept apart, where its endless boxes spoil no others.
        let (mut fixed, moving): (Vec<_>, Vec<_>) =
            (0..instances.len()).partition(|&index| !instances[index].bounds.is_endless());
        fixed = arranged(&fixed, FAN_OUT as usize, |&index| instances[index].bounds.center());
        let (mut nodes, mut tiers) = (Vec::new(), Vec::new());
        let mut top = Vec::from_iter(fixed.iter().map(|&index| instances[index]));
        while top.len() > MAX_ROOTS {
            top = bvh::parents_of(&mut nodes, &top);
            tiers.push((
                nodes.len() as u32 * texels_of::<Node>(),
                Vec::from_iter(top.iter().map(|parent| parent.bounds)),
            ));
        }
        top.extend(moving.iter().map(|&index| instances[index]));
        let mut depth = top.iter().map(|root| root.depth).fold(1, u32::max);
        let mut roots = Vec::from_iter(top.iter().map(|root| root.node));
        while let Some(children) =
            (depth > 2 && tiers.is_empty()).then(|| opened(heap, &roots)).flatten()
        {
            (roots, depth) = (children, depth - 1);
        }

        let (first_root, spare) = (nodes.len(), (instances.len() / 16).clamp(64, 4096));
        nodes.extend(roots);
        let range = heap.allocate((nodes.len() + spare) as u32 * texels_of::<Node>());
        nodes.iter_mut().for_each(|node| *node = relocated(*node, range.start));
        heap.write(range.start, &nodes);
        tiers.iter_mut().for_each(|(address, _)| *address += range.start);
        let [start, end] =
            [first_root, nodes.len()].map(|index| range.start + index as u32 * texels_of::<Node>());
        let leaves = if tiers.is_empty() { Vec::new() } else { fixed };
        (Self { range, roots: start..end, depth, tiers }, leaves)
    }

    pub fn has_room(&self) -> bool {
        self.roots.end < self.range.end
    }

    pub fn add_root(&mut self, heap: &mut Heap, instance: Subtree) {
        heap.write(self.roots.end, &[instance.node]);
        self.roots.end += texels_of::<Node>();
        self.depth = self.depth.max(instance.depth);
    }

    /// Widens a leaf's ancestors to hold `bounds`, and says whether any had to be. Its own node is in
    /// its instance's space, and needs no change.
    pub fn refit(&mut self, heap: &mut Heap, leaf: u32, bounds: Aabb) -> bool {
        let (mut index, mut has_grown) = (leaf, false);
        for (tier, boxes) in &mut self.tiers {
            index /= FAN_OUT;
            let wider = Aabb::union([boxes[index as usize], bounds]);
            if std::mem::replace(&mut boxes[index as usize], wider) != wider {
                let (address, [center, extent]) = (
                    *tier + index * texels_of::<Node>(),
                    [wider.center(), wider.extent()].map(Vec3::into),
                );
                heap.write(address, &[Node { center, extent, ..heap.read(address) }]);
                has_grown = true;
            }
        }
        has_grown
    }
}

/// The nodes one step further down, if they are few enough. A node over meshlets stays, since it
/// may have to choose their level of detail.
fn opened(heap: &Heap, roots: &[Node]) -> Option<Vec<Node>> {
    let mut nodes = Vec::new();
    for root in roots {
        let child = |index| heap.read::<Node>(root.first_child + index * texels_of::<Node>());
        let children = (0..root.child_count).map(child);
        if children.clone().all(|child| child.child_count == 0 && child.instance == 0) {
            nodes.push(*root);
        } else {
            nodes.extend(children.map(|child| Node {
                instance: child.instance.max(root.instance),
                id: child.id + root.id,
                ..child
            }));
        }
        if nodes.len() > MAX_ROOTS {
            return None;
        }
    }
    Some(nodes)
}
