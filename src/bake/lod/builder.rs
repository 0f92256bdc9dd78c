//! Builds the levels of detail of meshes.
//!
//! Neighbouring meshlets form a group, which is simplified to half its triangles while its border
//! stays put, and cut into meshlets again. Those form the next level's groups. A group or its
//! replacement can thus be drawn beside any neighbour without a crack. Errors only grow from level
//! to level, so each meshlet can tell by itself whether it is drawn.
//!
//! Some changes show however small their error is: layers that cross, and small pieces that all
//! shrink. A meshlet that would suffer one is held, and is drawn as it is at any distance.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use glam::{Quat, Vec3};
use rayon::prelude::*;

use super::{locks::LockedVertices, simplify::Simplified};
use crate::{
    bake::{
        BakedMesh, BakedMeshlet, arranged,
        bvh::{self, LodError, Subtree},
    },
    layout::{FEATURE_LINES, FEATURE_POINTS, Node},
};

const GROUP_MESHLETS: usize = 16;
/// Groups that are simplified before any is packed, which bounds the memory that they take.
const GROUPS_AT_ONCE: usize = 1024;
/// The share of the gap to another layer that a surface may move by. The other moves too.
const CLEARANCE_SHARE: f32 = 0.4;
/// The share of its outline that a meshlet may lose in one level. Each level loses about twice what
/// the one before did, so all together lose twice this.
const MAX_SHRINKAGE: f32 = 0.02;

/// A meshlet that nothing replaces yet.
#[derive(Clone, Copy)]
struct Candidate {
    meshlet: BakedMeshlet,
    /// The distance to another layer, from [`super::clearance`].
    clearance: f32,
}

/// What becomes of a group.
struct GroupResult {
    held: Vec<BakedMeshlet>,
    others: Vec<Candidate>,
    /// What replaces the others; `None` if they would not simplify.
    simplified: Option<Simplified>,
}

impl GroupResult {
    /// Holding some meshlets locks their vertices and changes the rest, so it may take a few tries.
    fn of(mesh: &BakedMesh, group: &[Candidate], borders: &LockedVertices) -> Self {
        const TRIES: usize = 3;
        let (mut held, mut others) = (Vec::new(), group.to_vec());
        for _ in 0..TRIES {
            let (meshlets, locked) = (meshlets_of(&others), LockedVertices::within(mesh, &held));
            let is_locked = |position| borders.contains(position) || locked.contains(position);
            let Some(simplified) = Simplified::of(mesh, &meshlets, is_locked) else {
                break;
            };
            let mut shrinkages = simplified.shrinkages.iter();
            let suffers = |Candidate { meshlet, clearance }: &mut Candidate| {
                let error = meshlet.leaf.node.error + simplified.distance;
                shrinkages.next().is_some_and(|&it| it > MAX_SHRINKAGE)
                    || error > CLEARANCE_SHARE * *clearance
            };
            held.extend(others.extract_if(.., suffers).map(|candidate| candidate.meshlet));
            if others.len() == meshlets.len() {
                return Self { held, others, simplified: Some(simplified) };
            } else if others.is_empty() {
                break;
            }
        }
        Self { held, others, simplified: None }
    }
}

fn meshlets_of(candidates: &[Candidate]) -> Vec<BakedMeshlet> {
    candidates.iter().map(|candidate| candidate.meshlet).collect()
}

/// One mesh on its way from level to level.
struct LodBuilder<'a> {
    mesh: &'a mut BakedMesh,
    /// The BVH that will replace the mesh's.
    nodes: Vec<Node>,
    coarsest: Vec<Candidate>,
    held: Vec<BakedMeshlet>,
    /// How many `coarsest` had when the last level began.
    triangles: u64,
    /// A node for each group of the level being built, and a tree for each level before it.
    groups: Vec<Subtree>,
    levels: Vec<Subtree>,
}

