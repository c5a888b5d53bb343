//! JSON and TOML files whose `format` field gives their version.

use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::write_atomically;

/// The `format` of every TOML file in a workspace.
const TOML_FORMAT: u32 = 1;
const MAX_FILE_MIB: u64 = 256;

#[derive(Debug, thiserror::Error)]
pub(crate) enum StorageError {
    #[error("{} is damaged: {reason}.", path.display())]
    Damaged { path: PathBuf, reason: String },
    #[error(
        "cannot read {}: it has format {actual}, and this judge reads format {supported}. \
         Upgrade the judge to use it.",
        path.display()
    )]
    NewerFormat {
        path: PathBuf,
        actual: u32,
        supported: u32,
    },
    /// The message includes the path, because the error comes from `fs_err`.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl StorageError {
    fn from_damage(path: &Path, reason: String) -> Self {
        let path = path.to_owned();
        Self::Damaged { path, reason }
    }

    pub(crate) fn is_damaged(&self) -> bool {
        matches!(self, Self::Damaged { .. })
    }

    /// Appends `advice` if the file is damaged. The other errors state their own next step.
    pub(crate) fn with_recovery_advice(self, advice: &str) -> anyhow::Error {
        if self.is_damaged() {
            return anyhow!("{self}\n{advice}");
        }
        self.into()
    }
}

#[derive(Clone, Copy)]
enum Syntax {
    Json,
    Toml,
}

impl Syntax {
    fn deserialize_header(self, text: &str) -> Result<Header, String> {
        match self {
            Self::Json => serde_json::from_str(text).map_err(|error| error.to_string()),
            Self::Toml => toml::from_str(text).map_err(|error| format_toml_error(text, &error)),
        }
    }

    /// `T` gets the `format` field of a JSON file, and not that of a TOML file.
    fn deserialize_contents<T: DeserializeOwned>(self, text: &str) -> Result<T, String> {
        match self {
            Self::Json => serde_json::from_str(text).map_err(|error| error.to_string()),
            Self::Toml => {
                let to_reason = |error| format_toml_error(text, &error);
                let mut table: toml::Table = text.parse().map_err(to_reason)?;
                table.remove("format");
                table.try_into().map_err(to_reason)
            }
        }
    }
}

fn format_toml_error(text: &str, error: &toml::de::Error) -> String {
    match error.span() {
        Some(span) => format!(
            "line {}: {}",
            find_line_number(text, span.start),
            error.message()
        ),
        None => error.to_string().trim().replace('\n', " "),
    }
}

/// Returns the 1-based number of the line that holds the byte at `offset`.
pub(crate) fn find_line_number(text: &str, offset: usize) -> usize {
    let preceding_bytes = text.bytes().take(offset);
    1 + preceding_bytes.filter(|byte| *byte == b'\n').count()
}

#[derive(Deserialize)]
struct Header {
    format: Option<u32>,
}

/// Checks `format` first, so that a newer file is not reported as damaged.
fn read_versioned<T: DeserializeOwned>(
    path: &Path,
    syntax: Syntax,
    supported: u32,
) -> Result<T, StorageError> {
    let to_error = |reason| StorageError::from_damage(path, reason);
    let file = fs_err::File::open(path)?;
    let max_bytes = MAX_FILE_MIB << 20;
    if file.metadata()?.len() > max_bytes {
        return Err(to_error(format!("it is larger than {MAX_FILE_MIB} MiB")));
    }
    let mut bytes = Vec::new();
    file.take(max_bytes).read_to_end(&mut bytes)?;
    let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);

    let header = syntax.deserialize_header(&text).map_err(to_error)?;
    match header.format {
        Some(actual) if actual == supported => syntax.deserialize_contents(&text).map_err(to_error),
        Some(actual) if actual > supported => Err(StorageError::NewerFormat {
            path: path.to_owned(),
            actual,
            supported,
        }),
        _ => Err(to_error(format!("its `format` must be {supported}"))),
    }
}

pub(crate) fn read_json<T: DeserializeOwned>(
    path: &Path,
    supported_format: u32,
) -> Result<T, StorageError> {
    read_versioned(path, Syntax::Json, supported_format)
}

/// Returns `None` if there is no such file.
pub(crate) fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, StorageError> {
    match read_versioned(path, Syntax::Toml, TOML_FORMAT) {
        Err(StorageError::Io(error)) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// Writes `value` atomically, after a `format` line.
pub(crate) fn write_toml(path: &Path, value: &impl Serialize) -> Result<()> {
    let text = toml::to_string(value)?;
    write_atomically(path, |writer| {
        Ok(write!(writer, "format = {TOML_FORMAT}\n{text}")?)
    })
}

/// Writes indented JSON with a final newline.
pub(crate) fn serialize_json(value: &impl Serialize, writer: &mut dyn Write) -> Result<()> {
    serde_json::to_writer_pretty(&mut *writer, value)?;
    Ok(writeln!(writer)?)
}

/// Converts `time` to the form in which files store it.
pub(crate) fn to_unix_seconds(time: SystemTime) -> u64 {
    let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH);
    since_epoch.unwrap_or_default().as_secs()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Settings {
        seed: u32,
    }

    fn read_settings(text: &str, syntax: Syntax) -> Result<Settings, StorageError> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        read_versioned(file.path(), syntax, 1)
    }

    #[test]
    fn toml_round_trips_and_a_missing_file_is_none() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("judge.toml");
        assert_eq!(read_toml::<Settings>(&path).unwrap(), None);
        write_toml(&path, &Settings { seed: 7 }).unwrap();
        assert_eq!(read_toml(&path).unwrap(), Some(Settings { seed: 7 }));
    }

    #[test]
    fn newer_format_is_distinguished_from_damage() {
        for (text, syntax) in [
            ("format = 2", Syntax::Toml),
            (r#"{"format": 2}"#, Syntax::Json),
        ] {
            let error = read_settings(text, syntax).unwrap_err();
            assert!(matches!(error, StorageError::NewerFormat { actual: 2, .. }));
        }
        for (text, syntax) in [("seed = 1", Syntax::Toml), (r#"{"form"#, Syntax::Json)] {
            assert!(read_settings(text, syntax).unwrap_err().is_damaged());
        }
        let error = read_settings("\u{FEFF}format = 1\r\nseed = x", Syntax::Toml).unwrap_err();
        assert!(error.to_string().contains("damaged: line 2"), "{error}");
    }
}
