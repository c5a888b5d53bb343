//! Follows names from a Python function to the code that it uses, across modules.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use judge_core::language::Language;
use tree_sitter::Node;

use super::normalise_node;
use super::outline::{SOLUTION_CLASS, describe_function};
use super::python_imports::{Import, split_dotted_name};
use super::python_scope::ModuleScope;
use super::tree::{SyntaxTree, list_children};

/// Bounds the imports that are followed for one name, since modules may import each other.
const MAX_LOOKUP_COUNT: usize = 256;

/// A file of a Python program. The first of a list is the entry.
#[derive(Clone, Copy, Default)]
pub(crate) struct PythonModule<'a> {
    /// Empty for an entry that nothing imports.
    pub name: &'a str,
    pub is_package: bool,
    pub source: &'a str,
}

/// A node, and the index of its module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Code<'a> {
    pub module_index: usize,
    pub node: Node<'a>,
}

/// The code and packages that some code refers to, directly or through global names.
#[derive(Default)]
pub(super) struct References<'a> {
    /// The starting nodes, and then the definitions in breadth-first order.
    pub definitions: Vec<Code<'a>>,
    /// The imported packages that are not part of the program.
    pub packages: BTreeSet<String>,
}

/// A kata's function.
pub(super) struct Target<'a> {
    pub function: Code<'a>,
    /// `function`, or `class Solution` if it is a method.
    pub container: Code<'a>,
}

/// A dotted name to be resolved in one module's global scope.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Lookup {
    module_index: usize,
    segments: Vec<String>,
}

pub(super) struct Program<'a> {
    modules: &'a [PythonModule<'a>],
    pub scopes: Vec<ModuleScope<'a>>,
    indices_by_name: HashMap<&'a str, usize>,
}

/// Calls `analyse` on the parsed `modules`. Returns `None` if one of them cannot be parsed.
pub(super) fn analyse_program<T>(
    modules: &[PythonModule],
    analyse: impl FnOnce(&Program) -> T,
) -> Option<T> {
    let mut trees = Vec::new();
    let mut indices_by_name = HashMap::new();
    for (index, module) in modules.iter().enumerate() {
        trees.push(SyntaxTree::parse(module.source, Language::Python)?);
        indices_by_name.insert(module.name, index);
    }
    Some(analyse(&Program {
        modules,
        scopes: trees.iter().map(ModuleScope::new).collect(),
        indices_by_name,
    }))
}

/// Returns the normalised definitions that the function `name` reaches, and the packages that they
/// use. Returns `None` if the program does not define it, or only as a placeholder.
pub(crate) fn extract_function_code(modules: &[PythonModule], name: &str) -> Option<Vec<String>> {
    analyse_program(modules, |program| program.extract_function_code(name))?
}

impl<'a> Program<'a> {
    pub(super) fn get_tree(&self, code: Code) -> &'a SyntaxTree<'a> {
        self.scopes[code.module_index].tree
    }

