// Draws the small droplets of the listed blocks, a thread each, and cuts the rest into bands.

#include "graph/dispatch.glsl"
#include "graph/lists.glsl"
#include "view/work.glsl"
#include "primitives/particles/blocks.glsl"
#include "primitives/particles/droplet.glsl"

READS_LIST(uint, blocks);
APPENDS(DropletBand, bands);

// The largest radius, in pixels, that one thread fills.
const float SMALL_DROPLET_PIXELS = 32.0;

void draw(Droplet droplet, uint slot) {
    ivec4 rect = pixels_of(droplet);
    bool is_small = droplet.radius <= SMALL_DROPLET_PIXELS;
    ivec2 pixel = rect.xy;
    // One loop, since a software device pays for each that it enters.
    for (int left = is_small ? (rect.z - rect.x) * (rect.w - rect.y) : 0; left > 0; left--) {
        draw_droplet(droplet, pixel, slot);
        pixel = pixel.x + 1 < rect.z ? ivec2(pixel.x + 1, pixel.y) : ivec2(rect.x, pixel.y + 1);
    }
    if (writes_ids || is_small || is_empty(rect)) return;

    uint count = (uint(rect.w - rect.y) + BAND_ROWS - 1) / BAND_ROWS;
    reserve(bands, count, first);
    if (!fits(bands, first)) note_overflow(bands, first + 1);
    for (uint i = 0; i < count && fits(bands, first + i); i++) {
        put(bands, first + i, DropletBand(slot, uint(rect.y) + i * BAND_ROWS));
    }
}

void main() {
    if (group_index() >= list_length(blocks)) return;
    uint block = list_item(blocks, group_index()).x, lane = gl_LocalInvocationID.x;
    uint slot = slot_of(block, lane);
    uvec4 position = texelFetch(positions, int(slot));
    Droplet droplet = droplet_at(uintBitsToFloat(position.xyz));
    bool is_in_front = droplet.distance - particles.world_radius > view.near;
    if (!is_live(first_serial_of(block) + lane) || position.w != 0 || !is_in_front) return;
    draw(droplet, slot);

    // One particle stands for its block, which a box's centre would do less well.
    if (lane == 0 && !writes_ids && contains(view.drawn, ivec2(clamp(droplet.center, -1.0, 1e6)))) {
        atomicAdd(work[work_cell(droplet.center)].triangles, PARTICLE_BLOCK_SIZE);
    }
}
