// The hardware rasteriser has no attachments: its samples go where the compute one's go.

#include "primitives/meshlets/raster_output.glsl"

layout(location = 0) flat in uvec2 id_and_features;
// Rounding could lift a sliver past its corners, where culling does not expect it.
layout(location = 1) flat in float nearest_depth;
layout(location = 2) in float orthographic_depth;
layout(location = 3) flat in uint view_of_primitive;

void main() {
    batch_index = view_of_primitive;
    // Helper invocations lie outside the scissor, where even a read would be out of range.
    if (gl_HelperInvocation) return;
    if (!is_perspective() && orthographic_depth > greatest_depth()) return;
    if (gl_FrontFacing || uses(id_and_features.y, FEATURE_DOUBLE_SIDED)) {
        ivec2 pixel = ivec2(gl_FragCoord.xy);
        float depth = min(is_perspective() ? gl_FragCoord.z : orthographic_depth, nearest_depth);
        if (is_behind(pixel, depth)) return;
        begin_primitive(id_and_features.x);
        write_sample(pixel, depth, id_and_features.x);
    }
}
