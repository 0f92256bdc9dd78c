// Included before every shader.
//
// A shader's declarations, such as READS and PUSH, are explained in `build/declarations.rs`.

// For std430 in uniform blocks.
#extension GL_EXT_scalar_block_layout : require

const float PI = 3.14159265;

float square(float x) { return x * x; }
float saturate(float x) { return clamp(x, 0.0, 1.0); }
float largest(vec3 v) { return max(v.x, max(v.y, v.z)); }

// A zero vector stays zero, where `normalize` would give NaN.
vec3 unit(vec3 v) { return v * inversesqrt(max(dot(v, v), 1e-36)); }

// Mixes two numbers into one whose upper bits look random.
uint hash_of(uint a, uint b) {
    uint hash = (a + b * 0x632be5abu) * 0x9e3779b1u;
    return (hash ^ hash >> 15) * 0x85ebca6bu;
}
