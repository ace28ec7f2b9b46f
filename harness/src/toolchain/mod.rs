//! Finding and running compilers.
