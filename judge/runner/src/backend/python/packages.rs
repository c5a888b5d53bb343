//! Finds the installed packages by listing the directories of the module path.

use std::fs;
use std::path::PathBuf;

use itertools::Itertools;

/// Returns the sorted entry names of each directory in `module_paths`. They include one
/// `NAME-VERSION.dist-info` for each installed package.
pub(super) fn list_module_entries(module_paths: &[PathBuf]) -> Vec<String> {
    let mut names = Vec::new();
    for entries in module_paths.iter().flat_map(fs::read_dir) {
        let entry_names = entries
            .flatten()
            .map(|entry| entry.file_name().to_string_lossy().into_owned());
        names.extend(entry_names.filter(|name| name != "__pycache__").sorted());
    }
    names
}

/// Returns true if one of `module_entries` is the metadata of the package in `requirement`.
pub(super) fn is_installed(requirement: &str, module_entries: &[String]) -> bool {
    list_package_names(module_entries).contains(&parse_package_name(requirement))
}

/// Returns the normalised name of each package whose metadata is among `module_entries`.
pub(super) fn list_package_names(module_entries: &[String]) -> Vec<String> {
    let mut names = Vec::new();
    for entry in module_entries {
        if let Some((stem, "dist-info" | "egg-info")) = entry.rsplit_once('.') {
            let name = stem.split_once('-').map_or(stem, |(name, _version)| name);
            names.push(parse_package_name(name));
        }
    }
    names
}

/// Returns the name that starts `requirement`, normalised as in PEP 503.
fn parse_package_name(requirement: &str) -> String {
    const SEPARATORS: [char; 3] = ['-', '_', '.'];
    let name: String = requirement
        .trim_start()
        .chars()
        .take_while(|character| character.is_ascii_alphanumeric() || SEPARATORS.contains(character))
        .collect();
    let mut words = name.split(SEPARATORS).filter(|word| !word.is_empty());
    words.join("-").to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requirements_match_metadata_by_normalised_name() {
        let entries = [
            "scikit_learn-1.5.0.dist-info",
            "PyYAML-6.0.egg-info",
            "six.egg-info",
            "torch",
        ]
        .map(String::from);
        for requirement in [
            "scikit-learn",
            "Scikit.Learn[docs] >=1.2",
            "pyyaml==6.0",
            "six",
        ] {
            assert!(is_installed(requirement, &entries), "{requirement}");
        }
        for requirement in ["scikit", "torch", "sixty"] {
            assert!(!is_installed(requirement, &entries), "{requirement}");
        }
    }
}
