// From an id to the triangle, line or point that it names.

#include "projection.glsl"

struct PlacedCluster {
    Instance instance;
    Cluster cluster;
    mat4x3 world_from_object;
};

Cluster cluster_in_slot(Instance instance, uint slot) {
    return load_Cluster(instance.clusters + (slot - instance.first_slot) * Cluster_TEXELS);
}

PlacedCluster load_slot(uint slot) {
    Instance instance = load_Instance(heap_word(frame.owners, slot));
    return PlacedCluster(instance, cluster_in_slot(instance, slot), world_from_object(instance));
}

// Lines and points repeat their last corner.
struct Primitive {
    uvec3 corners;
    uvec3 packed_normals;
    mat3 world;
    mat3x4 clip;
};

// Corners come counter-clockwise from the front, in mirrored instances too.
uvec3 corners_of(PlacedCluster placed, uint index) {
    uint word = heap_word(placed.cluster.primitives, index);
    uvec3 corners = uvec3(word, word >> CORNER_BITS, word >> 2 * CORNER_BITS) & (1 << CORNER_BITS) - 1;
    return mix(corners, corners.yxz, bvec3(placed.instance.mirrored != 0));
}

Primitive load_primitive(PlacedCluster placed, uint index) {
    Primitive primitive;
    primitive.corners = corners_of(placed, index);
    for (int i = 0; i < 3; i++) {
        uvec4 vertex = heap_texel(placed.cluster.vertices + primitive.corners[i]);
        primitive.packed_normals[i] = vertex.w;
        primitive.world[i] = to_world(placed.world_from_object, uintBitsToFloat(vertex.xyz));
        primitive.clip[i] = to_clip(primitive.world[i]);
    }
    return primitive;
}
