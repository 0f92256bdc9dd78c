//! A mesh as shaders read it: pages of meshlets, and a BVH over them.

use std::{ops::Range, sync::Arc};

use rayon::prelude::*;

use super::{
    DeformationInputs,
    bvh::{self, Subtree},
    meshlets::{MeshletSpan, Partition, corners_in},
    vertex::{Vertex, features_of, pack_direction, stored_attributes},
};
use crate::{layout::*, scene::Mesh};

#[derive(Clone, Default)]
pub struct BakedMesh {
    pub features: u32,
    /// Each holds whole meshlets, in at most [`PAGE_TEXELS`].
    pub pages: Vec<Arc<Vec<Texel>>>,
    /// In the order of their slots.
    pub meshlets: Vec<BakedMeshlet>,
    pub nodes: Vec<Node>,
    /// `None` for a mesh without primitives.
    pub root: Option<Subtree>,
    /// `None` for a mesh without joints or morph targets.
    pub deformation: Option<DeformationInputs>,
}

/// Its primitives, its vertices and their attributes lie one after another in a page. That is the
/// order in which they are read, which lets a CPU prefetch them.
#[derive(Clone, Copy)]
pub struct BakedMeshlet {
    pub page: u32,
    start: u32,
    pub vertex_count: u32,
    attribute_texels: u32,
    pub leaf: Subtree,
}

impl BakedMesh {
    pub fn new(mesh: &Mesh) -> Self {
        let partition = Partition::new(&mesh.positions, &mesh.indices, mesh.topology.corners());
        let deformation = DeformationInputs::of(mesh, &partition.vertices);
        let mut baked = Self { features: features_of(mesh), deformation, ..Self::default() };
        let added = baked.add_meshlets(
            &partition,
            |vertex| Vertex::texel_of(mesh, vertex),
            |vertex, word| Vertex::attribute_of(mesh, vertex, word),
        );
        let leaves = added.iter().map(|meshlet| meshlet.leaf).collect();
        baked.root = bvh::grow(&mut baked.nodes, leaves, 1).pop();
        baked
    }

    /// All that it takes of a heap.
    pub fn texel_count(&self) -> usize {
        self.pages.iter().map(|page| page.len()).sum::<usize>()
            + self.nodes.len() * texels_of::<Node>() as usize
            + self.deformation.as_ref().map_or(0, |it| it.influences.len() + it.morph_offsets.len())
    }

    /// Gives the next slots to a partition of the vertices that `texel` and `attribute` describe.
    pub(super) fn add_meshlets(
        &mut self,
        partition: &Partition,
        texel: impl Fn(usize) -> Texel + Sync,
        attribute: impl Fn(usize, usize) -> u32 + Sync,
    ) -> &mut [BakedMeshlet] {
        let (first, words) = (self.meshlets.len(), stored_attributes(self.features));
        // A page that another mesh shares is never added to.
        let open = self
            .pages
            .pop_if(|page| Arc::strong_count(page) == 1)
            .map(Arc::unwrap_or_clone)
            .unwrap_or_default();
        let (first_page, mut end) = (self.pages.len() as u32, open.len() as u32);
        let mut page = first_page;
        for span in &partition.meshlets {
            let mut meshlet = BakedMeshlet::new(span, self.meshlets.len(), words.len());
            if end + meshlet.texels().end > PAGE_TEXELS {
                (page, end) = (page + 1, 0);
            }
            (meshlet.page, meshlet.start) = (page, end);
            end = self.meshlets.push_mut(meshlet).texels().end;
        }

        let added = &self.meshlets[first..];
        let fill = |page: u32| {
            let indices = added.partition_point(|it| it.page < page)
                ..added.partition_point(|it| it.page <= page);
            let mut texels = if page == first_page { open.clone() } else { Vec::new() };
            texels.reserve_exact(added[indices.clone()].iter().map(|it| it.texels().len()).sum());
            for index in indices {
                let (meshlet, span) = (&added[index], &partition.meshlets[index]);
                let sources =
                    partition.vertices[span.vertices.clone()].iter().map(|&it| it as usize);
                let count = span.primitive_count as usize;
                texels.resize(meshlet.vertices() as usize, Texel::default());
                texels[meshlet.start as usize..].as_flattened_mut()[..count].copy_from_slice(
                    &partition.primitives[index * MESHLET_SIZE as usize..][..count],
                );
                texels.extend(sources.clone().map(&texel));
                texels.resize(meshlet.texels().end as usize, Texel::default());
                let attributes = &mut texels[meshlet.attributes() as usize..];
                for (source, stored) in
                    sources.zip(attributes.as_flattened_mut().chunks_mut(words.len().max(1)))
                {
                    words
                        .clone()
                        .zip(stored)
                        .for_each(|(word, stored)| *stored = attribute(source, word));
                }
            }
            Arc::new(texels)
        };
        self.pages.par_extend((first_page..page + 1).into_par_iter().with_min_len(4).map(fill));
        &mut self.meshlets[first..]
    }

    pub fn attribute_texels(&self, meshlet: &BakedMeshlet) -> &[Texel] {
        &self.pages[meshlet.page as usize]
            [meshlet.attributes() as usize..meshlet.texels().end as usize]
    }

    pub(super) fn vertices(&self, meshlet: &BakedMeshlet) -> impl Iterator<Item = Vertex> {
        let (page, words) = (&self.pages[meshlet.page as usize], stored_attributes(self.features));
        let attributes = self.attribute_texels(meshlet).as_flattened();
        let texels = &page[meshlet.vertices() as usize..meshlet.attributes() as usize];
        texels.iter().enumerate().map(move |(index, &texel)| {
            let mut vertex = Vertex { texel, ..Vertex::default() };
            vertex.attributes[words.clone()]
                .copy_from_slice(&attributes[index * words.len()..][..words.len()]);
            vertex
        })
    }

    /// Each triangle's corners, as places among the meshlet's vertices.
    pub(super) fn triangles(&self, meshlet: &BakedMeshlet) -> impl Iterator<Item = [usize; 3]> {
        let words = self.pages[meshlet.page as usize][meshlet.start as usize..].as_flattened();
        words[..meshlet.primitive_count() as usize].iter().map(|&word| corners_in(word))
    }
}

impl BakedMeshlet {
    fn new(span: &MeshletSpan, slot: usize, attribute_words: usize) -> Self {
        let mut leaf = Subtree::leaf(span.bounds);
        leaf.node = Node {
            id: (slot as u32) << MESHLET_SHIFT | (span.primitive_count - 1),
            cone_axis: pack_direction(span.cone.axis),
            cone_cosine: span.cone.cosine,
            thinnest: span.cone.thinnest,
            ..leaf.node
        };
        let attribute_texels = (span.vertices.len() * attribute_words).div_ceil(4) as u32;
        Self { page: 0, start: 0, vertex_count: span.vertices.len() as u32, attribute_texels, leaf }
    }

    pub fn primitive_count(&self) -> u32 {
        self.leaf.node.id % MESHLET_SIZE + 1
    }

    /// What its slot holds once its page lies at `address`, all but the instance.
    pub fn record(&self, address: u32) -> Meshlet {
        Meshlet {
            instance: 0,
            vertices: address + self.vertices(),
            attributes: 4 * (address + self.attributes()),
            primitives: address + self.start,
        }
    }

    fn vertices(&self) -> u32 {
        self.start + self.primitive_count().div_ceil(4)
    }

    fn attributes(&self) -> u32 {
        self.vertices() + self.vertex_count
    }

    fn texels(&self) -> Range<u32> {
        self.start..self.attributes() + self.attribute_texels
    }
}
