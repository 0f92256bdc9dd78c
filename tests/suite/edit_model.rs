//! Random edits, made both to an engine and to plain data that a fresh scene can be built from.

use fastrand::Rng;
use glam::{DAffine3, DQuat, DVec3, Vec3, Vec4};
use image::RgbaImage;
use splitframe::{
    render::{InstanceId, LightId, MaterialId, MeshId, SceneEditor},
    scene::*,
};

use crate::shapes::{self, ball, checker, quad};

/// Each list is by id, with `None` for what has been removed. The flags say what is hidden.
pub struct Model {
    /// Its nodes, skins and animations.
    base: Scene,
    meshes: Vec<Option<Mesh>>,
    images: Vec<RgbaImage>,
    materials: Vec<Option<Material>>,
    instances: Vec<Option<(Instance, bool)>>,
    lights: Vec<Option<(Light, bool)>>,
}

impl Model {
    pub fn new() -> Self {
        let base = shapes::sampler();
        Self {
            meshes: base.meshes.iter().cloned().map(Some).collect(),
            images: base.images.clone(),
            materials: base.materials.iter().cloned().map(Some).collect(),
            instances: base.instances.iter().map(|&it| Some((it, false))).collect(),
            lights: base.lights.iter().map(|&it| Some((it, false))).collect(),
            base,
        }
    }

    /// What a user would load to get the same picture. It lacks all that is removed or hidden.
    pub fn scene(&self) -> Scene {
        let index = |is_kept: Vec<bool>, id: usize| is_kept[..id].iter().filter(|&&it| it).count();
        let renumbered = |it: Instance| Instance {
            mesh: index(self.meshes.iter().map(Option::is_some).collect(), it.mesh),
            material: index(self.materials.iter().map(Option::is_some).collect(), it.material),
            ..it
        };
        Scene {
            meshes: self.meshes.iter().flatten().cloned().collect(),
            images: self.images.clone(),
            materials: self.materials.iter().flatten().cloned().collect(),
            instances: self
                .instances
                .iter()
                .flatten()
                .filter(|it| !it.1)
                .map(|it| renumbered(it.0))
                .collect(),
            lights: self.lights.iter().flatten().filter(|it| !it.1).map(|it| it.0).collect(),
            ..self.base.clone()
        }
    }

