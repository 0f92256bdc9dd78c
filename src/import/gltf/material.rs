//! Materials and the textures that they use.

use anyhow::{Context, Result};
use glam::{Affine2, Vec3, Vec4};

use super::{
    json::material as json,
    json::{Document, Id},
};
use crate::scene::{Alpha, Filter, Material, Sampler, Slot, Texture, Workflow, Wrap};

/// Caps factors that have no upper limit in glTF, so that their products stay finite.
const LARGEST_FACTOR: f32 = 1e12;

/// The material, with each texture's `image` and `uv_set` still numbered as in the file.
pub fn convert(document: &Document, from: &json::Material, warnings: &mut Vec<String>) -> Material {
    let (pbr, extensions) = (&from.pbr_metallic_roughness, &from.extensions);
    let json::MaterialExtensions { specular, clearcoat, sheen, transmission, .. } = extensions;
    let strength = extensions.emission.emissive_strength.clamp(0.0, LARGEST_FACTOR);
    let mut material = Material {
        base_color: Vec4::from(pbr.base_color_factor.map(unit)),
        metallic: unit(pbr.metallic_factor),
        roughness: unit(pbr.roughness_factor),
        emissive: brightness(from.emissive_factor) * strength,
        normal_scale: bounded(from.normal_texture.scale),
        occlusion_strength: unit(from.occlusion_texture.strength),
        alpha: match from.alpha_mode.as_str() {
            "MASK" => Alpha::Mask { cutoff: bounded(from.alpha_cutoff) },
            "BLEND" => Alpha::Blend,
            _ => Alpha::Opaque,
        },
        double_sided: from.double_sided,
        workflow: Workflow::MetallicRoughness,
        ior: extensions.refraction.ior.clamp(0.0, LARGEST_FACTOR),
        specular: unit(specular.specular_factor),
        specular_color: brightness(specular.specular_color_factor),
        clearcoat: unit(clearcoat.clearcoat_factor),
        clearcoat_roughness: unit(clearcoat.clearcoat_roughness_factor),
        clearcoat_normal_scale: bounded(clearcoat.clearcoat_normal_texture.scale),
        sheen_color: Vec3::from(sheen.sheen_color_factor.map(unit)),
        sheen_roughness: unit(sheen.sheen_roughness_factor),
        transmission: unit(transmission.transmission_factor),
        transmission_tint: attenuation(&extensions.volume),
        textures: Vec::new(),
    };
    let mut maps = vec![
        (Slot::Normal, &from.normal_texture),
        (Slot::Emissive, &from.emissive_texture),
        (Slot::Occlusion, &from.occlusion_texture),
    ];
    if extensions.unlit.is_some() {
        let Material { base_color, alpha, double_sided, .. } = material;
        let workflow = Workflow::Unlit;
        material = Material { base_color, alpha, double_sided, workflow, ..Material::default() };
        maps = vec![(Slot::BaseColor, &pbr.base_color_texture)];
    } else if let Some(glossy) = &extensions.glossy {
        material.workflow = Workflow::SpecularGlossiness;
        material.base_color = Vec4::from(glossy.diffuse_factor.map(unit));
        material.metallic = 0.0;
        material.specular_color = Vec3::from(glossy.specular_factor.map(unit));
        material.roughness = 1.0 - unit(glossy.glossiness_factor);
        maps.push((Slot::BaseColor, &glossy.diffuse_texture));
        maps.push((Slot::SpecularColor, &glossy.specular_glossiness_texture));
    } else {
        maps.extend([
            (Slot::BaseColor, &pbr.base_color_texture),
            (Slot::MetallicRoughness, &pbr.metallic_roughness_texture),
            (Slot::Specular, &specular.specular_texture),
            (Slot::SpecularColor, &specular.specular_color_texture),
            (Slot::Clearcoat, &clearcoat.clearcoat_texture),
            (Slot::ClearcoatRoughness, &clearcoat.clearcoat_roughness_texture),
            (Slot::ClearcoatNormal, &clearcoat.clearcoat_normal_texture),
            (Slot::SheenColor, &sheen.sheen_color_texture),
            (Slot::SheenRoughness, &sheen.sheen_roughness_texture),
            (Slot::Transmission, &transmission.transmission_texture),
        ]);
    }
    maps.sort_by_key(|&(slot, _)| slot as usize);
    for (slot, map) in maps.into_iter().filter(|(_, map)| map.index >= 0.0) {
        match texture(document, map) {
            Ok(texture) => material.textures.push((slot, texture)),
            Err(cause) => {
                warnings.push(format!("drawn without a texture: {cause:#}"));
                do_without(&mut material, slot);
            }
        }
    }
    material
}

