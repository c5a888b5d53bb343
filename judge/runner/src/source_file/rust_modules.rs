//! Finds the files of a Rust solution's `mod` declarations, as rustc would.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use judge_core::language::Language;

use super::project::Project;
use crate::syntax::{ModuleDeclaration, Outline, list_module_declarations};

/// A file whose declarations are yet to be followed.
struct PendingFile {
    path: PathBuf,
    /// The directory in which its child modules lie.
    child_directory: PathBuf,
    declarations: Vec<ModuleDeclaration>,
}

/// Adds the modules to `project`. A declaration without a file is left for rustc to report.
pub(super) fn load_modules(project: &mut Project) -> Result<()> {
    let mut declarations = list_module_declarations(&project.entry.source);
    declarations.extend(list_implied_declarations(&project.entry.source));
    let mut pending_files = vec![PendingFile {
        path: project.get_entry_path(),
        child_directory: project.entry_directory.clone(),
        declarations,
    }];
    let mut loaded_paths = HashSet::from([project.get_entry_path()]);
    while let Some(parent) = pending_files.pop() {
        for declaration in &parent.declarations {
            for path in list_candidate_paths(&parent, declaration) {
                // The build directory mirrors the entry's directory, and nothing above it.
                let is_below_entry = path.starts_with(&project.entry_directory)
                    && !path.components().any(|part| part == Component::ParentDir);
                if !is_below_entry
                    || !project.contains_source(&path)
                    || !loaded_paths.insert(path.clone())
                {
                    continue;
                }
                let module = declaration.is_implied.then(|| declaration.name.clone());
                project.add_module(&path, module)?;
                let source = &project.modules[project.modules.len() - 1].source;
                let owns_directory = declaration.path.is_some() || path.ends_with("mod.rs");
                pending_files.push(PendingFile {
                    child_directory: if owns_directory {
                        get_directory(&path).to_owned()
                    } else {
                        path.with_extension("")
                    },
                    declarations: list_module_declarations(source),
                    path,
                });
            }
        }
    }
    Ok(())
}

/// In a Cargo project, `main.rs` declares the modules that the entry names in `use crate::…`.
fn list_implied_declarations(source: &str) -> Vec<ModuleDeclaration> {
    let mut declarations = Vec::new();
    for dependency in Outline::parse(source, Language::Rust).dependencies {
        if dependency.is_relative {
            declarations.push(ModuleDeclaration {
                name: dependency.name,
                is_implied: true,
                ..ModuleDeclaration::default()
            });
        }
    }
    declarations
}

fn list_candidate_paths(parent: &PendingFile, declaration: &ModuleDeclaration) -> Vec<PathBuf> {
    let mut directory = parent.child_directory.clone();
    directory.extend(&declaration.inline_parents);
    match &declaration.path {
        Some(path) if declaration.inline_parents.is_empty() => {
            vec![get_directory(&parent.path).join(path)]
        }
        Some(path) => vec![directory.join(path)],
        None => {
            let stem = directory.join(&declaration.name);
            vec![stem.with_added_extension("rs"), stem.join("mod.rs")]
        }
    }
}

fn get_directory(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
