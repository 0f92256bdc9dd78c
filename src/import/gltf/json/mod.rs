//! The parts of glTF's JSON that the importer reads. Nothing here has been checked yet.

pub mod material;

use std::{collections::BTreeMap, fmt, hash::Hash, marker::PhantomData};

use anyhow::{Context, Result};
use serde::Deserialize;

use self::material::{Image, Material, Sampler, Texture};

/// A count, offset or code. glTF lets writers spell 100 as `100.0` or `1e2`.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, Hash)]
#[serde(try_from = "f64")]
pub struct Whole(pub usize);

impl TryFrom<f64> for Whole {
    type Error = String;

    /// The ceiling leaves room to multiply by a stride and add offsets without overflow.
    fn try_from(number: f64) -> Result<Self, String> {
        let fits = number.fract() == 0.0 && (0.0..=2_f64.powi(48)).contains(&number);
        (fits.then_some(Self(number as usize)))
            .ok_or_else(|| format!("{number:?} is not a valid count, offset or index"))
    }
}

/// A position in the document's list of `T`.
#[derive(Deserialize)]
#[serde(transparent, bound = "")]
pub struct Id<T>(Whole, #[serde(skip)] PhantomData<fn() -> T>);

impl<T> Id<T> {
    pub fn new(index: usize) -> Self {
        Self(Whole(index), PhantomData)
    }

    pub fn index(self) -> usize {
        self.0.0
    }
}

// Written out because deriving would demand the same traits of `T`.
impl<T> Copy for Id<T> {}
impl<T> Eq for Id<T> {}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Hash for Id<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T: Listed> fmt::Display for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", T::NAME, self.index())
    }
}

/// Something that the document keeps in a list and refers to by position.
pub trait Listed: Sized {
    const NAME: &str;
    fn list(document: &Document) -> &[Self];
}

macro_rules! listed {
    ($($item:ty, $name:literal, $($field:ident).+;)*) => {$(
        impl Listed for $item {
            const NAME: &str = $name;
            fn list(document: &Document) -> &[Self] {
                &document.$($field).+
            }
        }
    )*};
}

listed! {
    Accessor, "accessor", accessors;
    Buffer, "buffer", buffers;
    BufferView, "buffer view", buffer_views;
    Camera, "camera", cameras;
    Image, "image", images;
    Light, "light", extensions.punctual.lights;
    Material, "material", materials;
    Mesh, "mesh", meshes;
    Node, "node", nodes;
    Sampler, "sampler", samplers;
    Scene, "scene", scenes;
    Skin, "skin", skins;
    Texture, "texture", textures;
}

