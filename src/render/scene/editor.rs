//! Changes to a loaded scene.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::{DAffine3, Vec3};
use image::RgbaImage;

use super::{
    contents::{Contents, NewInstance},
    heap::Heap,
    instances::PlacedInstance,
    lights::PlacedLight,
    materials::{PlacedMaterial, features_of},
    packed::PackedScene,
    table::unique_number,
    textures::demands_of,
};
use crate::{
    bake::BakedMesh,
    error::{invalid, or_invalid},
    layout::{self, texels_of},
    scene::{Instance, Light, LightKind, Material, Mesh, check_image},
};

/// A mesh's index in the `Scene` that was loaded. Meshes that are added take the numbers that follow,
/// and no number is used again. The other ids work alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MeshId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MaterialId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InstanceId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LightId(pub usize);

/// Edits an engine's scene. A change shows in every frame that is submitted after it, and in none
/// that was submitted before. A call that fails changes nothing.
pub struct SceneEditor<'a> {
    pub(in crate::render) scene: &'a mut PackedScene,
}

impl<'a> SceneEditor<'a> {
    pub(crate) fn new(scene: &'a mut PackedScene) -> Result<Self> {
        scene.check_has_host_copy()?;
        Ok(Self { scene })
    }

    /// Bakes the mesh on the spot. It has no levels of detail until those are built again.
    pub fn add_mesh(&mut self, mesh: &Mesh) -> Result<MeshId> {
        mesh.check().map_err(or_invalid)?;
        self.change(|contents, heap| contents.add_mesh(heap, BakedMesh::new(mesh)).map(MeshId))
    }

    /// Fails while an instance uses it.
    pub fn remove_mesh(&mut self, MeshId(id): MeshId) -> Result<()> {
        self.check_unused("mesh", id, |source| source.mesh)?;
        self.change(|contents, heap| {
            let mesh = contents.meshes.remove(id)?;
            mesh.placed.free(heap);
            // Rebuilding moves the buckets down into a large gap, which lets the heap shrink.
            contents.buckets.is_stale |= mesh.baked.texel_count() > heap.pages.end() as usize / 4;
            Ok(())
        })
    }

    /// Returns the index that a [`Texture`](crate::scene::Texture) names it by.
    pub fn add_image(&mut self, image: RgbaImage) -> Result<usize> {
        check_image(image.dimensions()).map_err(or_invalid)?;
        self.change(|contents, _| Ok(contents.images.add(image.into())))
    }

    /// Fails while a material uses it.
    pub fn remove_image(&mut self, image: usize) -> Result<()> {
        for (id, material) in &self.scene.contents.materials.items {
            ensure!(
                material.source.textures.iter().all(|(_, it)| it.image != image),
                invalid!("material {id} still uses image {image}")
            );
        }
        self.change(|contents, _| contents.images.remove(image).map(drop))
    }

    pub fn add_material(&mut self, material: Material) -> Result<MaterialId> {
        self.check_material(&material)?;
        self.change(|contents, heap| Ok(MaterialId(contents.add_material(heap, material))))
    }

    pub fn material(&self, MaterialId(id): MaterialId) -> Result<&Material> {
        Ok(&self.scene.contents.materials.get(id)?.source)
    }

    /// Changes every instance that uses it.
    pub fn set_material(&mut self, MaterialId(id): MaterialId, material: Material) -> Result<()> {
        self.check_material(&material)?;
        self.change(|contents, heap| {
            let placed = contents.materials.get_mut(id)?;
            contents.are_textures_stale |= !demands_of(&placed.source).eq(demands_of(&material));
            if features_of(&material) == placed.features {
                placed.source = material;
            } else {
                heap.free(placed.range.clone());
                *placed = PlacedMaterial::new(heap, material);
                for instance in
                    contents.instances.items.values_mut().filter(|it| it.source.material == id)
                {
                    contents.buckets.reclassify(instance, |it| it.set_material(id, placed));
                    instance.write(heap, instance.transform);
                }
            }
            contents.write_material(heap, contents.materials.get(id)?);
            Ok(())
        })
    }

    /// Fails while an instance uses it.
    pub fn remove_material(&mut self, MaterialId(id): MaterialId) -> Result<()> {
        self.check_unused("material", id, |source| source.material)?;
        self.change(|contents, heap| {
            let material = contents.materials.remove(id)?;
            contents.are_textures_stale |= !material.source.textures.is_empty();
            heap.free(material.range);
            Ok(())
        })
    }

    /// `transform` takes the mesh to the world. A mesh with joints or morph targets stays at rest.
    pub fn add_instance(
        &mut self,
        MeshId(mesh): MeshId,
        MaterialId(material): MaterialId,
        transform: DAffine3,
    ) -> Result<InstanceId> {
        check_transform(transform)?;
        self.change(|contents, heap| {
            let (source, record) = (
                Instance { node: 0, mesh, material, skin: None },
                heap.allocate(texels_of::<layout::Instance>()),
            );
            let new = NewInstance {
                source,
                is_from_a_node: false,
                is_animated: false,
                transform,
                address: record.start,
            };
            contents.add_instance(heap, new).map(InstanceId).inspect_err(|_| heap.free(record))
        })
    }

