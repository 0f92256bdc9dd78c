// Fills the bands of large triangles, row by row, visiting only covered pixels.

#include "graph/dispatch.glsl"
#include "primitives/bands.glsl"
#include "primitives/meshlets/raster_output.glsl"
#include "primitives/meshlets/triangle.glsl"

READS_LIST(TriangleBand, bands);

TriangleBand load_band(uint index) {
    int first = int((list_start(bands) + index) * TriangleBand_TEXELS);
    uvec4 texels[] = {texelFetch(bands, first), texelFetch(bands, first + 1), texelFetch(bands, first + 2), texelFetch(bands, first + 3)};
    return decode_TriangleBand(texels);
}

// The first subpixel at or right of an edge on row `y`, exactly. The product needs 48 bits, but
// what a float's guess leaves over fits in 32.
int edge_at(ivec2 upper, ivec2 lower, int y) {
    const int GUESS_ERROR = 32;
    ivec2 edge = lower - upper;
    int height = max(edge.y, 1), down = y - upper.y;
    int guess = int(float(edge.x) * float(down) / float(height)) - GUESS_ERROR;
    int remainder = edge.x * down - guess * height;
    return upper.x + guess + int(uint(remainder + height - 1) / uint(height));
}

void main() {
    if (band_index() >= list_length(bands)) return;
    TriangleBand band = load_band(band_index());
    int y = band.first_row + row_in_band(), center = center_of(y);
    if (y >= scissor.w || center >= band.bottom.y) return;

    // Half-open spans give the same top-left rule that small triangles follow.
    bvec2 upper_half = bvec2(center < band.middle.y);
    int long_edge = edge_at(band.top, band.bottom, center);
    int short_edge = edge_at(mix(band.middle, band.top, upper_half), mix(band.bottom, band.middle, upper_half), center);
    int start = max(first_pixel_from(min(long_edge, short_edge)), scissor.x);
    int end = min(first_pixel_from(max(long_edge, short_edge)), scissor.z);
    DepthPlane plane = DepthPlane(band.anchor, band.anchor_depth, band.depth_slope, band.nearest_depth);
    begin_primitive(band.id);
    for (int x = start + lane_in_row(); x < end; x += int(ROW_LANES)) {
        // A loop of its own, so that threads which run together all come to read their masks.
        if (is_masked) {
            while (x < end && is_behind(ivec2(x, y), depth_at(plane, ivec2(x, y)))) x += int(ROW_LANES);
        }
        if (x < end) write_sample(ivec2(x, y), depth_at(plane, ivec2(x, y)), band.id);
    }
    count_band(start, end, y);
}
