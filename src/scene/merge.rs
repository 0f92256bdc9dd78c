//! Combining scenes.

use super::{Instance, Light, Node, Scene, SceneCamera, Transform};

const MIXED_SPACES: &str =
    "some targets have x, y and z, so those with a latitude and longitude are drawn without a map";

impl Scene {
    /// Merges `other`, and hangs its nodes on a new one.
    pub fn merge_under(&mut self, name: &str, transform: Transform, other: Scene) {
        let root = self.add_named_node(name, None, transform);
        self.merge(other);
        self.nodes[root + 1..].iter_mut().for_each(|node| _ = node.parent.get_or_insert(root));
    }

    /// Adds all of `other`, in its own coordinates. Its environment and settings override this
    /// scene's; its camera path and up direction are used only where this scene has none.
    pub fn merge(&mut self, other: Scene) {
        let Scene {
            nodes,
            instances,
            meshes,
            mut materials,
            images,
            mut skins,
            mut animations,
            lights,
            cameras,
            particles,
            tracks,
            environment,
            camera_path,
            up,
            settings,
            warnings,
        } = other;
        let first_node = self.nodes.len();

        for (_, texture) in materials.iter_mut().flat_map(|material| &mut material.textures) {
            texture.image += self.images.len();
        }
        for (node, _) in skins.iter_mut().flat_map(|skin| &mut skin.joints) {
            *node += first_node;
        }
        for channel in animations.iter_mut().flat_map(|animation| &mut animation.channels) {
            channel.node += first_node;
        }
        self.instances.extend(instances.into_iter().map(|instance| Instance {
            node: instance.node + first_node,
            mesh: instance.mesh + self.meshes.len(),
            material: instance.material + self.materials.len(),
            skin: instance.skin.map(|skin| skin + self.skins.len()),
        }));
        let moved = |node| node + first_node;
        self.nodes.extend(nodes.into_iter().map(|n| Node { parent: n.parent.map(moved), ..n }));
        self.lights.extend(lights.into_iter().map(|l| Light { node: moved(l.node), ..l }));
        self.cameras.extend(cameras.into_iter().map(|c| SceneCamera { node: moved(c.node), ..c }));
        self.particles.extend(particles.into_iter().map(|system| system.renumbered(first_node)));

        match (&mut self.tracks, tracks) {
            (Some(own), Some(other)) => {
                if own.space != other.space {
                    self.warnings.push(MIXED_SPACES.to_owned());
                }
                own.merge(other);
            }
            (own, other) => *own = own.take().or(other),
        }

        self.meshes.extend(meshes);
        self.materials.extend(materials);
        self.images.extend(images);
        self.skins.extend(skins);
        self.animations.extend(animations);
        self.settings.extend(settings);
        self.warnings.extend(warnings);
        self.environment = environment.or(self.environment.take());
        self.camera_path = self.camera_path.take().or(camera_path);
        self.up = self.up.or(up);
    }
}

#[cfg(test)]
mod tests {
    use glam::{DAffine3, Vec3};

    use crate::{scene::*, view::Projection};

    /// One of everything that holds an index.
    fn sample() -> Scene {
        let mut scene = Scene::default();
        let root = scene.add_node(None, Transform::default());
        let node = scene.add_node(Some(root), Transform::default());
        let texture = Texture::of(scene.add_image(image::RgbaImage::new(1, 1)));
        let textures = vec![(Slot::BaseColor, texture)];
        let material = scene.add_material(Material { textures, ..Material::default() });
        let mesh = scene.add_mesh(Mesh::default());
        scene.skins.push(Skin { joints: vec![(node, DAffine3::IDENTITY)] });
        scene.instances.push(Instance { node, mesh, material, skin: Some(0) });
        scene.lights.push(Light { node, kind: LightKind::Point, color: Vec3::ONE, range: None });
        let projection = Projection::default();
        scene.cameras.push(SceneCamera { name: String::new(), node, projection });
        let (property, interpolation) = (Property::Scale, Interpolation::Step);
        let (times, values) = (vec![0.0], vec![1.0; 3]);
        let channels = vec![Channel { node, property, interpolation, times, values }];
        scene.animations.push(Animation { channels });
        scene
    }

    #[test]
    fn every_index_follows_its_target() {
        let mut scene = sample();
        scene.merge(sample());
        assert_eq!(scene.instances[1], Instance { node: 3, mesh: 1, material: 1, skin: Some(1) });
        assert_eq!((scene.nodes[2].parent, scene.nodes[3].parent), (None, Some(2)));
        assert_eq!(scene.materials[1].textures[0].1.image, 1);
        let (joint, channel) = (scene.skins[1].joints[0], &scene.animations[1].channels[0]);
        assert_eq!([joint.0, channel.node, scene.lights[1].node, scene.cameras[1].node], [3; 4]);
    }
}