/// All meshes go from level to level together, so that many small ones fill the cores as one large one does.
/// Each comes with its meshlets' clearances.
pub fn add_levels<'a>(
    meshes: impl Iterator<Item = (&'a mut BakedMesh, Vec<f32>)>,
    is_cancelled: &AtomicBool,
) -> Result<()> {
    let mut builders = Vec::from_iter(meshes.map(LodBuilder::new));
    for level in 0.. {
        for builder in builders.extract_if(.., |builder| !builder.begin_level()) {
            builder.finish();
        }
        if builders.is_empty() {
            break;
        }
        let split = |builder: &mut LodBuilder| {
            let groups = builder.take_groups(level);
            let held = builder.held.chunks(GROUP_MESHLETS).map(<[_]>::to_vec);
            let all = Vec::from_iter(groups.iter().map(|group| meshlets_of(group)).chain(held));
            (LockedVertices::between(builder.mesh, &all), groups)
        };
        let splits: Vec<_> = builders.par_iter_mut().map(split).collect();
        let groups = splits
            .iter()
            .enumerate()
            .flat_map(|(index, (.., groups))| groups.iter().map(move |group| (index, group)));
        for some in Vec::from_iter(groups).chunks(GROUPS_AT_ONCE) {
            ensure!(!is_cancelled.load(Ordering::Relaxed), "it was cancelled");
            let simplify = |&(index, group): &(usize, &Vec<_>)| {
                GroupResult::of(builders[index].mesh, group, &splits[index].0)
            };
            let results: Vec<_> = some.par_iter().map(simplify).collect();
            for (&(index, _), result) in some.iter().zip(results) {
                builders[index].replace(result);
            }
        }
        for LodBuilder { nodes, groups, levels, .. } in &mut builders {
            levels.extend(bvh::grow(nodes, std::mem::take(groups), 1));
        }
    }
    Ok(())
}

pub fn can_simplify(mesh: &BakedMesh) -> bool {
    mesh.meshlets.len() > 1 && mesh.features & (FEATURE_POINTS | FEATURE_LINES) == 0
}

impl<'a> LodBuilder<'a> {
    fn new((mesh, clearances): (&'a mut BakedMesh, Vec<f32>)) -> Self {
        let candidate = |(&meshlet, clearance)| Candidate { meshlet, clearance };
        let coarsest = mesh.meshlets.iter().zip(clearances).map(candidate).collect();
        Self {
            mesh,
            nodes: Vec::new(),
            coarsest,
            held: Vec::new(),
            triangles: u64::MAX,
            groups: Vec::new(),
            levels: Vec::new(),
        }
    }

    /// False once borders and seams leave little more to remove.
    fn begin_level(&mut self) -> bool {
        const FEWEST_TRIANGLES: u64 = 24;
        let left = self.coarsest.iter().map(|it| u64::from(it.meshlet.primitive_count())).sum();
        let before = std::mem::replace(&mut self.triangles, left);
        left > FEWEST_TRIANGLES && left < before / 10 * 9
    }

    fn take_groups(&mut self, level: u32) -> Vec<Vec<Candidate>> {
        // Each level cuts along other planes, so that the borders which one holds still are freed.
        let turn = Quat::from_axis_angle(Vec3::new(1.0, 2.0, 3.0).normalize(), 0.9 * level as f32);
        let place = |candidate: &Candidate| turn * candidate.meshlet.leaf.bounds.center();
        let sorted = arranged(&std::mem::take(&mut self.coarsest), GROUP_MESHLETS, place);
        sorted.chunks(GROUP_MESHLETS).map(<[_]>::to_vec).collect()
    }

    /// A group that would not simplify gets another chance among other neighbours.
    fn replace(&mut self, GroupResult { held, others, simplified }: GroupResult) {
        self.held.extend(held);
        let Some(Simplified { vertices, partition, distance, .. }) = simplified else {
            self.coarsest.extend(others);
            return;
        };
        let members = Vec::from_iter(others.iter().map(|candidate| candidate.meshlet.leaf));
        let mut error = LodError::over(members.iter().map(Subtree::error));
        // Never zero, so that `lod_error=0` always finds the full mesh.
        error.distance += distance.max(1e-6 * error.radius).max(1e-30);
        self.groups.push(Subtree::over(&mut self.nodes, &members).with_error(error));
        let added = self.mesh.add_meshlets(
            &partition,
            |vertex| vertices[vertex].texel,
            |vertex, word| vertices[vertex].attributes[word],
        );
        for meshlet in added {
            meshlet.leaf = meshlet.leaf.with_error(error);
            let sources =
                others.iter().filter(|it| it.meshlet.leaf.bounds.touches(meshlet.leaf.bounds));
            let clearance = sources.map(|source| source.clearance).fold(f32::INFINITY, f32::min);
            self.coarsest.push(Candidate { meshlet: *meshlet, clearance });
        }
    }

    fn finish(mut self) {
        if !self.levels.is_empty() {
            let last = self.held.into_iter().chain(meshlets_of(&self.coarsest));
            let last = Vec::from_iter(last.map(|meshlet| meshlet.leaf));
            let coarsest = arranged(&last, GROUP_MESHLETS, |leaf| leaf.bounds.center());
            self.levels.extend(bvh::grow(&mut self.nodes, coarsest, GROUP_MESHLETS));
            self.mesh.root = bvh::grow(&mut self.nodes, self.levels, 1).pop();
            self.mesh.nodes = self.nodes;
        }
    }
}
