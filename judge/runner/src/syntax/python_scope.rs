//! The global names of one Python module, and the names that a piece of its code reads.

use std::collections::{HashMap, HashSet};

use tree_sitter::Node;

use super::outline::list_parameter_names;
use super::python_imports::{Import, list_imports, split_dotted_name};
use super::tree::{SyntaxTree, is_comment, walk};

/// A longer attribute chain is not tested for being a dotted name, which keeps the scan linear.
const MAX_DOTTED_NAME_LENGTH: usize = 200;

/// The names that exist once the module has been imported, so none from its `__main__` block.
pub(super) struct ModuleScope<'a> {
    pub tree: &'a SyntaxTree<'a>,
    /// The last import of each name.
    imports: HashMap<&'a str, Import<'a>>,
    pub wildcard_imports: Vec<Import<'a>>,
    /// The last function definition, class definition or assignment of each name.
    definitions: HashMap<&'a str, Node<'a>>,
    /// The names that any import binds, including imports inside functions.
    imported_names: HashSet<&'a str>,
}

/// The names that some code reads and does not assign.
pub(super) struct FreeNames<'a> {
    /// Each includes its attributes, as in `utils.softmax`.
    pub dotted_names: Vec<&'a str>,
    /// The imports inside the code.
    pub local_imports: Vec<Import<'a>>,
}

impl<'a> ModuleScope<'a> {
    pub(super) fn new(tree: &'a SyntaxTree<'a>) -> Self {
        let mut imports = HashMap::new();
        let mut wildcard_imports = Vec::new();
        let mut definitions = HashMap::new();
        walk(tree.root(), |node| match node.kind() {
            "function_definition" | "class_definition" => {
                definitions.insert(tree.field_text(node, "name"), node);
                false
            }
            "assignment" | "type_alias_statement" => {
                for name in tree.field_text(node, "left").split(',') {
                    definitions.insert(name.trim(), node);
                }
                false
            }
            "if_statement" => !is_main_guard(tree.field_text(node, "condition")),
            _ => {
                for import in list_imports(tree, node) {
                    if import.name == "*" {
                        wildcard_imports.push(import);
                    } else {
                        imports.insert(import.name, import);
                    }
                }
                true
            }
        });
        let mut imported_names = HashSet::new();
        walk(tree.root(), |node| {
            imported_names.extend(list_imports(tree, node).iter().map(|import| import.name));
            true
        });
        Self {
            tree,
            imports,
            wildcard_imports,
            definitions,
            imported_names,
        }
    }

    pub(super) fn is_imported(&self, name: &str) -> bool {
        self.imported_names.contains(name)
    }

    pub(super) fn get_definition(&self, name: &str) -> Option<Node<'a>> {
        self.definitions.get(name).copied()
    }

    pub(super) fn get_import(&self, name: &str) -> Option<&Import<'a>> {
        self.imports.get(name)
    }

    pub(super) fn list_imported_names(&self) -> Vec<String> {
        self.imports.keys().map(|&name| name.to_owned()).collect()
    }

    pub(super) fn list_assigned_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for (name, node) in &self.definitions {
            if node.kind() == "assignment" {
                names.push((*name).to_owned());
            }
        }
        names.sort();
        names
    }

    pub(super) fn list_free_names(&self, root: Node<'a>) -> FreeNames<'a> {
        let tree = self.tree;
        let mut local_names: HashSet<&str> = HashSet::from_iter(list_parameter_names(tree, root));
        let mut local_imports = Vec::new();
        // The names of attributes and keyword arguments, which are not variables.
        let mut labels = HashSet::new();
        let mut dotted_names = Vec::new();
        walk(root, |node| {
            match node.kind() {
                "import_statement" | "import_from_statement" => {
                    local_imports.extend(list_imports(tree, node));
                    return false;
                }
                "attribute" if is_dotted_name(tree.text(node)) => {
                    dotted_names.push(tree.text(node));
                    return false;
                }
                "attribute" => labels.extend(node.child_by_field_name("attribute")),
                "keyword_argument" | "function_definition" => {
                    labels.extend(node.child_by_field_name("name"));
                }
                "assignment" | "for_statement" | "for_in_clause" if node != root => {
                    local_names.extend(tree.field_text(node, "left").split(',').map(str::trim));
                }
                "identifier" if !labels.contains(&node) => dotted_names.push(tree.text(node)),
                // A quoted annotation, such as `"torch.Tensor"`.
                "type" if node.child(0).is_some_and(|child| child.kind() == "string") => {
                    dotted_names.extend(split_dotted_name(tree.text(node)).next());
                }
                _ => {}
            }
            !is_comment(node)
        });
        dotted_names.retain(|name| {
            split_dotted_name(name)
                .next()
                .is_some_and(|variable| !local_names.contains(variable))
        });
        FreeNames {
            dotted_names,
            local_imports,
        }
    }
}

fn is_dotted_name(text: &str) -> bool {
    text.len() <= MAX_DOTTED_NAME_LENGTH
        && text
            .chars()
            .all(|character| character.is_alphanumeric() || matches!(character, '_' | '.'))
}

fn is_main_guard(condition: &str) -> bool {
    condition.contains("__name__") && condition.contains("==")
}