    /// Finds the entry's global `name`, or else the method `name` of its `class Solution`.
    pub(super) fn find_target(&self, name: &str) -> Option<Target<'a>> {
        if let Some(function) = self.find_entry_definition(name) {
            return Some(Target {
                function,
                container: function,
            });
        }
        let container = self.find_entry_definition(SOLUTION_CLASS)?;
        let node = list_children(container.node.child_by_field_name("body")?)
            .into_iter()
            .map(|item| item.child_by_field_name("definition").unwrap_or(item))
            .rfind(|item| self.get_tree(container).field_text(*item, "name") == name)?;
        Some(Target {
            function: Code { node, ..container },
            container,
        })
    }

    fn find_entry_definition(&self, name: &str) -> Option<Code<'a>> {
        let lookup = Lookup {
            module_index: 0,
            segments: vec![name.to_owned()],
        };
        self.resolve_lookups(vec![lookup], &mut BTreeSet::new())
            .first()
            .copied()
    }

    fn extract_function_code(&self, name: &str) -> Option<Vec<String>> {
        let Target {
            function,
            container,
        } = self.find_target(name)?;
        if function.node.kind() == "function_definition"
            && describe_function(self.get_tree(function), function.node).is_placeholder
        {
            return None;
        }
        let references = self.collect_references(vec![container]);
        let mut parts = Vec::from_iter(references.packages);
        for code in references.definitions {
            // A decorator lies outside the node of its function.
            let decorated = code.node.parent();
            let decorated = decorated.filter(|parent| parent.kind() == "decorated_definition");
            parts.push(normalise_node(
                self.get_tree(code),
                decorated.unwrap_or(code.node),
            ));
        }
        Some(parts)
    }

    pub(super) fn collect_references(&self, roots: Vec<Code<'a>>) -> References<'a> {
        let mut visited: HashSet<Code> = roots.iter().copied().collect();
        let mut references = References {
            definitions: roots,
            ..References::default()
        };
        let mut index = 0;
        while let Some(&Code { module_index, node }) = references.definitions.get(index) {
            index += 1;
            let free_names = self.scopes[module_index].list_free_names(node);
            let local_imports = free_names
                .local_imports
                .iter()
                .into_group_map_by(|import| import.name);
            for dotted_name in free_names.dotted_names.into_iter().unique() {
                let segments = split_dotted_name(dotted_name)
                    .map(str::to_owned)
                    .collect_vec();
                let packages = &mut references.packages;
                let lookups = match local_imports.get(segments[0].as_str()) {
                    Some(imports) => imports
                        .iter()
                        .filter_map(|import| {
                            self.follow_import(module_index, import, &segments[1..], packages)
                        })
                        .collect(),
                    None => vec![Lookup {
                        module_index,
                        segments,
                    }],
                };
                for definition in self.resolve_lookups(lookups, packages) {
                    if visited.insert(definition) {
                        references.definitions.push(definition);
                    }
                }
            }
        }
        references
    }

    /// Returns the definitions that `lookups` may denote, and adds outside packages to `packages`.
    fn resolve_lookups(
        &self,
        mut lookups: Vec<Lookup>,
        packages: &mut BTreeSet<String>,
    ) -> Vec<Code<'a>> {
        let mut definitions = Vec::new();
        let mut visited = HashSet::new();
        while let Some(lookup) = lookups.pop()
            && visited.len() < MAX_LOOKUP_COUNT
        {
            if !visited.insert(lookup.clone()) {
                continue;
            }
            let Lookup {
                module_index,
                segments,
            } = lookup;
            let scope = &self.scopes[module_index];
            let import = scope.get_import(&segments[0]);
            let definition = scope.get_definition(&segments[0]);
            // An import counts even before a definition, which may be an `except` clause's fallback.
            if let Some(import) = import {
                lookups.extend(self.follow_import(module_index, import, &segments[1..], packages));
            }
            if let Some(node) = definition
                && import.is_none_or(|import| import.start_byte < node.start_byte())
            {
                definitions.push(Code { module_index, node });
            }
            if import.is_none() && definition.is_none() {
                // The name may be a built-in, so it is no evidence for an outside package.
                for import in &scope.wildcard_imports {
                    lookups.extend(self.follow_import(
                        module_index,
                        import,
                        &segments,
                        &mut BTreeSet::new(),
                    ));
                }
            }
        }
        definitions
    }

    /// Returns where the `attributes` of the imported object are defined. If that is outside the
    /// program, adds the package to `packages` instead.
    fn follow_import(
        &self,
        module_index: usize,
        import: &Import,
        attributes: &[String],
        packages: &mut BTreeSet<String>,
    ) -> Option<Lookup> {
        let module = self.modules[module_index];
        let mut segments = import.path.segments.clone();
        if import.binds_first_segment {
            segments.truncate(1);
        }
        if import.path.level > 0 {
            segments.insert(0, import.path.find_base(module.name, module.is_package)?);
        }
        segments.extend_from_slice(attributes);
        for length in (1..segments.len().min(MAX_LOOKUP_COUNT)).rev() {
            if let Some(&module_index) = self.indices_by_name.get(&*segments[..length].join(".")) {
                return Some(Lookup {
                    module_index,
                    segments: segments.split_off(length),
                });
            }
        }
        if import.path.level == 0 {
            packages.insert(import.get_package().to_owned());
        }
        None
    }
}
