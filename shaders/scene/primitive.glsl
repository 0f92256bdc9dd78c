// From an id to the triangle, line or point that it names.

#include "scene/heap.glsl"
#include "view/projection.glsl"

struct PlacedMeshlet {
    Instance instance;
    Meshlet meshlet;
    mat4x3 world_from_object;
};

PlacedMeshlet meshlet_of(uint id) {
    Meshlet meshlet = load_Meshlet(scene.slots + (id >> MESHLET_SHIFT));
    Instance instance = load_Instance(meshlet.instance);
    return PlacedMeshlet(instance, meshlet, world_from_object(instance));
}

// A primitive's place in its meshlet. Lists name a meshlet by the id of its last primitive.
uint place_in_meshlet(uint id) { return id & MESHLET_SIZE - 1; }

// Lines and points repeat their last corner.
struct Primitive {
    uvec3 corners;
    uvec3 packed_normals;
    mat3 world;
    mat3x4 clip;
};

uint primitive_word(PlacedMeshlet placed, uint id) { return heap_word(placed.meshlet.primitives, place_in_meshlet(id)); }

// Corners come counter-clockwise from the front, in mirrored instances too.
uvec3 corners_in(PlacedMeshlet placed, uint word) {
    uvec3 corners = uvec3(word, word >> CORNER_BITS, word >> 2 * CORNER_BITS) & (1 << CORNER_BITS) - 1;
    return mix(corners, corners.yxz, bvec3(placed.instance.mirrored != 0));
}

// Whether a triangle's plane passes through the eye, as far as rounding can tell. It then covers
// nothing, but clipping could put it a hair to one side, where it would hide half of the view.
bool is_edge_on(PlacedMeshlet placed, mat3 world) {
    precise vec3 normal = cross(unit(world[1] - world[0]), unit(world[2] - world[0]));
    precise float reach = largest(max(abs(world[0]), max(abs(world[1]), abs(world[2]))));
    precise float rounding = 1.5e-7 * reach * length(normal) + 3e-7 * dot(abs(normal), abs(placed.world_from_object[3]));
    precise float offset = dot(normal, world[0]);
    return is_perspective() && abs(offset) <= rounding;
}

bool needs_clipping(mat3x4 clip) { return !(can_snap(clip[0]) && can_snap(clip[1]) && can_snap(clip[2])); }

Primitive load_primitive(PlacedMeshlet placed, uint id) {
    Primitive primitive;
    primitive.corners = corners_in(placed, primitive_word(placed, id));
    for (int i = 0; i < 3; i++) {
        uvec4 vertex = heap_texel(placed.meshlet.vertices + primitive.corners[i]);
        primitive.packed_normals[i] = vertex.w;
        primitive.world[i] = to_world(placed.world_from_object, uintBitsToFloat(vertex.xyz));
        primitive.clip[i] = to_clip(primitive.world[i]);
    }
    return primitive;
}
