//! The bounding volume hierarchy (BVH) that culling descends. One kind of node serves instances and
//! meshlets alike.
//!
//! It is built from the bottom up, into a list of nodes. A node finds its first child by its index in
//! that list, until [`relocated`] makes that an address.

use glam::Vec3;

use super::Aabb;
use crate::layout::{FAN_OUT, Node, texels_of};

/// How far a simplified surface lies from the full one, and a sphere round where it does.
#[derive(Clone, Copy)]
pub struct LodError {
    pub distance: f32,
    pub center: Vec3,
    pub radius: f32,
}

impl LodError {
    /// A node that has no coarser replacement gets this, so that culling always enters it.
    const INFINITE: Self = Self { distance: f32::INFINITY, center: Vec3::ZERO, radius: 0.0 };

    /// An error that looks larger than any of `parts` from everywhere, even after a GPU's rounding.
    pub fn over(parts: impl Iterator<Item = Self> + Clone) -> Self {
        const HEADROOM: f32 = 1.001;
        let ends = |part: Self| [part.center - part.radius, part.center + part.radius];
        let center = Aabb::around(parts.clone().flat_map(ends)).center();
        let most = |of: &dyn Fn(Self) -> f32| HEADROOM * parts.clone().map(of).fold(0.0, f32::max);
        Self {
            distance: most(&|part| part.distance),
            center,
            radius: most(&|part| part.center.distance(center) + part.radius)
                + 4e-6 * center.length(),
        }
    }
}

/// A node that is not yet in the list, although its children are.
#[derive(Clone, Copy)]
pub struct Subtree {
    pub node: Node,
    /// In the space of its parent, which differs from its own where an instance starts.
    pub bounds: Aabb,
    /// The steps that take culling from it to its deepest meshlet, both counted.
    pub depth: u32,
}

impl Subtree {
    /// A meshlet at full detail.
    pub fn leaf(bounds: Aabb) -> Self {
        let (center, extent) = (bounds.center(), bounds.extent());
        let node = Node { center: center.into(), extent: extent.into(), ..Node::default() };
        Self { node, bounds, depth: 1 }.with_error(LodError {
            distance: 0.0,
            center,
            radius: extent.length(),
        })
    }

    /// Adds `children` to the list, under a new node.
    pub fn over(nodes: &mut Vec<Node>, children: &[Self]) -> Self {
        let replacement = |child: &Self| match child.node {
            Node { child_count: 1.., instance: 0, .. } => child.error(),
            _ => LodError::INFINITE,
        };
        let mut parent = Self::leaf(Aabb::union(children.iter().map(|child| child.bounds)));
        parent.node = Node {
            first_child: nodes.len() as u32,
            child_count: children.len() as u32,
            ..parent.node
        };
        parent.depth += children.iter().map(|child| child.depth).max().unwrap_or(0);
        nodes.extend(children.iter().map(|child| child.node));
        parent.with_error(LodError::over(children.iter().map(replacement)))
    }

    pub fn error(&self) -> LodError {
        let Node { error, error_center, error_radius, .. } = self.node;
        LodError { distance: error, center: error_center.into(), radius: error_radius }
    }

    pub fn with_error(self, LodError { distance, center, radius }: LodError) -> Self {
        let node = Node {
            error: distance,
            error_center: center.into(),
            error_radius: radius,
            ..self.node
        };
        Self { node, ..self }
    }
}

/// Adds one tier of parents, each over a run of neighbours.
pub fn parents_of(nodes: &mut Vec<Node>, children: &[Subtree]) -> Vec<Subtree> {
    children.chunks(FAN_OUT as usize).map(|run| Subtree::over(nodes, run)).collect()
}

/// Adds tiers of parents until at most `most` subtrees are left without one.
pub fn grow(nodes: &mut Vec<Node>, mut subtrees: Vec<Subtree>, most: usize) -> Vec<Subtree> {
    while subtrees.len() > most {
        subtrees = parents_of(nodes, &subtrees);
    }
    subtrees
}

/// A node of a list that is placed at `address`. The children of one where an instance starts lie in
/// its mesh's list, and have their address already.
pub fn relocated(node: Node, address: u32) -> Node {
    match node {
        Node { child_count: 1.., instance: 0, first_child, .. } => {
            Node { first_child: address + first_child * texels_of::<Node>(), ..node }
        }
        _ => node,
    }
}
