// The pixels that primitives are drawn into. Transparent ones skip the halo, which needs only depth.
PUSH(ivec4, scissor);
