// Places the overlay's triangles. A vertex is five words: position, coordinates and colour.

PUSH(vec2, target_size);
READS(uint, vertices);

layout(location = 0) out vec2 uv;
layout(location = 1) out vec4 tint;

void main() {
    int first = int(gl_VertexIndex * 5);
    uvec4 words;
    for (int i = 0; i < 4; i++) words[i] = texelFetch(vertices, first + i).x;
    uv = uintBitsToFloat(words.zw);
    tint = unpackUnorm4x8(texelFetch(vertices, first + 4).x);
    gl_Position = vec4(uintBitsToFloat(words.xy) / target_size * 2.0 - 1.0, 0.0, 1.0);
}
