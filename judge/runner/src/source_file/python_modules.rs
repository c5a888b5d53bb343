//! Finds the files that a Python solution imports, as the interpreter would from its project.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;

use super::project::{PACKAGE_FILE, Project};
use crate::syntax::{ImportPath, PythonImports};

/// The standard library, the array libraries and the driver. The driver shares its process with
/// the solution, so a file with one of these names must not replace the module.
const RESERVED_MODULES: &str = include_str!("reserved_modules.txt");

struct ModuleFinder<'a, 'b> {
    project: &'a mut Project<'b>,
    search_path: Vec<PathBuf>,
    entry_module: Option<String>,
    loaded_names: HashSet<String>,
}

/// Adds the modules to `project`. Returns the entry's own module name, if it needs one.
pub(super) fn load_modules(project: &mut Project) -> Result<Option<String>> {
    let imports = PythonImports::parse(&project.entry.source);
    let entry_path = project.get_entry_path();
    let mut finder = ModuleFinder {
        search_path: build_search_path(project, &imports.search_directories),
        project,
        entry_module: None,
        loaded_names: HashSet::new(),
    };
    if imports.paths.iter().any(|path| path.level > 0) {
        finder.load_entry_packages(&entry_path)?;
    }
    let entry_module = finder.entry_module.clone().unwrap_or_default();
    finder.load_imports(&entry_path, &entry_module, &imports)?;
    let mut index = 0;
    while let Some(file) = finder.project.modules.get(index) {
        index += 1;
        let path = file.path.clone();
        let module = file.module.clone().unwrap_or_default();
        let imports = PythonImports::parse(&file.source);
        finder.load_imports(&path, &module, &imports)?;
    }
    Ok(finder.entry_module)
}

/// Lists the entry's directory and its ancestors in the project, each with its `src`, then the
/// entry's additions to `sys.path`, and last the root's parent, in which the root is a package.
fn build_search_path(project: &Project, added_directories: &[String]) -> Vec<PathBuf> {
    let mut directories = Vec::new();
    for ancestor in project.entry_directory.ancestors() {
        if ancestor.starts_with(&project.root) {
            directories.extend([ancestor.to_owned(), ancestor.join("src")]);
        }
    }
    for directory in added_directories {
        directories.extend(project.entry_directory.join(directory).canonicalize());
    }
    directories.retain(|directory| directory.is_dir() && directory.starts_with(&project.root));
    directories.extend(project.root.parent().map(Path::to_owned));
    directories.into_iter().unique().collect()
}

impl ModuleFinder<'_, '_> {
    /// Names the entry as a module of its outermost package, so that relative imports work.
    fn load_entry_packages(&mut self, entry_path: &Path) -> Result<()> {
        let mut directories = entry_path.ancestors().skip(1).collect_vec();
        directories.retain(|directory| directory.starts_with(&self.project.root));
        directories.reverse();
        let top_index = directories
            .iter()
            .position(|directory| self.project.contains_source(&directory.join(PACKAGE_FILE)))
            .unwrap_or(0);
        let mut name = String::new();
        for directory in &directories[top_index..] {
            name = join_names(&name, &convert_to_segment(directory));
            if is_reserved(&name) {
                name.push('_');
            }
            let package_path = directory.join(PACKAGE_FILE);
            if package_path != entry_path && self.project.contains_source(&package_path) {
                self.load_file(&package_path, &name)?;
            }
        }
        if !entry_path.ends_with(PACKAGE_FILE) {
            name = join_names(&name, &convert_to_segment(&entry_path.with_extension("")));
        }
        self.loaded_names.insert(name.clone());
        self.entry_module = Some(name);
        Ok(())
    }

    /// `importer` is the file that holds `imports`, and `module` is its name.
    fn load_imports(
        &mut self,
        importer: &Path,
        module: &str,
        imports: &PythonImports,
    ) -> Result<()> {
        for import in &imports.paths {
            if import.level == 0 {
                if !import
                    .segments
                    .first()
                    .is_some_and(|name| is_reserved(name))
                {
                    self.load_path(importer, self.search_path.clone(), String::new(), import)?;
                }
            } else if let Some(package) = import.find_base(module, importer.ends_with(PACKAGE_FILE))
                && let Some(directory) = importer.ancestors().nth(import.level)
            {
                self.load_path(importer, vec![directory.to_owned()], package, import)?;
            }
        }
        Ok(())
    }

    /// Loads each module along `import`, starting in the package `name` with its `directories`.
    fn load_path(
        &mut self,
        importer: &Path,
        mut directories: Vec<PathBuf>,
        mut name: String,
        import: &ImportPath,
    ) -> Result<()> {
        for segment in &import.segments {
            let is_top_level = name.is_empty();
            name = join_names(&name, segment);
            for directory in &mut directories {
                directory.push(segment);
            }
            let path = directories
                .iter()
                .flat_map(|stem| [stem.join(PACKAGE_FILE), stem.with_added_extension("py")])
                // In `models/transformers.py`, `import transformers` means the library.
                .filter(|path| !is_top_level || path != importer || path.ends_with(PACKAGE_FILE))
                .find(|path| self.project.contains_source(path));
            if let Some(path) = path {
                self.load_file(&path, &name)?;
                directories.retain(|directory| path.parent() == Some(directory));
            }
            // A directory without `__init__.py` is part of a namespace package.
            directories.retain(|directory| directory.is_dir());
            if directories.is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn load_file(&mut self, path: &Path, name: &str) -> Result<()> {
        if !self.loaded_names.insert(name.to_owned()) {
            return Ok(());
        }
        if self.entry_module.is_none() && path == self.project.get_entry_path() {
            self.entry_module = Some(name.to_owned());
            return Ok(());
        }
        self.project.add_module(path, Some(name.to_owned()))
    }
}

fn is_reserved(name: &str) -> bool {
    RESERVED_MODULES
        .split_whitespace()
        .any(|reserved| reserved == name)
}

fn join_names(package: &str, segment: &str) -> String {
    if package.is_empty() {
        return segment.to_owned();
    }
    format!("{package}.{segment}")
}

fn convert_to_segment(path: &Path) -> String {
    let name = path.file_name().unwrap_or("root".as_ref());
    name.to_string_lossy().replace('.', "_")
}
