// Paints the nearest mesh in each pixel by its normals or meshlets, and outlines its triangles.

#include "graph/dispatch.glsl"
#include "scene/material.glsl"

OPTION(shows_normals);
OPTION(shows_meshlets);
OPTION(shows_edges);
OPTION(has_fragments);
// Ids from this one on are not those of meshes.
PUSH(uint, id_end);
READS(VisibilityTexel, visibility);
READS(uint, fragment_counts);
READS(uint, fragment_starts);
READS(Fragment, fragments);
WRITES_IMAGE(color);

const vec3 EDGE_INK = vec3(0.01);

// The colour comes from addresses and not from the slot, which changes when levels of detail arrive.
vec3 color_of(Meshlet meshlet) {
    return 0.08 + 0.8 * unpack_bytes(hash_of(meshlet.primitives, meshlet.instance)).yzw;
}

// Each of two neighbouring triangles draws half of the line between them.
float edge_cover(ivec2 pixel, uint id) {
    PlacedMeshlet placed = meshlet_of(id);
    mat3x4 clip = load_primitive(placed, id).clip;
    vec2 position = vec2(pixel) + 0.5;
    vec3 weights = corner_weights(clip, position, 0);
    vec3 across = corner_weights(clip, position + vec2(1.0, 0.0), 0) - weights;
    vec3 down = corner_weights(clip, position + vec2(0.0, 1.0), 0) - weights;
    vec3 pixels_away = weights * inversesqrt(max(across * across + down * down, 1e-30));
    return uses(placed.instance.features, FEATURE_POINTS | FEATURE_LINES) ? 0.0 : saturate(1.0 + largest(-pixels_away));
}

void main() {
    ivec2 pixel = thread_coord(view.shaded);
    if (!contains(view.shaded, pixel)) return;
    int index = index_in(color_rect, pixel);
    uvec2 seen = texelFetch(visibility, index_in(view.drawn, pixel)).xy;
    if (has_fragments && texelFetch(fragment_counts, index).x != 0) {
        seen = texelFetch(fragments, int(texelFetch(fragment_starts, index).x)).yx;
    }
    if (seen.y == 0 || seen.x >= id_end) return;

    vec4 paint = decode_pixel(load_pixel(color, index));
    if (shows_normals || shows_meshlets) {
        Surface surface = surface_at(load_with_attributes(seen.x), pixel);
        float facing = 0.25 + 0.75 * abs(dot(surface.normal, surface.toward_eye));
        paint = shows_normals ? linear_from_srgb(vec4(0.5 + 0.5 * surface.normal, 1.0))
                                       : vec4(color_of(meshlet_of(seen.x).meshlet) * facing, 1.0);
    }
    if (shows_edges) paint = mix(paint, vec4(EDGE_INK, 1.0), 0.92 * edge_cover(pixel, seen.x));
    store_pixel(color, index, encode_pixel(paint));
}
