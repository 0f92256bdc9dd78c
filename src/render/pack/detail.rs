//! Continuous levels of detail.
//!
//! Neighbouring clusters form a group, which is simplified to half its triangles while its border
//! stays put, and cut into clusters again. Those form the next level's groups. A group or its
//! replacement can thus be drawn beside any neighbour without a crack. Errors only grow from level
//! to level, so each cluster can tell by itself whether it is drawn.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use glam::{Quat, Vec3};
use rayon::prelude::*;

use super::{
    geometry::{PackedCluster, PackedMesh},
    heap::Heap,
    junctions::Junctions,
    simplify::Simplified,
    tree::{self, Branch, Deviation, Site},
};
use crate::render::layout::{FEATURE_LINES, FEATURE_POINTS};

const GROUP_CLUSTERS: usize = 16;
/// Groups that are simplified before any is packed, which bounds the memory that they take.
const GROUPS_AT_ONCE: usize = 1024;

/// One mesh on its way from level to level.
struct Ladder<'a> {
    mesh: &'a mut PackedMesh,
    /// The clusters that nothing replaces yet, and their triangles when the last level began.
    coarsest: Vec<PackedCluster>,
    triangles: u64,
    /// A node for each group of the level being built, and a tree for each level before it.
    groups: Vec<Branch>,
    levels: Vec<Branch>,
}

/// All meshes climb together, so that many small ones fill the cores as one large one does.
pub(super) fn add_levels<'a>(
    heap: &mut Heap,
    meshes: impl Iterator<Item = &'a mut PackedMesh>,
    is_cancelled: &AtomicBool,
) -> Result<()> {
    let mut ladders = Vec::from_iter(meshes.map(Ladder::new));
    for level in 0.. {
        for ladder in ladders.extract_if(.., |ladder| !ladder.begin_level()) {
            ladder.finish(heap)?;
        }
        if ladders.is_empty() {
            break;
        }
        let split = |ladder: &mut Ladder| {
            let groups = ladder.take_groups(level);
            (ladder.mesh.features, Junctions::between(heap, &groups), groups)
        };
        let splits: Vec<_> = ladders.par_iter_mut().map(split).collect();
        let groups = splits
            .iter()
            .enumerate()
            .flat_map(|(index, (.., groups))| groups.iter().map(move |group| (index, group)));
        for some in Vec::from_iter(groups).chunks(GROUPS_AT_ONCE) {
            ensure!(!is_cancelled.load(Ordering::Relaxed), "it was cancelled");
            let simplify = |&(index, group): &(usize, &Vec<_>)| {
                let (features, junctions, _) = &splits[index];
                Simplified::of(heap, *features, group, junctions)
            };
            let simplified: Vec<_> = some.par_iter().map(simplify).collect();
            for (&(index, group), simplified) in some.iter().zip(simplified) {
                ladders[index].replace(heap, group, simplified)?;
            }
        }
        for Ladder { groups, levels, .. } in &mut ladders {
            levels.extend(tree::grow(heap, std::mem::take(groups), 1)?);
        }
    }
    Ok(())
}

pub(super) fn suits(mesh: &PackedMesh) -> bool {
    mesh.clusters.len() > 1 && mesh.features & (FEATURE_POINTS | FEATURE_LINES) == 0
}

impl<'a> Ladder<'a> {
    fn new(mesh: &'a mut PackedMesh) -> Self {
        let coarsest = mesh.clusters.clone();
        Self { mesh, coarsest, triangles: u64::MAX, groups: Vec::new(), levels: Vec::new() }
    }

    /// False once borders and seams leave little more to remove.
    fn begin_level(&mut self) -> bool {
        const FEWEST_TRIANGLES: u64 = 24;
        let left = self.coarsest.iter().map(|cluster| u64::from(cluster.primitive_count())).sum();
        let before = std::mem::replace(&mut self.triangles, left);
        left > FEWEST_TRIANGLES && left < before / 10 * 9
    }

    fn take_groups(&mut self, level: u32) -> Vec<Vec<PackedCluster>> {
        // Each level cuts along other planes, so that the borders which one holds still are freed.
        let turn = Quat::from_axis_angle(Vec3::new(1.0, 2.0, 3.0).normalize(), 0.9 * level as f32);
        let clusters = std::mem::take(&mut self.coarsest);
        let site = |(index, cluster): (u32, &PackedCluster)| Site {
            point: turn * cluster.branch.bounds.center(),
            index,
        };
        let mut sites = Vec::from_iter((0..).zip(&clusters).map(site));
        tree::arrange(&mut sites, GROUP_CLUSTERS);
        let group = |run: &[Site]| run.iter().map(|site| clusters[site.index as usize]).collect();
        sites.chunks(GROUP_CLUSTERS).map(group).collect()
    }

    /// A group that would not simplify gets another chance among other neighbours.
    fn replace(
        &mut self,
        heap: &mut Heap,
        group: &[PackedCluster],
        simplified: Option<Simplified>,
    ) -> Result<()> {
        let Some(Simplified { vertices, clustering, distance }) = simplified else {
            self.coarsest.extend(group);
            return Ok(());
        };
        let members = Vec::from_iter(group.iter().map(|cluster| cluster.branch));
        let mut deviation = Deviation::over(members.iter().map(Branch::deviation));
        // Never zero, so that `lod_error=0` always finds the full mesh.
        deviation.distance += distance.max(1e-6 * deviation.radius).max(1e-30);
        self.groups.push(Branch::over(heap, &members)?.straying(deviation));
        let added = self.mesh.add_clusters(
            heap,
            &clustering,
            |vertex| vertices[vertex].texel,
            |vertex, word| vertices[vertex].attributes[word],
        )?;
        added.iter_mut().for_each(|cluster| cluster.branch = cluster.branch.straying(deviation));
        self.coarsest.extend(&*added);
        Ok(())
    }

    fn finish(mut self, heap: &mut Heap) -> Result<()> {
        if !self.levels.is_empty() {
            let coarsest = self.coarsest.iter().map(|cluster| cluster.branch).collect();
            self.levels.extend(tree::grow(heap, coarsest, GROUP_CLUSTERS)?);
            self.mesh.root = tree::grow(heap, self.levels, 1)?.pop();
        }
        Ok(())
    }
}
