"""Times splitframe through every interface, beside F3D. `scripts/benchmark` runs it."""
