// How a scene lies in the heap. Addresses count its 16-byte texels, and address 0 holds zeros.

const uint MAX_BANKS = 8;

// A primitive's id is its meshlet's slot, then its place in the meshlet. Every meshlet of every
// instance has a slot of its own, so an id means the same on every GPU and in every frame.
const uint MESHLET_SHIFT = 7;
const uint MESHLET_SIZE = 128;
// A primitive is one word: three corners, then its meshlet's vertices counted in runs.
const uint CORNER_BITS = 9;
const uint VERTEX_RUN = 16;
// The most children of a node in a bounding volume hierarchy (BVH).
const uint FAN_OUT = 64;

const uint ALBEDO_TABLE_SIDE = 32;

// Features: what a mesh and its material need. Bits 0 to 12 are the texture slots.
const uint TEXTURE_BASE_COLOR = 0;
const uint TEXTURE_METALLIC_ROUGHNESS = 1;
const uint TEXTURE_NORMAL = 2;
const uint TEXTURE_OCCLUSION = 3;
const uint TEXTURE_EMISSIVE = 4;
const uint TEXTURE_SPECULAR = 5;
const uint TEXTURE_SPECULAR_COLOR = 6;
const uint TEXTURE_CLEARCOAT = 7;
const uint TEXTURE_CLEARCOAT_ROUGHNESS = 8;
const uint TEXTURE_CLEARCOAT_NORMAL = 9;
const uint TEXTURE_SHEEN_COLOR = 10;
const uint TEXTURE_SHEEN_ROUGHNESS = 11;
const uint TEXTURE_TRANSMISSION = 12;
const uint FEATURE_TEXTURES = 0x1fff;
const uint FEATURE_ATTRIBUTES = 1 << 13;
const uint FEATURE_SECOND_UV = 1 << 14;
const uint FEATURE_COLORS = 1 << 15;
const uint FEATURE_TANGENTS = 1 << 16;
const uint FEATURE_FLAT = 1 << 17;
const uint FEATURE_POINTS = 1 << 18;
const uint FEATURE_LINES = 1 << 19;
const uint FEATURE_DOUBLE_SIDED = 1 << 20;
const uint FEATURE_UNLIT = 1 << 21;
const uint FEATURE_EMISSIVE = 1 << 22;
const uint FEATURE_SPECULAR = 1 << 23;
const uint FEATURE_GLOSSINESS = 1 << 24;
const uint FEATURE_CLEARCOAT = 1 << 25;
const uint FEATURE_SHEEN = 1 << 26;
const uint FEATURE_TRANSMISSION = 1 << 27;
const uint FEATURE_MASK = 1 << 28;
const uint FEATURE_BLEND = 1 << 29;
// The mesh stores just these attributes.
const uint FEATURE_ONLY_COLORS = 1 << 30;
const uint FEATURE_ONLY_UVS = 1 << 31;

const uint INSTANCE_STRETCHED = 1 << 0;
const uint INSTANCE_HIDDEN = 1 << 1;

const uint WRAP_REPEAT = 0;
const uint WRAP_MIRROR = 1;
const uint WRAP_CLAMP = 2;
const uint SAMPLE_SRGB = 1 << 0;
const uint SAMPLE_SECOND_UV = 1 << 1;
const uint SAMPLE_MAGNIFY_NEAREST = 1 << 2;
const uint SAMPLE_MINIFY_NEAREST = 1 << 3;
const uint SAMPLE_NEAREST_LEVEL = 1 << 4;

// What a slot holds. A vertex is one texel: position, then packed normal.
// Attributes are addressed by the word, and a vertex has from one to eight: two coordinates, colour
// and packed tangent, then a second set of coordinates.
struct Meshlet {
    uint instance;
    uint vertices;
    uint attributes;
    uint primitives;
};

// A node of the BVH that culling descends. It bounds several instances, one, or some of its meshlets.
struct Node {
    vec3 center;
    uint first_child;
    vec3 extent;
    // Zero for a meshlet.
    uint child_count;
    // Set where an instance starts. It places this box and all below.
    uint instance;
    // Summed from the root to a meshlet, these give the id of its last primitive.
    uint id;
    // A meshlet's LOD error: how far it lies from the full mesh. Any other node holds the error of the
    // coarser meshlets that replace it. Either error lies within the sphere.
    float error;
    float error_radius;
    vec3 error_center;
    // A cone that holds a meshlet's normals, and its triangles' least inner radius.
    uint cone_axis;
    float cone_cosine;
    float thinnest;
    uint unused[2];
};

// The translation is split into a high and a low part, for double precision near the viewpoint.
struct Instance {
    vec4 world_from_object[3];
    vec3 translation_low;
    uint mirrored;
    // The most that it scales any length. INSTANCE_STRETCHED says that it scales others less.
    float scale;
    uint flags;
    uint material;
    uint features;
};

struct Material {
    vec4 base_color;
    float metallic;
    float roughness;
    float reflectance;
    float alpha_cutoff;
    vec3 emissive;
    float normal_scale;
    vec3 specular_color;
    float specular;
    vec3 sheen_color;
    float sheen_roughness;
    vec3 transmission_tint;
    float transmission;
    float clearcoat;
    float clearcoat_roughness;
    float clearcoat_normal_scale;
    float occlusion_strength;
    uint textures[16];
};

struct Texture {
    vec4 uv_matrix;
    vec2 uv_offset;
    uint descriptor;
    uint flags;
    // The rest is for devices without descriptor indexing.
    uvec2 wrap;
    uint levels;
    uint last_level;
    // How many of a mask's typical holes or bars would span the image.
    vec2 cutout_frequency;
    uint unused[2];
};

// One mip level. `texels` is its address in the texture heap.
struct Level {
    uvec2 size;
    uint texels;
    uint unused;
};

// Positions are relative to `view.light_origin`. Lights that reach everywhere come first.
struct Light {
    vec3 position;
    float range;
    vec3 color;
    float cone_scale;
    vec3 direction;
    float cone_offset;
};

// Poses one meshlet. Influences and morph offsets are stored vertex by vertex.
struct Deformation {
    uint node;
    uint vertex_count;
    uint vertices;
    uint attributes;
    uint rest_vertices;
    uint rest_attributes;
    uint influences;
    uint influence_sets;
    uint joints;
    uint features;
    uint morph_offsets;
    uint morph_targets;
    // Texels per target: the position's offset, then those of the normal and tangent if any.
    uint morph_stride;
    uint morph_weights;
    uint unused[2];
};

// Where the rest lies.
struct SceneHeader {
    // The meshlet of each slot.
    uint slots;
    // The instance that places the nodes above all real instances.
    uint world_instance;
    uint lights;
    uint light_count;
    // How many lights, from the first on, have no range and so are never binned.
    uint unbounded_light_count;
    uint environment_levels;
    uint environment_last_level;
    uint environment_side;
    uint irradiance_table;
    uint irradiance_side;
    uint albedo_table;
    // A bank holds two to this power of texels.
    uint bank_shift;
};
