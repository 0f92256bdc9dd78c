//! Files in, scenes out.
