// The oil in a pump's barrel. Pressure holds each particle on top of all that came in after it.

// The steps of one lifetime, up to the frame's.
READS(ParticleMoment, moments);
OPTION(is_pumped);

const float JET_LENGTH = 0.4, FUNNEL_LENGTH = 0.55, CORE_LEAD = 0.12, LEASH = 0.13;

ParticleMoment moment_at(uint index) {
    int at = int(index * ParticleMoment_TEXELS);
    return decode_ParticleMoment(uvec4[](texelFetch(moments, at), texelFetch(moments, at + 1)));
}

// Each of these rises with a particle's age.
struct Standing {
    float height;
    // How far the travelling valve has drawn it in, from 0 to 1, and the height that this adds.
    float funnel;
    float lift;
};

Standing standing_of(ParticleMoment moment, uint serial) {
    precise float height = float(int(moment.born - serial)) * moment.rise;
    precise float funnel = moment.discharge * saturate(1.0 - (moment.level - height) * (1.0 / FUNNEL_LENGTH));
    precise float lift = funnel * (moment.ceiling - moment.level + CORE_LEAD);
    return Standing(height, funnel, lift);
}

// `lane` is its place on the unit disc. The near half is cut away, like the barrel's.
vec3 place_in_column(ParticleMoment moment, Standing s, vec2 lane) {
    precise float jet = min(s.height * (1.0 / JET_LENGTH), 1.0);
    precise float radius = (particles.inlet_radius + (particles.column_radius - particles.inlet_radius) * jet) * (1.0 - 0.9 * s.funnel);
    precise float lead = CORE_LEAD * moment.inflow * jet * (0.5 - dot(lane, lane));
    precise vec3 place = vec3(lane.x * radius, s.height + lead + s.lift, -abs(lane.y) * radius);
    return place;
}

// The corners of a box that it never leaves, by which it can be culled without being stepped.
mat2x3 leash_of(ParticleMoment moment, Standing s) {
    precise float low = s.height - LEASH, high = min(s.height + s.lift + LEASH, moment.ceiling);
    return mat2x3(vec3(-particles.column_radius, low, -particles.column_radius), vec3(particles.column_radius, high, particles.inlet_radius));
}
