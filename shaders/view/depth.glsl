// Depths, which grow towards the eye, and the keys that they are stored and compared as.
//
// Neither kind of depth has a far plane, so the scene's size costs no precision. A perspective one
// is the near plane's distance over the sample's (reversed Z). An orthographic one is how far the
// sample lies in front of the viewpoint, and may be negative. `render/view/depth.rs` is the host's side.

#include "view/view.glsl"

// Zero is the key of an empty pixel, so anything farther than these is drawn at them.
const float LEAST_PERSPECTIVE_DEPTH = 1e-36;
const float LEAST_ORTHOGRAPHIC_DEPTH = -1e36;

bool is_perspective() { return !is_orthographic; }

// The near plane's depth.
float greatest_depth() { return is_perspective() ? 1.0 : -view.near; }

// Keys sort as their depths do. That of a negative float has every bit flipped.
uint depth_key(float depth) {
    if (is_perspective()) return floatBitsToUint(clamp(depth, LEAST_PERSPECTIVE_DEPTH, 1.0));
    int bits = floatBitsToInt(clamp(depth, LEAST_ORTHOGRAPHIC_DEPTH, greatest_depth()));
    return uint(bits ^ (bits >> 31 | 1 << 31));
}

// Distances run along the view direction, from the viewpoint.
float depth_of(float distance) {
    precise float depth = is_perspective() ? view.near / distance : -distance;
    return depth;
}

float distance_at(uint key) {
    if (is_perspective()) return view.near / uintBitsToFloat(key);
    return -intBitsToFloat(int(key) ^ (~int(key) >> 31 | 1 << 31));
}
