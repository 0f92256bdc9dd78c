// Poses the vertices of skinned and morphed meshlets or, in a second dispatch, fits their boxes, so
// that they are culled where they now are.

#include "graph/dispatch.glsl"
#include "scene/heap.glsl"
#include "scene/packing.glsl"

OPTION(fits_boxes);
PUSH(uint, deformations);
PUSH(uint, deformation_count);
STORES_BANKS(posed_heap);

#define STORE(bank, index) imageStore(bank, index, texel)
void store_texel(uint address, uvec4 texel) { IN_BANK(posed_heap, STORE); }

// Columns: position, normal, tangent. Weights are a count, then that many (target, weight).
mat3 morphed(Deformation d, uint vertex, mat3 rest) {
    uint count = d.morph_targets == 0 ? 0 : heap_texel(d.morph_weights).x;
    for (uint i = 1; i <= count; i++) {
        uvec2 entry = heap_texel(d.morph_weights + i).xy;
        uint offsets = d.morph_offsets + (vertex * d.morph_targets + entry.x) * d.morph_stride;
        float weight = uintBitsToFloat(entry.y);
        rest[0] += heap_vec4(offsets).xyz * weight;
        if (d.morph_stride > 1) rest[1] += heap_vec4(offsets + 1).xyz * weight;
        if (d.morph_stride > 2) rest[2] += heap_vec4(offsets + 2).xyz * weight;
    }
    return rest;
}

// A set of influences is four weights, then four joints. A joint is three rows of a matrix.
mat3 skinned(Deformation d, uint vertex, mat3 rest) {
    if (d.influence_sets == 0) return rest;
    mat3x4 rows = mat3x4(0.0);
    for (uint set = 0; set < d.influence_sets; set++) {
        uint address = d.influences + (vertex * d.influence_sets + set) * 2;
        vec4 weights = heap_vec4(address);
        uvec4 joints = d.joints + heap_texel(address + 1) * 3;
        for (int i = 0; i < 4; i++) {
            rows += mat3x4(heap_vec4(joints[i]), heap_vec4(joints[i] + 1), heap_vec4(joints[i] + 2)) * weights[i];
        }
    }
    mat3 linear = transpose(mat3(rows));
    return mat3(vec4(rest[0], 1.0) * rows, cofactors(linear) * rest[1] * sign(determinant(linear)), linear * rest[2]);
}

void pose(Deformation d, uint vertex) {
    uvec4 rest = heap_texel(d.rest_vertices + vertex);
    bool has_tangents = uses(d.features, FEATURE_TANGENTS);
    uint first_attribute = vertex * attribute_words(d.features) / 4;
    uvec4 attributes = has_tangents ? heap_texel(d.rest_attributes + first_attribute) : uvec4(0);
    vec4 tangent = unpack_tangent(attributes.w);
    mat3 posed = skinned(d, vertex, morphed(d, vertex, mat3(uintBitsToFloat(rest.xyz), unpack_direction(rest.w), tangent.xyz)));
    store_texel(d.vertices + vertex, uvec4(floatBitsToUint(posed[0]), pack_direction(posed[1])));
    if (has_tangents) {
        store_texel(d.attributes + first_attribute, uvec4(attributes.xyz, pack_tangent(vec4(posed[2], tangent.w))));
    }
}

void fit_box(Deformation d) {
    vec3 low = heap_vec4(d.vertices).xyz, high = low;
    for (uint vertex = 1; vertex < d.vertex_count; vertex++) {
        vec3 position = heap_vec4(d.vertices + vertex).xyz;
        low = min(low, position);
        high = max(high, position);
    }
    // A meshlet's node starts with its box, and has no children.
    store_texel(d.node, floatBitsToUint(vec4(0.5 * (high + low), 0.0)));
    store_texel(d.node + 1, floatBitsToUint(vec4(0.5 * (high - low), 0.0)));
}

void main() {
    uint index = fits_boxes ? thread_index() : group_index();
    if (index >= deformation_count) return;
    Deformation d = load_Deformation(deformations + index * Deformation_TEXELS);
    if (fits_boxes) {
        fit_box(d);
    } else {
        for (uint vertex = gl_LocalInvocationID.x; vertex < d.vertex_count; vertex += GROUP_SIZE) pose(d, vertex);
    }
}
