// Which view of a batch an invocation works on.
//
// One dispatch serves all views: its third dimension counts them. Every list and per-pixel buffer
// holds one stretch for each view, which `index_in` and the macros in `lists.glsl` pick.

GLOBAL;
// Without it there is one view, and finding its data costs nothing.
OPTION(is_batched);

#ifdef COMPUTE
uint batch_index = gl_WorkGroupID.z;
#else
uint batch_index;
#endif
#define view_index (is_batched ? batch_index : 0u)
