//! Python's import statements.

use itertools::Itertools;
use judge_core::language::Language;
use tree_sitter::Node;

use super::tree::{SyntaxTree, list_children, walk};

const MAX_SEARCH_DIRECTORY_COUNT: usize = 16;

/// What an import names: `from ..a import b` has level 2 and the segments `a` and `b`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ImportPath {
    /// The number of leading dots.
    pub level: usize,
    pub segments: Vec<String>,
}

impl ImportPath {
    /// Returns the package from which a relative import in `module` starts.
    pub(crate) fn find_base(&self, module: &str, is_package: bool) -> Option<String> {
        let mut package = module;
        for _ in usize::from(is_package)..self.level {
            (package, _) = package.rsplit_once('.')?;
        }
        Some(package.to_owned())
    }
}

/// The imports of a file, at any depth.
#[derive(Default)]
pub(crate) struct PythonImports {
    pub paths: Vec<ImportPath>,
    /// The string literals in calls such as `sys.path.append("lib")`.
    pub search_directories: Vec<String>,
}

impl PythonImports {
    pub(crate) fn parse(source: &str) -> Self {
        let Some(tree) = SyntaxTree::parse(source, Language::Python) else {
            return Self::default();
        };
        let mut paths = Vec::new();
        let mut search_directories = Vec::new();
        // The end offset of the last call of a method of `sys.path`.
        let mut call_end = 0;
        walk(tree.root(), |node| {
            match node.kind() {
                "call" if tree.field_text(node, "function").starts_with("sys.path.") => {
                    call_end = node.end_byte();
                }
                "string_content" if node.start_byte() < call_end => {
                    search_directories.push(tree.text(node).to_owned());
                }
                _ => paths.extend(list_imports(&tree, node).into_iter().map(|item| item.path)),
            }
            true
        });
        search_directories.truncate(MAX_SEARCH_DIRECTORY_COUNT);
        Self {
            paths: paths.into_iter().unique().collect(),
            search_directories,
        }
    }
}

pub(super) struct Import<'a> {
    /// The name that the statement binds, or `*`.
    pub name: &'a str,
    pub path: ImportPath,
    /// True for `import a.b`, which binds `a` alone.
    pub binds_first_segment: bool,
    pub start_byte: usize,
}

impl Import<'_> {
    /// Returns the first segment of the module's path.
    pub(super) fn get_package(&self) -> &str {
        self.path.segments.first().map_or("", String::as_str)
    }
}

/// Returns the bindings of `node` if it is an import statement, and otherwise nothing.
pub(super) fn list_imports<'a>(tree: &SyntaxTree<'a>, node: Node) -> Vec<Import<'a>> {
    if !matches!(node.kind(), "import_statement" | "import_from_statement") {
        return Vec::new();
    }
    let module_node = node.child_by_field_name("module_name");
    let module = tree.field_text(node, "module_name");
    let mut imports = Vec::new();
    for child in list_children(node) {
        let (path, name) = match child.kind() {
            _ if Some(child) == module_node => continue,
            "aliased_import" => (
                tree.field_text(child, "name"),
                tree.field_text(child, "alias"),
            ),
            "dotted_name" => (tree.text(child), tree.text(child)),
            "wildcard_import" => ("", "*"),
            _ => continue,
        };
        let segments = split_dotted_name(module).chain(split_dotted_name(path));
        imports.push(Import {
            name: split_dotted_name(name).next().unwrap_or(name),
            path: ImportPath {
                level: module.len() - module.trim_start_matches('.').len(),
                segments: segments.map(str::to_owned).collect(),
            },
            binds_first_segment: module_node.is_none() && child.kind() == "dotted_name",
            start_byte: node.start_byte(),
        });
    }
    imports
}

/// Returns the identifiers of `name`. None holds a path separator, even after a syntax error.
pub(super) fn split_dotted_name(name: &str) -> impl Iterator<Item = &str> {
    name.split(|character: char| character.is_ascii() && !is_ascii_name_character(character))
        .filter(|segment| !segment.is_empty())
}

fn is_ascii_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}
