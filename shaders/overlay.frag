// The overlay is mixed as egui expects: premultiplied, in sRGB.

layout(binding = 0) uniform sampler2D picture;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 tint;
layout(location = 0) out vec4 color;

void main() { color = tint * texture(picture, uv); }