/// Drops a texture that cannot be had.
pub fn do_without(material: &mut Material, slot: Slot) {
    material.textures.retain(|&(used, _)| used != slot);
    // An emissive map is mostly black, under a white factor that would make everything glow.
    if slot == Slot::Emissive {
        material.emissive = Vec3::ZERO;
    }
}

/// The vertex data that a material needs from a primitive.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Needs {
    /// The `TEXCOORD_n` for each of the mesh's sets of coordinates.
    pub uv_sets: Vec<usize>,
    /// The set that the normal map uses, or else the clear coat's. Tangents follow it as it is
    /// stored, and shading turns them by the texture's transform.
    pub tangents_from: Option<usize>,
    /// Whether that transform rotates or mirrors. Exporters disagree on whether a file's own
    /// tangents then follow it, so they are made anew.
    pub turns_tangents: bool,
}

/// Renumbers the sets of coordinates that a material uses as 0 and 1.
pub fn assign_uv_sets(material: &mut Material, warnings: &mut Vec<String>) -> Needs {
    let mut needs = Needs::default();
    for (slot, texture) in material.textures.clone() {
        if needs.uv_sets.contains(&texture.uv_set) {
            continue;
        }
        if needs.uv_sets.len() < 2 {
            needs.uv_sets.push(texture.uv_set);
        } else {
            warnings.push(format!("drawn without a {slot:?} texture that needs a third UV set"));
            do_without(material, slot);
        }
    }
    for (slot, texture) in &mut material.textures {
        texture.uv_set = usize::from(texture.uv_set != needs.uv_sets[0]);
        if matches!(slot, Slot::Normal | Slot::ClearcoatNormal) && needs.tangents_from.is_none() {
            let [a, b, c, d] = texture.uv_transform.matrix2.to_cols_array();
            needs.tangents_from = Some(texture.uv_set);
            needs.turns_tangents = a < 0.0 || d < 0.0 || b != 0.0 || c != 0.0;
        }
    }
    needs
}

fn texture(document: &Document, map: &json::Map) -> Result<Texture> {
    let id = Id::<json::Texture>::new(map.index as usize);
    let texture = document.get(id)?;
    let image = texture.extensions.webp.source.or(texture.extensions.basis.source);
    let image = image.or(texture.source).with_context(|| format!("{id} has no image"))?;
    document.get(image)?;
    let transform = &map.extensions.transform;
    Ok(Texture {
        image: image.index(),
        sampler: match texture.sampler {
            Some(id) => sampler(document.get(id)?),
            None => Sampler::default(),
        },
        uv_set: transform.tex_coord.unwrap_or(map.tex_coord).0,
        // The angle is counter-clockwise in a space whose V axis points down.
        uv_transform: Affine2::from_scale_angle_translation(
            transform.scale.map(bounded).into(),
            -bounded(transform.rotation),
            transform.offset.map(bounded).into(),
        ),
    })
}

/// glTF names wraps and filters by their OpenGL constants.
fn sampler(from: &json::Sampler) -> Sampler {
    use Filter::{Linear, Nearest};
    let wrap = [from.wrap_s, from.wrap_t].map(|code| match code.0 {
        33071 => Wrap::Clamp,
        33648 => Wrap::Mirror,
        _ => Wrap::Repeat,
    });
    let (minify, mipmap) = match from.min_filter.0 {
        9728 => (Nearest, None),
        9729 => (Linear, None),
        9984 => (Nearest, Some(Nearest)),
        9985 => (Linear, Some(Nearest)),
        9986 => (Nearest, Some(Linear)),
        _ => (Linear, Some(Linear)),
    };
    let magnify = if from.mag_filter.0 == 9728 { Nearest } else { Linear };
    Sampler { wrap, magnify, minify, mipmap }
}

/// What is left of white light after crossing the volume's stated thickness (Beer's law).
fn attenuation(volume: &json::Volume) -> Vec3 {
    let distance = volume.attenuation_distance.filter(|&distance| distance > 0.0);
    let depth = distance.map_or(0.0, |distance| bounded(volume.thickness_factor) / distance);
    Vec3::from(volume.attenuation_color.map(unit)).powf(depth.max(0.0))
}

/// A colour that may be brighter than white.
pub fn brightness(color: [f32; 3]) -> Vec3 {
    Vec3::from(color.map(bounded)).max(Vec3::ZERO)
}

pub fn bounded(factor: f32) -> f32 {
    factor.clamp(-LARGEST_FACTOR, LARGEST_FACTOR)
}

fn unit(factor: f32) -> f32 {
    factor.clamp(0.0, 1.0)
}