    pub fn edit(&mut self, editor: &mut SceneEditor, random: &mut Rng) {
        let (Some(mesh), Some(material)) =
            (any(&self.meshes, random), any(&self.materials, random))
        else {
            unreachable!()
        };
        let (instance, light) = (any(&self.instances, random), any(&self.lights, random));
        let (transform, color) =
            (transform(random), Vec3::new(random.f32(), random.f32(), random.f32()));
        let node = self.base.add_node(None, Transform::Matrix(transform));
        let is_used =
            |by: &dyn Fn(Instance) -> bool| self.instances.iter().flatten().any(|it| by(it.0));
        match (random.u32(..17), instance, light) {
            (0, ..) => {
                let new = new_mesh(random);
                assert_eq!(editor.add_mesh(&new).unwrap(), MeshId(self.meshes.len()));
                self.meshes.push(Some(new));
                self.add_instance(
                    editor,
                    Instance { node, mesh: self.meshes.len() - 1, material, skin: None },
                    transform,
                );
            }
            (1, ..) => {
                let image = checker(
                    8 << random.u32(..3),
                    2,
                    [[250, 60, 30, 255], [20, 90, 250, random.u8(..)]],
                );
                assert_eq!(editor.add_image(image.clone()).unwrap(), self.images.len());
                self.images.push(image);
                let new = self.new_material(random);
                assert_eq!(
                    editor.add_material(new.clone()).unwrap(),
                    MaterialId(self.materials.len())
                );
                self.materials.push(Some(new));
            }
            (2, ..) => {
                let new = Material {
                    base_color: color.extend(0.8),
                    ..editor.material(MaterialId(material)).unwrap().clone()
                };
                self.materials[material] = Some(new.clone());
                editor.set_material(MaterialId(material), new).unwrap();
            }
            (3, ..) => {
                let new = self.new_material(random);
                self.materials[material] = Some(new.clone());
                editor.set_material(MaterialId(material), new).unwrap();
            }
            (4 | 5, Some(id), _) => {
                let (moved, _) = self.instances[id].as_mut().unwrap();
                assert_eq!(
                    editor.move_instance(InstanceId(id), transform).is_ok(),
                    moved.skin.is_none()
                );
                moved.node = if moved.skin.is_none() { node } else { moved.node };
            }
            (6, Some(id), _) => {
                editor.set_instance_material(InstanceId(id), MaterialId(material)).unwrap();
                self.instances[id].as_mut().unwrap().0.material = material;
            }
            (7, Some(id), _) => {
                let (_, is_hidden) = self.instances[id].as_mut().unwrap();
                *is_hidden ^= true;
                editor.hide_instance(InstanceId(id), *is_hidden).unwrap();
            }
            // The floor stays, so that there is always something to compare.
            (8 | 9, Some(id @ 1..), _) => {
                editor.remove_instance(InstanceId(id)).unwrap();
                let (Instance { mesh, material, .. }, _) = self.instances[id].take().unwrap();
                self.meshes[mesh].take_if(|_| editor.remove_mesh(MeshId(mesh)).is_ok());
                self.materials[material]
                    .take_if(|_| editor.remove_material(MaterialId(material)).is_ok());
            }
            (10, ..) => {
                if is_used(&|it| it.mesh == mesh) {
                    assert!(editor.remove_mesh(MeshId(mesh)).is_err());
                }
                let new = Light {
                    node,
                    kind: LightKind::Point,
                    color: 4.0 * color,
                    range: random.bool().then_some(3.0),
                };
                assert_eq!(
                    editor.add_light(new.kind, new.color, new.range, transform).unwrap(),
                    LightId(self.lights.len())
                );
                self.lights.push(Some((new, false)));
            }
            (11, _, Some(id)) => {
                editor
                    .move_light(LightId(id), transform)
                    .and(editor.set_light_color(LightId(id), color))
                    .unwrap();
                let (light, _) = self.lights[id].as_mut().unwrap();
                (light.node, light.color) = (node, color);
            }
            (12, _, Some(id)) => {
                let (_, is_hidden) = self.lights[id].as_mut().unwrap();
                *is_hidden ^= true;
                editor.hide_light(LightId(id), *is_hidden).unwrap();
            }
            (13, _, Some(id)) => {
                editor.remove_light(LightId(id)).unwrap();
                self.lights[id] = None;
            }
            _ => {
                self.add_instance(editor, Instance { node, mesh, material, skin: None }, transform)
            }
        }
    }

    fn add_instance(&mut self, editor: &mut SceneEditor, new: Instance, transform: DAffine3) {
        let id =
            editor.add_instance(MeshId(new.mesh), MaterialId(new.material), transform).unwrap();
        assert_eq!(id, InstanceId(self.instances.len()));
        self.instances.push(Some((new, false)));
    }

    fn new_material(&self, random: &mut Rng) -> Material {
        let texture = (Slot::BaseColor, Texture::of(random.usize(..self.images.len())));
        Material {
            base_color: Vec4::new(random.f32(), random.f32(), random.f32(), 0.9),
            alpha: [
                Alpha::Opaque,
                Alpha::Opaque,
                Alpha::Mask { cutoff: random.f32() },
                Alpha::Blend,
            ][random.usize(..4)],
            double_sided: random.bool(),
            textures: Vec::from_iter(random.bool().then_some(texture)),
            ..Material::default()
        }
    }
}

fn any<T>(items: &[Option<T>], random: &mut Rng) -> Option<usize> {
    random.choice(Vec::from_iter((0..items.len()).filter(|&id| items[id].is_some())))
}

/// There are few places, so that faces often coincide and their ids must break the tie.
fn transform(random: &mut Rng) -> DAffine3 {
    let place = DVec3::new(random.i8(-2..3).into(), 0.0, random.i8(0..2).into());
    let turn = if random.u8(..4) == 0 { random.f64() } else { 0.0 };
    DAffine3::from_rotation_translation(DQuat::from_rotation_y(turn), place)
}

fn new_mesh(random: &mut Rng) -> Mesh {
    let sphere = ball(0.3 + 0.4 * random.f32());
    match random.u8(..7) {
        0 => Mesh { topology: Topology::Points, indices: (0..1000).step_by(3).collect(), ..sphere },
        1 => Mesh {
            morph_targets: vec![MorphTarget {
                positions: sphere.positions.clone(),
                ..Default::default()
            }],
            ..sphere
        },
        // This one fills several pages.
        2 => shapes::rippled_ball(60, 0.05),
        3 => Mesh::default(),
        _ => quad(Vec3::X * 0.8, Vec3::Y * 0.8),
    }
}
