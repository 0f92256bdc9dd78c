// The pixels that primitives are drawn into. Transparent ones skip the halo, which needs only depth.

#include "view/view.glsl"

OPTION(is_blended);

#define scissor (is_blended ? view.shaded : view.drawn)
