//! The languages in which a kata can be solved.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Rust,
    /// Python with NumPy
    Python,
    /// Python with PyTorch
    Torch,
}

impl Language {
    pub const ALL: [Self; 3] = [Self::Rust, Self::Python, Self::Torch];

    /// Uses only the file extension, so it never returns `Torch`.
    pub fn from_path(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        let matches = |language: &Self| extension.eq_ignore_ascii_case(language.extension());
        Self::ALL.into_iter().find(matches)
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Rust => "rs",
            Self::Python | Self::Torch => "py",
        }
    }

    /// The name of a file in a kata's directory, such as `starter.rs` or `solution_torch.py`.
    pub fn file_name(self, stem: &str) -> String {
        let suffix = if self == Self::Torch { "_torch" } else { "" };
        format!("{stem}{suffix}.{}", self.extension())
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Rust => "rust",
            Self::Python => "python",
            Self::Torch => "torch",
        })
    }
}
