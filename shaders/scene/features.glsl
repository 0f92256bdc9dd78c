// The features of meshes and materials that a pipeline must handle. A software device runs both
// sides of every branch, so the others are compiled out.

CONSTANT(used_features);
// Sampling is also left out of the source, or drivers would spend most of their time inlining it.
SWITCH(IS_TEXTURED);

#define uses(features, bits) ((used_features & (bits)) != 0 && ((features) & (bits)) != 0)
