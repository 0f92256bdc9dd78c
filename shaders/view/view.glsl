// The view that an invocation works on.

#include "graph/rect.glsl"

GLOBAL;
// Select on uniforms and push constants with `mix`, and do not branch or loop on them alone: Mesa
// 22's lavapipe may then compile the shader again for every dispatch, and never frees the result.
UNIFORM(ViewUniforms, views, [MAX_VIEWS]);
OPTION(is_orthographic);
// Whether pixels hold linear light, and not sRGB.
OPTION(is_linear);

#define view views[view_index]
