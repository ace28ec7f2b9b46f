//! The encoder that reads binary signatures.
