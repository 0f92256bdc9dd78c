// Draws each particle of the listed blocks as the front of a sphere.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/sample.glsl"
#include "shared/particle_blocks.glsl"

void draw(Droplet droplet, uint id) {
    precise vec4 sides = droplet.center.xyxy + vec4(-1.0, -1.0, 1.0, 1.0) * droplet.radius;
    ivec4 rect = ivec4(clamp(roundEven(sides), vec4(frame.drawn.xyxy), vec4(frame.drawn.zwzw)));
    if (droplet.radius == MIN_DROPLET_PIXELS) {
        rect = ivec4(clamp(floor(droplet.center).xyxy + vec4(0.0, 0.0, 1.0, 1.0), vec4(frame.drawn.xyxy), vec4(frame.drawn.zwzw)));
    }
    precise float scale = 1.0 / droplet.radius;
    ivec2 pixel = rect.xy;
    // One loop, since a software device pays for each that it enters.
    for (int left = (rect.z - rect.x) * (rect.w - rect.y); left > 0; left--) {
        precise vec2 offset = (vec2(pixel) + 0.5 - droplet.center) * scale;
        precise float bulge = 1.0 - (offset.x * offset.x + offset.y * offset.y);
        precise float distance = droplet.distance - particles.world_radius * sqrt(max(bulge, 0.0));
        precise float depth = mix(1.0 - distance / frame.orthographic_far, frame.near / distance, is_perspective());
        if (bulge > 0.0) write_sample(pixel, depth, id);
        pixel = pixel.x + 1 < rect.z ? ivec2(pixel.x + 1, pixel.y) : ivec2(rect.x, pixel.y + 1);
    }
}

void main() {
    if (group_index() >= list_length(LIST_PARTICLE_BLOCKS)) return;
    uint block = texelFetch(particle_blocks, int(group_index())).x, lane = gl_LocalInvocationID.x;
    uint slot = slot_of(block, lane);
    uvec4 position = texelFetch(particle_positions, int(slot));
    Droplet droplet = droplet_at(uintBitsToFloat(position.xyz));
    bool is_in_front = droplet.distance - particles.world_radius > frame.near;
    if (!is_live(first_serial_of(block) + lane) || position.w != 0 || !is_in_front) return;
    draw(droplet, particles.first_id + slot);

    // One particle stands for its block, which a box's centre would do less well.
    if (lane == 0 && !option(OPTION_SECOND_ROUND) && contains(frame.drawn, ivec2(clamp(droplet.center, -1.0, 1e6)))) {
        atomicAdd(work[work_cell(droplet.center)].triangles, PARTICLE_BLOCK_SIZE);
    }
}
