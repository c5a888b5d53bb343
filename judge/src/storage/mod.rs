//! How the judge writes files: atomically, with a format version, and never over a user's work.

mod atomic_file;
mod output_guard;
mod resolve;
mod versioned_file;

pub(crate) use atomic_file::{
    PendingFile, create_if_absent, create_numbered_backup, write_atomically,
};
pub(crate) use output_guard::{OutputKind, ensure_replaceable, is_source_path, write_output};
pub(crate) use resolve::{normalise_path, resolve_path};
pub(crate) use versioned_file::{
    find_line_number, read_json, read_toml, serialize_json, to_unix_seconds, write_toml,
};