    /// One that was animated stops following its node. A skinned one cannot be moved, since its
    /// joints alone place it.
    pub fn move_instance(&mut self, InstanceId(id): InstanceId, transform: DAffine3) -> Result<()> {
        check_transform(transform)?;
        self.change(|contents, heap| {
            let instance = contents.instances.get_mut(id)?;
            ensure!(
                instance.source.skin.is_none(),
                invalid!("instance {id} is skinned, so its joints alone place it")
            );
            (instance.transform, instance.is_animated) = (transform, false);
            instance.write(heap, transform);
            contents.animated.remove(&id);
            contents.buckets.note_moved(heap, instance);
            Ok(())
        })
    }

    pub fn set_instance_material(
        &mut self,
        InstanceId(id): InstanceId,
        MaterialId(material): MaterialId,
    ) -> Result<()> {
        self.change(|contents, heap| {
            let (instance, placed) =
                (contents.instances.get_mut(id)?, contents.materials.get(material)?);
            contents.buckets.reclassify(instance, |it| it.set_material(material, placed));
            instance.write(heap, instance.transform);
            Ok(())
        })
    }

    pub fn hide_instance(&mut self, InstanceId(id): InstanceId, is_hidden: bool) -> Result<()> {
        self.change(|contents, heap| {
            hide(heap, contents.instances.get_mut(id)?, is_hidden);
            Ok(())
        })
    }

    /// Does [`Self::hide_instance`] to every instance that was loaded, as its node says.
    pub fn hide_nodes(&mut self, is_hidden: impl Fn(usize) -> bool) -> Result<()> {
        self.change(|contents, heap| {
            for instance in contents.instances.items.values_mut().filter(|it| it.is_from_a_node) {
                hide(heap, instance, is_hidden(instance.source.node));
            }
            Ok(())
        })
    }

    pub fn remove_instance(&mut self, InstanceId(id): InstanceId) -> Result<()> {
        self.change(|contents, heap| {
            let instance = contents.instances.remove(id)?;
            contents.animated.remove(&id);
            if contents.deformed.remove(&id) {
                contents.are_deformations_stale = true;
                instance.mesh.free(heap);
            }
            contents.buckets.remove(heap, instance);
            Ok(())
        })
    }

    /// The light stands at the origin of `transform`, and shines down its -Z. [`Light`] gives the units.
    pub fn add_light(
        &mut self,
        kind: LightKind,
        color: Vec3,
        range: Option<f32>,
        transform: DAffine3,
    ) -> Result<LightId> {
        let source = Light { node: 0, kind, color, range };
        source.check().map_err(or_invalid)?;
        check_transform(transform)?;
        self.change(|contents, _| {
            Ok(LightId(contents.lights.add(PlacedLight {
                source,
                transform: Some(transform),
                is_hidden: false,
            })))
        })
    }

    /// One that was animated stops following its node.
    pub fn move_light(&mut self, LightId(id): LightId, transform: DAffine3) -> Result<()> {
        check_transform(transform)?;
        self.change(|contents, _| {
            contents.lights.get_mut(id).map(|light| light.transform = Some(transform))
        })
    }

    pub fn set_light_color(&mut self, LightId(id): LightId, color: Vec3) -> Result<()> {
        self.change(|contents, _| {
            let light = &mut contents.lights.get_mut(id)?.source;
            Light { color, ..*light }.check().map_err(or_invalid)?;
            light.color = color;
            Ok(())
        })
    }

    pub fn hide_light(&mut self, LightId(id): LightId, is_hidden: bool) -> Result<()> {
        self.change(|contents, _| {
            contents.lights.get_mut(id).map(|light| light.is_hidden = is_hidden)
        })
    }

    pub fn remove_light(&mut self, LightId(id): LightId) -> Result<()> {
        self.change(|contents, _| contents.lights.remove(id).map(drop))
    }

    /// Starts a new version of the scene, unless `change` refuses. It must do so before it writes.
    fn change<T>(
        &mut self,
        change: impl FnOnce(&mut Contents, &mut Heap) -> Result<T>,
    ) -> Result<T> {
        let contents = Arc::make_mut(&mut self.scene.contents);
        let outcome = change(contents, &mut self.scene.heap)?;
        (contents.version, self.scene.snapshot, self.scene.refines) = (unique_number(), None, None);
        Ok(outcome)
    }

    fn check_material(&self, material: &Material) -> Result<()> {
        material.check(|image| self.scene.contents.images.get(image).map(drop)).map_err(or_invalid)
    }

    fn check_unused(&self, noun: &str, id: usize, used_by: fn(&Instance) -> usize) -> Result<()> {
        for (user, instance) in &self.scene.contents.instances.items {
            ensure!(
                used_by(&instance.source) != id,
                invalid!("instance {user} still uses {noun} {id}")
            );
        }
        Ok(())
    }
}

fn hide(heap: &mut Heap, instance: &mut PlacedInstance, is_hidden: bool) {
    if std::mem::replace(&mut instance.is_hidden, is_hidden) != is_hidden {
        instance.write(heap, instance.transform);
    }
}

fn check_transform(transform: DAffine3) -> Result<()> {
    ensure!(transform.is_finite(), invalid!("the transform is not finite"));
    Ok(())
}
