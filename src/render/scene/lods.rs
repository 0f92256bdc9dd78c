//! Adds levels of detail to a packed scene. They only add pages, so a loaded scene takes them as an edit.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, atomic::AtomicBool},
};

use anyhow::{Context, Result, ensure};

use super::{contents::Contents, packed::PackedScene, table::unique_number};
use crate::{
    bake::{BakedMesh, lod},
    error::{invalid, too_large},
};

impl PackedScene {
    /// Whether [`Self::with_detail_levels`] would add any.
    pub fn lacks_detail_levels(&self) -> bool {
        !self.meshes_to_simplify().is_empty()
    }

    /// The same scene, with the coarser versions of its meshes that `lod_error` chooses among.
    /// This takes long, on all of rayon's threads, and fails soon after `is_cancelled` is set.
    pub fn with_detail_levels(&self, is_cancelled: &AtomicBool) -> Result<Self> {
        self.check_has_host_copy()?;
        let Contents { meshes, instances, deformed, version, .. } = &*self.contents;
        let (ids, baked): (Vec<_>, Vec<_>) =
            meshes.items.iter().map(|(&id, mesh)| (id, &*mesh.baked)).unzip();
        let index_of = |id: usize| ids.partition_point(|&other| other < id);
        let rigid =
            instances.items.iter().filter(|(id, _)| !deformed.contains(id)).map(|(_, it)| it);
        let mut rigid = Vec::from_iter(rigid);
        rigid.sort_by_key(|it| it.class().index());
        let surfaces = rigid.iter().map(|it| lod::Surface {
            mesh: index_of(it.source.mesh),
            material: it.source.material,
            features: it.features,
            placed: it.transform,
        });
        let mut clearances =
            lod::measure_clearances(&baked, &Vec::from_iter(surfaces), is_cancelled);
        let mut chosen = Vec::from_iter(
            self.meshes_to_simplify().into_iter().map(|id| (id, baked[index_of(id)].clone())),
        );
        let with_clearances = chosen
            .iter_mut()
            .map(|(id, mesh)| (mesh, std::mem::take(&mut clearances[index_of(*id)])));
        lod::add_levels(with_clearances, is_cancelled)?;

        let mut refined = Self { refines: Some(*version), ..self.clone() };
        let by_serial =
            chosen.into_iter().map(|(id, mesh)| (meshes.items[&id].serial, Arc::new(mesh)));
        refined
            .add_lods(&by_serial.collect())
            .context(too_large!("levels of detail leave no room, so set lod_error=0"))?;
        Ok(refined)
    }

    /// Fails unless `refined` came from this scene's [`Self::with_detail_levels`].
    pub(crate) fn check_can_adopt(&self, refined: &Self) -> Result<()> {
        self.check_has_host_copy().and(refined.check_has_host_copy())?;
        ensure!(
            Arc::ptr_eq(&self.fixed, &refined.fixed),
            invalid!("those levels of detail are not of the loaded scene")
        );
        Ok(())
    }

    /// Takes in up to `count` pages that only `refined` has, and says whether any are left. Nothing
    /// refers to them yet, but they reach the GPUs with the next frame, so that no one frame brings all.
    pub(crate) fn prefetch(&mut self, refined: &Self, count: usize) -> bool {
        let (ours, theirs) = (&mut self.heap.pages, &refined.heap.pages);
        let is_missing = |number: &&u32| {
            !ours.geometry.contains_key(number) && !ours.tables.contains_key(number)
        };
        let missing = Vec::from_iter(
            theirs.geometry.keys().chain(theirs.tables.keys()).filter(is_missing).take(count),
        );
        for &number in &missing {
            match theirs.geometry.get(number) {
                Some(page) => _ = Arc::make_mut(&mut ours.geometry).insert(*number, page.clone()),
                None => _ = ours.tables.insert(*number, theirs.tables[number].clone()),
            }
        }
        self.snapshot = None;
        missing.len() == count
    }

    /// Takes the levels of detail of `refined`, and keeps any edits made since it was started.
    pub(crate) fn adopt_lods(&mut self, refined: &Self) -> Result<()> {
        if refined.refines == Some(self.version()) {
            (self.heap, self.contents) = (refined.heap.clone(), refined.contents.clone());
            self.snapshot = None;
            return Ok(());
        }
        // On a copy, so that a failure changes nothing.
        let mut edited = self.clone();
        edited.add_lods(
            &refined
                .contents
                .meshes
                .items
                .values()
                .filter(|it| it.is_simplified)
                .map(|it| (it.serial, it.baked.clone()))
                .collect(),
        )?;
        *self = edited;
        Ok(())
    }

    /// `meshes` are found by their serial numbers.
    fn add_lods(&mut self, meshes: &BTreeMap<u64, Arc<BakedMesh>>) -> Result<()> {
        let (contents, heap) = (Arc::make_mut(&mut self.contents), &mut self.heap);
        for entry in contents.meshes.items.values_mut() {
            entry.is_simplified |= meshes.contains_key(&entry.serial);
            if let Some(baked) = meshes
                .get(&entry.serial)
                .filter(|it| it.meshlets.len() > entry.baked.meshlets.len())
            {
                heap.check_room(
                    baked.texel_count() - entry.baked.texel_count().min(baked.texel_count()),
                )?;
                Arc::make_mut(&mut entry.placed).extend_to(heap, baked);
                entry.baked = baked.clone();
            }
        }
        for instance in
            contents.instances.items.values_mut().filter(|it| it.mesh.deformations.is_empty())
        {
            instance.mesh = contents.meshes.items[&instance.source.mesh].placed.clone();
        }
        (contents.version, contents.has_lods, contents.buckets.is_stale) =
            (unique_number(), true, true);
        self.snapshot = None;
        self.commit()
    }

    /// The ids of the meshes that are drawn undeformed, and could have levels but have none.
    fn meshes_to_simplify(&self) -> BTreeSet<usize> {
        let rigid =
            self.contents.instances.items.values().filter(|it| it.mesh.deformations.is_empty());
        let is_wanted = |id: &usize| {
            self.contents
                .meshes
                .get(*id)
                .is_ok_and(|it| !it.is_simplified && lod::can_simplify(&it.baked))
        };
        BTreeSet::from_iter(rigid.map(|it| it.source.mesh)).into_iter().filter(is_wanted).collect()
    }
}
