//! This crate as a standalone Cargo project.

/// Each file's path in the project, and its text.
pub const SOURCE_FILES: [(&str, &str); 9] = [
    ("Cargo.toml", include_str!("Cargo.toml.in")),
    ("Cargo.lock", include_str!("Cargo.lock.in")),
    ("lib.rs", include_str!("lib.rs")),
    ("model.rs", include_str!("model.rs")),
    ("print_macros.rs", include_str!("print_macros.rs")),
    ("protocol.rs", include_str!("protocol.rs")),
    ("rng.rs", include_str!("rng.rs")),
    ("server.rs", include_str!("server.rs")),
    ("value.rs", include_str!("value.rs")),
];
