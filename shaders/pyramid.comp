// Builds every level of the depth pyramid from what has been drawn so far.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/pyramid.glsl"

READS(visibility);
// It starts with every bit set.
WRITES(uint, pyramid);

const int SIDE = 1 << PYRAMID_CELL_SHIFT;

void main() {
    ivec2 cell = place_in(ivec4(0)), corner = frame.drawn.xy + cell * SIDE;
    if (!contains(frame.drawn, corner)) return;
    uint farthest = ~0u;
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            ivec2 pixel = min(corner + ivec2(x, y), frame.drawn.zw - 1);
            farthest = min(farthest, texelFetch(visibility, index_in(frame.drawn, pixel)).y);
        }
    }
    // Whoever lowers a cell carries its depth upwards, so most threads stop after a level or two.
    for (int level = 0; level < PYRAMID_LEVELS; level++) {
        if (atomicMin(pyramid[pyramid_index(frame.drawn, level, cell >> level)], farthest) <= farthest) break;
    }
}
