// Included before every shader.
//
// A shader names the resources it uses, and the host binds them by those names. Reading through
// a texel view is several times faster than through a storage buffer on a software device.

#extension GL_EXT_scalar_block_layout : require
#if WIDE_ATOMICS
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_atomic_int64 : require
#endif
#if DESCRIPTOR_INDEXING
#extension GL_EXT_nonuniform_qualifier : require
#endif

#define READS(name) layout(binding = 0) uniform usamplerBuffer name
#define WRITES(type, name) layout(binding = 0, std430) buffer name##_block { type name[]; }

// Software devices run both sides of every branch, so whatever a pipeline does not need is
// compiled out by these two.
layout(constant_id = 0) const uint FEATURES = 0;
layout(constant_id = 1) const uint OPTIONS = 0;

#define option(bits) ((OPTIONS & (bits)) != 0)
#define uses(features, bits) ((FEATURES & (bits)) != 0 && ((features) & (bits)) != 0)

const float PI = 3.14159265;

float square(float x) { return x * x; }
float saturate(float x) { return clamp(x, 0.0, 1.0); }
float largest(vec3 v) { return max(v.x, max(v.y, v.z)); }

// A zero vector stays zero, where `normalize` would give NaN.
vec3 unit(vec3 v) { return v * inversesqrt(max(dot(v, v), 1e-36)); }
