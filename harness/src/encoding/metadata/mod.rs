//! The encoder that sees only declarations.
