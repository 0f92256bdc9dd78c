// The hardware rasteriser has no attachments: its samples go where the compute one's go.

#include "shared/frame.glsl"
#include "shared/sample.glsl"

layout(location = 0) flat in uvec2 id_and_features;

void main() {
    // Helpers lie outside the scissor, where even a read would be out of range.
    if (gl_HelperInvocation) return;
    if (gl_FrontFacing || uses(id_and_features.y, FEATURE_DOUBLE_SIDED)) {
        write_sample(ivec2(gl_FragCoord.xy), gl_FragCoord.z, id_and_features.x);
    }
}
