// The overlay is mixed premultiplied, in sRGB.

// This follows the vertex shader's one buffer.
layout(binding = 1) uniform sampler2D picture;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 tint;
layout(location = 0) out vec4 color;

void main() { color = tint * texture(picture, uv); }