/// Declares JSON objects with camel-case keys. A key that is missing or null takes the value after
/// `=`, or else its type's default.
macro_rules! objects {
    ($($(#[$meta:meta])* $name:ident {
        $($(#[$field_meta:meta])* $field:ident: $type:ty $(= $default:expr)?,)*
    })*) => {$(
        $(#[$meta])*
        pub struct $name {
            $(pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: objects!(@default $($default)?),)* }
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
                #[derive(serde::Deserialize)]
                #[serde(rename_all = "camelCase", expecting = "an object")]
                struct Written {
                    $($(#[$field_meta])* $field: Option<$type>,)*
                }
                let (written, default) = (Written::deserialize(json)?, Self::default());
                Ok(Self { $($field: written.$field.unwrap_or(default.$field),)* })
            }
        }
    )*};
    (@default) => { Default::default() };
    (@default $default:expr) => { $default };
}
pub(super) use objects;

impl Document {
    pub fn get<T: Listed>(&self, id: Id<T>) -> Result<&T> {
        let list = T::list(self);
        let missing = || format!("{id} does not exist (the file has {})", list.len());
        list.get(id.index()).with_context(missing)
    }
}

pub type Attributes = BTreeMap<String, Id<Accessor>>;

objects! {
    Document {
        accessors: Vec<Accessor>,
        animations: Vec<Animation>,
        asset: Versions,
        buffers: Vec<Buffer>,
        buffer_views: Vec<BufferView>,
        cameras: Vec<Camera>,
        images: Vec<Image>,
        materials: Vec<Material>,
        meshes: Vec<Mesh>,
        nodes: Vec<Node>,
        samplers: Vec<Sampler>,
        scene: Option<Id<Scene>>,
        scenes: Vec<Scene>,
        skins: Vec<Skin>,
        textures: Vec<Texture>,
        extensions: DocumentExtensions,
        extensions_used: Vec<String>,
        extensions_required: Vec<String>,
    }
    Versions {
        /// Some exporters write a number.
        version: serde_json::Value,
        min_version: Option<String>,
    }
    DocumentExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        punctual: Lights,
        #[serde(rename = "CESIUM_RTC")]
        relative_to_center: Option<RelativeToCenter>,
    }
    RelativeToCenter {
        center: [f64; 3],
    }
    Buffer {
        /// Empty for a GLB's binary chunk.
        uri: String,
    }
    ViewExtensions {
        #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
        meshopt: Option<Meshopt>,
    }
    Scene {
        nodes: Vec<Id<Node>>,
    }
    Node {
        name: Option<String>,
        children: Vec<Id<Node>>,
        matrix: Option<[f64; 16]>,
        translation: [f64; 3],
        rotation: [f64; 4] = [0.0, 0.0, 0.0, 1.0],
        scale: [f64; 3] = [1.0; 3],
        mesh: Option<Id<Mesh>>,
        skin: Option<Id<Skin>>,
        camera: Option<Id<Camera>>,
        weights: Option<Vec<f32>>,
        extensions: NodeExtensions,
    }
    NodeExtensions {
        #[serde(rename = "EXT_mesh_gpu_instancing")]
        instancing: Instancing,
        #[serde(rename = "KHR_lights_punctual")]
        punctual: NodeLight,
        #[serde(rename = "KHR_node_visibility")]
        visibility: Visibility,
    }
    Instancing {
        attributes: Attributes,
    }
    NodeLight {
        light: Option<Id<Light>>,
    }
    Visibility {
        visible: bool = true,
    }
    Mesh {
        primitives: Vec<Primitive>,
        weights: Vec<f32>,
    }
    Primitive {
        attributes: Attributes,
        indices: Option<Id<Accessor>>,
        material: Option<Id<Material>>,
        mode: Whole = Whole(4),
        targets: Vec<Attributes>,
        extensions: PrimitiveExtensions,
    }
    PrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")]
        draco: Option<Draco>,
    }
    Skin {
        joints: Vec<Id<Node>>,
        inverse_bind_matrices: Option<Id<Accessor>>,
    }
    Camera {
        name: Option<String>,
        perspective: Option<Perspective>,
        orthographic: Option<Orthographic>,
    }
    Perspective {
        yfov: f64,
    }
    Orthographic {
        ymag: f64,
    }
    Lights {
        lights: Vec<Light>,
    }
    Light {
        #[serde(rename = "type")]
        kind: String,
        color: [f32; 3] = [1.0; 3],
        intensity: f32 = 1.0,
        range: Option<f32>,
        spot: Spot,
    }
    Spot {
        inner_cone_angle: f32,
        outer_cone_angle: f32 = std::f32::consts::FRAC_PI_4,
    }
    Animation {
        channels: Vec<Channel>,
        samplers: Vec<Curve>,
    }
    Channel {
        sampler: Whole,
        target: Target,
    }
    Target {
        node: Option<Id<Node>>,
        path: String,
    }
}

// The objects below have keys that no default could stand in for.

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BufferView {
    pub buffer: Id<Buffer>,
    #[serde(default)]
    pub byte_offset: Whole,
    pub byte_length: Whole,
    /// Zero means tightly packed.
    #[serde(default)]
    pub byte_stride: Whole,
    #[serde(default)]
    pub extensions: ViewExtensions,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Meshopt {
    pub buffer: Id<Buffer>,
    #[serde(default)]
    pub byte_offset: Whole,
    pub byte_length: Whole,
    pub byte_stride: Whole,
    pub count: Whole,
    pub mode: String,
    pub filter: Option<String>,
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
#[serde(rename_all = "camelCase")]
pub struct Draco {
    pub buffer_view: Id<BufferView>,
    pub attributes: BTreeMap<String, Whole>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    pub buffer_view: Option<Id<BufferView>>,
    #[serde(default)]
    pub byte_offset: Whole,
    pub component_type: Whole,
    #[serde(default)]
    pub normalized: bool,
    pub count: Whole,
    #[serde(rename = "type")]
    pub shape: String,
    pub sparse: Option<Sparse>,
}

#[derive(Deserialize)]
pub struct Sparse {
    pub count: Whole,
    pub indices: SparseList,
    pub values: SparseList,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SparseList {
    pub buffer_view: Id<BufferView>,
    #[serde(default)]
    pub byte_offset: Whole,
    /// Given for indices; values have the accessor's.
    #[serde(default)]
    pub component_type: Whole,
}

/// What glTF calls an animation sampler.
#[derive(Deserialize)]
pub struct Curve {
    pub input: Id<Accessor>,
    pub output: Id<Accessor>,
    pub interpolation: Option<String>,
}
