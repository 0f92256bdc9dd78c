// Paints the nearest mesh in each pixel by its normals or clusters, and outlines its triangles.

#include "shared/frame.glsl"
#include "shared/dispatch.glsl"
#include "shared/material.glsl"

READS(visibility);
READS(fragment_counts);
READS(fragment_starts);
READS(fragments);
WRITES(uint, color);

const vec3 EDGE_INK = vec3(0.01);

// Not by its slot, which changes when levels of detail arrive.
vec3 color_of(Cluster cluster) {
    uint hash = (cluster.primitives + cluster.instance * 0x632be5abu) * 0x9e3779b1u;
    return 0.08 + 0.8 * unpack_bytes((hash ^ hash >> 15) * 0x85ebca6bu).yzw;
}

// Each of two neighbouring triangles draws half of the line between them.
float edge_cover(ivec2 pixel, uint id) {
    PlacedCluster placed = cluster_of(id);
    mat3x4 clip = load_primitive(placed, id).clip;
    vec2 position = vec2(pixel) + 0.5;
    vec3 weights = corner_weights(clip, position, 0);
    vec3 across = corner_weights(clip, position + vec2(1.0, 0.0), 0) - weights;
    vec3 down = corner_weights(clip, position + vec2(0.0, 1.0), 0) - weights;
    vec3 pixels_away = weights * inversesqrt(max(across * across + down * down, 1e-30));
    return uses(placed.instance.features, FEATURE_POINTS | FEATURE_LINES) ? 0.0 : saturate(1.0 + largest(-pixels_away));
}

void main() {
    ivec2 pixel = place_in(frame.shaded);
    if (!contains(frame.shaded, pixel)) return;
    int index = index_in(frame.shaded, pixel);
    uvec2 seen = texelFetch(visibility, index_in(frame.drawn, pixel)).xy;
    if (option(OPTION_BLENDED) && texelFetch(fragment_counts, index).x != 0) {
        seen = texelFetch(fragments, int(texelFetch(fragment_starts, index).x)).yx;
    }
    if (seen.y == 0 || seen.x >= frame.first_particle_id) return;

    vec4 paint = decode_pixel(load_pixel(color, index));
    if (option(OPTION_NORMALS | OPTION_CLUSTERS)) {
        Surface surface = surface_at(facet_of(seen.x), pixel);
        float facing = 0.25 + 0.75 * abs(dot(surface.normal, surface.toward_eye));
        paint = option(OPTION_NORMALS) ? linear_from_srgb(vec4(0.5 + 0.5 * surface.normal, 1.0))
                                       : vec4(color_of(cluster_of(seen.x).cluster) * facing, 1.0);
    }
    if (option(OPTION_EDGES)) paint = mix(paint, vec4(EDGE_INK, 1.0), 0.92 * edge_cover(pixel, seen.x));
    store_pixel(color, index, encode_pixel(paint));
}
