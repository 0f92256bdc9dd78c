// Fills the bands of large droplets.

#include "graph/dispatch.glsl"
#include "graph/lists.glsl"
#include "primitives/bands.glsl"
#include "primitives/particles/droplet.glsl"

READS_LIST(DropletBand, bands);

void main() {
    if (band_index() >= list_length(bands)) return;
    uvec2 band = list_item(bands, band_index()).xy;
    Droplet droplet = droplet_at(uintBitsToFloat(texelFetch(positions, int(band.x)).xyz));
    ivec4 rect = pixels_of(droplet);
    int y = int(band.y) + row_in_band();
    if (y >= rect.w) return;
    for (int x = rect.x + lane_in_row(); x < rect.z; x += int(ROW_LANES)) draw_droplet(droplet, ivec2(x, y), band.x);
    count_band(rect.x, rect.z, y);
}
