//! A baked mesh at its addresses in the heap.

use std::ops::Range;

use super::heap::Heap;
use crate::{
    bake::{
        BakedMesh,
        bvh::{Subtree, relocated},
    },
    layout::{Deformation, Meshlet, Node, texels_of},
};

#[derive(Clone, Default)]
pub struct PlacedMesh {
    pub features: u32,
    /// What each instance's slots hold, but for the instance itself.
    pub meshlets: Vec<Meshlet>,
    /// How many of those make up the full mesh. The rest are its levels of detail.
    pub full_detail_count: usize,
    /// `None` for a mesh without primitives.
    pub root: Option<Subtree>,
    /// Where its `DeformationInputs` start.
    pub influences: u32,
    pub morph_offsets: u32,
    /// An instance that is deformed has a copy of its mesh to itself, which these pose.
    pub deformations: Vec<Deformation>,
    /// What it takes of the heap.
    pub pages: Vec<Range<u32>>,
    pub nodes: Range<u32>,
    pub other_ranges: Vec<Range<u32>>,
}

impl PlacedMesh {
    pub fn new(heap: &mut Heap, baked: &BakedMesh) -> Self {
        let mut mesh = Self {
            features: baked.features,
            full_detail_count: baked.meshlets.len(),
            ..Self::default()
        };
        mesh.extend_to(heap, baked);
        if let Some(inputs) = &baked.deformation {
            mesh.other_ranges =
                vec![heap.push(&inputs.influences), heap.push(&inputs.morph_offsets)];
            (mesh.influences, mesh.morph_offsets) =
                (mesh.other_ranges[0].start, mesh.other_ranges[1].start);
        }
        mesh
    }

    /// Becomes `baked`, which starts with the pages and meshlets that this has.
    pub fn extend_to(&mut self, heap: &mut Heap, baked: &BakedMesh) {
        let new_pages = &baked.pages[self.pages.len()..];
        self.pages.extend(new_pages.iter().map(|page| heap.push_meshlets(page)));
        let new_meshlets = &baked.meshlets[self.meshlets.len()..];
        self.meshlets
            .extend(new_meshlets.iter().map(|it| it.record(self.pages[it.page as usize].start)));
        self.set_bvh(heap, &baked.nodes, baked.root);
    }

    pub fn set_bvh(&mut self, heap: &mut Heap, nodes: &[Node], root: Option<Subtree>) {
        heap.free(self.nodes.clone());
        self.nodes = heap.allocate(nodes.len() as u32 * texels_of::<Node>());
        let address = self.nodes.start;
        heap.write(address, &Vec::from_iter(nodes.iter().map(|&node| relocated(node, address))));
        self.root = root.map(|root| Subtree { node: relocated(root.node, address), ..root });
    }

    pub fn free(&self, heap: &mut Heap) {
        for range in self.pages.iter().chain([&self.nodes]).chain(&self.other_ranges) {
            if !self.deformations.is_empty() {
                heap.note_shader_writes(range.clone());
            }
            heap.free(range.clone());
        }
    }
}
