//! Timings in, regions out.
