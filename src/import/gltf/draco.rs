//! Primitives compressed with Draco.

use anyhow::{Context, Result, bail};
use draco_core::{DataType, DecodeLimits, DecoderBuffer, MeshDecoder, PointIndex};

use super::{
    accessor::{Component, Layout, Number, Table},
    asset::Asset,
    json::Draco,
};

/// A decoded stream. Its own counts hold, whatever the primitive's accessors say.
pub struct Decoded(draco_core::Mesh);

impl Decoded {
    pub fn new(asset: &Asset, stream: &Draco) -> Result<Self> {
        let bytes = asset.allowance() as u64;
        let triples = bytes / size_of::<[u32; 3]>() as u64;
        let limits = DecodeLimits::default().with_max_decoded_bytes(bytes);
        let limits = limits.with_max_points(triples).with_max_faces(triples);
        let mut buffer = DecoderBuffer::new(asset.view(stream.buffer_view)?).with_limits(limits);
        let mut mesh = draco_core::Mesh::new();
        MeshDecoder::new().decode(&mut buffer, &mut mesh).context("Draco data")?;
        asset.reserve::<[u32; 3]>(mesh.num_faces())?;
        Ok(Self(mesh))
    }

    pub fn vertex_count(&self) -> usize {
        self.0.num_points()
    }

    /// A list of triangles; none for a point cloud.
    pub fn indices(&self) -> Option<Vec<u32>> {
        let corners = self.0.faces().as_flattened();
        (!corners.is_empty()).then(|| corners.iter().map(|point| point.0).collect())
    }

    /// An attribute's values for the given vertices, or for all of them.
    pub fn table<T: Number>(
        &self,
        asset: &Asset,
        id: usize,
        normalized: bool,
        vertices: Option<&[u32]>,
    ) -> Result<Table<T>> {
        let attribute = u32::try_from(id).ok().and_then(|id| self.0.attribute_by_unique_id(id));
        let attribute =
            attribute.with_context(|| format!("Draco attribute {id} does not exist"))?;
        let component = match attribute.data_type() {
            DataType::Int8 => Component::I8,
            DataType::Uint8 => Component::U8,
            DataType::Int16 => Component::I16,
            DataType::Uint16 => Component::U16,
            DataType::Int32 => Component::I32,
            DataType::Uint32 => Component::U32,
            DataType::Float32 => Component::F32,
            other => bail!("glTF has no use for Draco's type {other:?}"),
        };
        let row_of = |vertex: u32| attribute.mapped_index(PointIndex(vertex)).0;
        let rows: Vec<u32> = match vertices {
            Some(vertices) => vertices.iter().copied().map(row_of).collect(),
            None => (0..self.vertex_count() as u32).map(row_of).collect(),
        };
        let layout = Layout {
            bytes: attribute.buffer().data(),
            stride: attribute.byte_stride().try_into()?,
            count: attribute.size(),
            width: attribute.num_components().into(),
            component,
            normalized,
        };
        layout.read(asset, Some(&rows))
    }
}
