//! The functions that a file defines, and the modules that it depends on.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use itertools::Itertools;
use judge_core::language::Language;
use tree_sitter::Node;

use super::python_imports::list_imports;
use super::python_scope::ModuleScope;
use super::tree::{SyntaxTree, is_comment, list_children, walk};

/// Bodies of nested functions are scanned once for each enclosing function, so depth is limited.
const MAX_FUNCTION_DEPTH: usize = 8;
/// The class whose method may stand in for a top-level Python function.
pub(super) const SOLUTION_CLASS: &str = "Solution";
const AVAILABLE_CRATES: [&str; 5] = ["std", "core", "alloc", "rand", "self"];

#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// In source order, including nested functions and methods.
    pub functions: Vec<Function>,
    /// The names that Python assigns at module level, as in `greedy = np.argmax`.
    pub assigned_names: Vec<String>,
    /// The names that Python imports at module level, in no order.
    pub imported_names: Vec<String>,
    /// Python's imports. For Rust, the undeclared modules and unavailable crates that it uses.
    pub dependencies: Vec<Dependency>,
    /// The source has a syntax error, so the other fields may be incomplete.
    pub has_errors: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: String,
    /// The parameter names, without leading underscores, and without `self` or `cls`.
    pub params: Vec<String>,
    /// False inside another function, a class, an `impl` block, a trait or a module.
    pub is_top_level: bool,
    /// True for a method of a top-level `class Solution`.
    pub is_solution_method: bool,
    /// The body has no statement other than `todo!()`, `raise NotImplementedError` or the like.
    pub is_placeholder: bool,
    /// The number of lines of the body that hold code.
    pub body_line_count: usize,
    /// The line numbers of the definition, starting at 1.
    pub lines: RangeInclusive<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dependency {
    /// The first segment of the module's path.
    pub name: String,
    /// The syntax refers to another file of the project, as `use crate::x` and `from . import x` do.
    pub is_relative: bool,
}

impl Outline {
    pub fn parse(source: &str, language: Language) -> Self {
        let Some(tree) = SyntaxTree::parse(source, language) else {
            return Self {
                has_errors: true,
                ..Self::default()
            };
        };
        let mut outline = Self {
            functions: list_functions(&tree),
            has_errors: tree.root().has_error(),
            ..Self::default()
        };
        if language == Language::Rust {
            outline.dependencies = list_rust_dependencies(&tree);
        } else {
            outline.dependencies = list_python_dependencies(&tree);
            let scope = ModuleScope::new(&tree);
            outline.assigned_names = scope.list_assigned_names();
            outline.imported_names = scope.list_imported_names();
        }
        outline
    }

    /// Returns the last top-level function called `name`, which in Python replaces earlier ones, or
    /// else the method of `class Solution`.
    pub fn find_function(&self, name: &str) -> Option<&Function> {
        self.functions
            .iter()
            .filter(|function| function.name == name)
            .filter(|function| function.is_top_level || function.is_solution_method)
            .max_by_key(|function| function.is_top_level)
    }
}

fn list_functions(tree: &SyntaxTree) -> Vec<Function> {
    let mut functions = Vec::new();
    // The scopes that enclose the current node.
    let mut scopes: Vec<Node> = Vec::new();
    walk(tree.root(), |node| {
        while scopes
            .pop_if(|scope| scope.end_byte() <= node.start_byte())
            .is_some()
        {}
        match node.kind() {
            "function_definition" | "function_item" => {
                functions.push(Function {
                    is_top_level: scopes.is_empty(),
                    is_solution_method: matches!(scopes[..], [scope] if is_solution_class(tree, scope)),
                    ..describe_function(tree, node)
                });
                scopes.push(node);
            }
            "class_definition" | "impl_item" | "trait_item" | "mod_item" => scopes.push(node),
            _ => {}
        }
        scopes.len() <= MAX_FUNCTION_DEPTH
    });
    functions
}

fn is_solution_class(tree: &SyntaxTree, node: Node) -> bool {
    node.kind() == "class_definition" && tree.field_text(node, "name") == SOLUTION_CLASS
}

/// Leaves the fields that depend on the enclosing scope false.
pub(super) fn describe_function(tree: &SyntaxTree, node: Node) -> Function {
    let statements = node
        .child_by_field_name("body")
        .map(list_children)
        .unwrap_or_default();
    let mut params = Vec::new();
    for name in list_parameter_names(tree, node) {
        params.push(name.trim_start_matches('_').to_owned());
    }
    let has_only_placeholders = statements
        .iter()
        .all(|statement| is_placeholder(tree.text(*statement)));
    Function {
        name: tree.field_text(node, "name").to_owned(),
        params,
        is_top_level: false,
        is_solution_method: false,
        is_placeholder: has_only_placeholders && !node.has_error(),
        body_line_count: count_code_lines(&statements),
        lines: node.start_position().row + 1..=node.end_position().row + 1,
    }
}

pub(super) fn list_parameter_names<'a>(tree: &SyntaxTree<'a>, function: Node) -> Vec<&'a str> {
    let Some(parameters) = function.child_by_field_name("parameters") else {
        return Vec::new();
    };
    let mut names = Vec::new();
    for parameter in list_children(parameters) {
        if matches!(
            parameter.kind(),
            "attribute_item" | "keyword_separator" | "positional_separator"
        ) {
            continue;
        }
        let pattern = tree.text(parameter).split([':', '=']).next();
        names.extend(pattern.and_then(|pattern| pattern.split_whitespace().last()));
    }
    if matches!(names[..], ["self" | "cls", ..]) {
        names.remove(0);
    }
    names
}

fn is_placeholder(statement: &str) -> bool {
    let prefixes = ["todo!", "unimplemented!", "raise NotImplementedError"];
    matches!(statement, "pass" | "...")
        || prefixes.iter().any(|prefix| statement.starts_with(prefix))
}

fn count_code_lines(statements: &[Node]) -> usize {
    let mut rows = HashSet::new();
    for statement in statements {
        walk(*statement, |node| {
            if is_comment(node) {
                return false;
            }
            if node.is_named() {
                rows.insert(node.start_position().row);
            }
            true
        });
    }
    rows.len()
}

pub(super) fn list_python_dependencies(tree: &SyntaxTree) -> Vec<Dependency> {
    let mut dependencies = Vec::new();
    walk(tree.root(), |node| {
        for import in list_imports(tree, node) {
            dependencies.push(Dependency {
                name: import.get_package().to_owned(),
                is_relative: import.path.level > 0,
            });
        }
        true
    });
    dependencies
}

fn list_rust_dependencies(tree: &SyntaxTree) -> Vec<Dependency> {
    let items = list_children(tree.root());
    let mut local_names = HashSet::from(AVAILABLE_CRATES);
    for item in &items {
        if item.kind() == "mod_item" || item.child_by_field_name("body").is_some() {
            local_names.insert(tree.field_text(*item, "name"));
        }
    }
    let mut dependencies = Vec::new();
    for item in items {
        let path = match item.kind() {
            "extern_crate_declaration" => tree.field_text(item, "name"),
            "use_declaration" => tree.field_text(item, "argument"),
            _ => continue,
        };
        let segments = path
            .split(|character: char| !character.is_alphanumeric() && character != '_')
            .filter(|segment| !segment.is_empty())
            .collect_vec();
        let (name, is_relative) = match segments[..] {
            ["crate" | "super", name, ..] => (name, true),
            [name, ..] => (name, false),
            [] => continue,
        };
        if !local_names.contains(name) {
            dependencies.push(Dependency {
                name: name.to_owned(),
                is_relative,
            });
        }
    }
    dependencies
}
