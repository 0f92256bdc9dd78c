// What Rust and the shaders share about culling and rasterising meshlets.

// A BVH node to test, the instance that places it, and the id that the node's own is added to.
#define TraversalItem uvec4
// A triangle, line or point. A list of meshlets names each by its last primitive.
#define PrimitiveId uint
// A transparent sample: its depth key, id and pixel, then how many came to that pixel before it.
// Once gathered by pixel, the last word is the slot of the pixel's first fragment.
#define Fragment uvec4

// Large primitives are filled in bands of this many rows.
const uint BAND_ROWS = 8;

// Eight rows of a large triangle, its corners sorted from the top.
struct TriangleBand {
    ivec2 top;
    ivec2 middle;
    ivec2 bottom;
    uint id;
    int first_row;
    ivec2 anchor;
    vec2 depth_slope;
    float anchor_depth;
    float nearest_depth;
    uint unused[2];
};
