//! Reads from SPIR-V which resources a shader names, and numbers their bindings.

use std::collections::HashMap;

use ash::vk;
use spirv::{Decoration, Dim, Op, StorageClass};

const HEADER_WORDS: usize = 5;

/// A resource in descriptor set 0. Its binding is its position in the pipeline's list.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Resource {
    pub name: String,
    pub kind: vk::DescriptorType,
    pub count: u32,
}

struct Module<'a> {
    /// The opcode and operands of each type, constant and variable, by its id.
    definitions: HashMap<u32, (Op, &'a [u32])>,
    names: HashMap<u32, &'a str>,
}

/// Adds the shader's resources to those of its pipeline, and rewrites its bindings to match.
/// Returns whether it also uses set 1, the image table.
pub(super) fn number_bindings(words: &mut [u32], resources: &mut Vec<Resource>) -> bool {
    let original = words.to_vec();
    let mut module = Module { definitions: HashMap::new(), names: HashMap::new() };
    let (mut bindings, mut in_table) = (Vec::new(), Vec::new());
    let mut at = HEADER_WORDS;
    while at < original.len() {
        let length = (original[at] >> 16) as usize;
        let operands = &original[at + 1..at + length];
        match (Op::from_u32(original[at] & 0xffff), operands) {
            (Some(Op::Name), [id, text @ ..]) => {
                let name = std::str::from_utf8(bytemuck::cast_slice(text)).unwrap_or_default();
                module.names.insert(*id, name.trim_end_matches('\0'));
            }
            (Some(Op::Decorate), &[id, decoration, value]) => {
                match Decoration::from_u32(decoration) {
                    Some(Decoration::Binding) => bindings.push((id, at + 3)),
                    Some(Decoration::DescriptorSet) if value == 1 => in_table.push(id),
                    _ => {}
                }
            }
            (Some(op @ (Op::Variable | Op::Constant)), &[_, id, ..])
            | (
                Some(op @ (Op::TypePointer | Op::TypeArray | Op::TypeImage | Op::TypeSampledImage)),
                &[id, ..],
            ) => drop(module.definitions.insert(id, (op, operands))),
            _ => {}
        }
        at += length;
    }
    for (variable, word) in bindings.into_iter().filter(|(id, _)| !in_table.contains(id)) {
        let resource = module.resource(variable);
        let known = resources.iter().position(|other| *other == resource);
        words[word] = known.unwrap_or(resources.len()) as u32;
        resources.extend(known.is_none().then_some(resource));
    }
    !in_table.is_empty()
}

impl Module<'_> {
    fn resource(&self, variable: u32) -> Resource {
        let operands = |id: u32| self.definitions[&id].1;
        let (pointer, class) = (operands(variable)[0], operands(variable)[2]);
        let (pointee, count) = match self.definitions.get(&operands(pointer)[2]) {
            Some(&(Op::TypeArray, &[_, element, length])) => (element, operands(length)[2]),
            _ => (operands(pointer)[2], 1),
        };
        let kind = match (StorageClass::from_u32(class), self.definitions.get(&pointee)) {
            (Some(StorageClass::StorageBuffer), _) => vk::DescriptorType::STORAGE_BUFFER,
            (Some(StorageClass::Uniform), _) => vk::DescriptorType::UNIFORM_BUFFER,
            (_, Some((Op::TypeImage, _))) => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
            _ if operands(operands(pointee)[1])[2] == Dim::DimBuffer as u32 => {
                vk::DescriptorType::UNIFORM_TEXEL_BUFFER
            }
            _ => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
        };
        // A block has no name of its own, so its type carries it.
        let block = self.names.get(&pointee).and_then(|name| name.strip_suffix("_block"));
        Resource { name: block.unwrap_or(self.names[&variable]).to_owned(), kind, count }
    }
}
