// Octahedral encoding of unit vectors (Cigolle and others, 2014), with +Y at the square's centre.

vec2 fold_corners(vec2 p) {
    return (1.0 - abs(p.yx)) * mix(vec2(-1.0), vec2(1.0), greaterThanEqual(p, vec2(0.0)));
}

vec2 octahedral_from_direction(vec3 d) {
    vec2 p = d.xz / max(abs(d.x) + abs(d.y) + abs(d.z), 1e-30);
    return mix(p, fold_corners(p), bvec2(d.y < 0.0));
}

uint pack_direction(vec3 d) { return packSnorm2x16(octahedral_from_direction(d)); }

vec3 unpack_direction(uint word) {
    vec2 p = vec2(int(word << 16) >> 16, int(word) >> 16) * (1.0 / 32767.0);
    float y = 1.0 - abs(p.x) - abs(p.y);
    p = mix(p, fold_corners(p), bvec2(y < 0.0));
    return normalize(vec3(p.x, y, p.y));
}
