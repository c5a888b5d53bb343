//! The `mod` declarations of a Rust file.

use judge_core::language::Language;
use tree_sitter::Node;

use super::tree::{SyntaxTree, list_children};

const MAX_INLINE_DEPTH: usize = 16;

/// A `mod name;` item.
#[derive(Default)]
pub(crate) struct ModuleDeclaration {
    pub name: String,
    /// The names of the enclosing `mod name { … }` items, outermost first.
    pub inline_parents: Vec<String>,
    /// The value of its `#[path]` attribute.
    pub path: Option<String>,
    /// The file uses the module without declaring it.
    pub is_implied: bool,
}

pub(crate) fn list_module_declarations(source: &str) -> Vec<ModuleDeclaration> {
    let mut declarations = Vec::new();
    if let Some(tree) = SyntaxTree::parse(source, Language::Rust) {
        collect_declarations(&tree, tree.root(), &[], &mut declarations);
    }
    declarations
}

fn collect_declarations(
    tree: &SyntaxTree,
    body: Node,
    inline_parents: &[String],
    declarations: &mut Vec<ModuleDeclaration>,
) {
    let mut path = None;
    for item in list_children(body) {
        if item.kind() == "attribute_item" {
            if let Some(attribute) = item.named_child(0)
                && attribute.named_child(0).map(|name| tree.text(name)) == Some("path")
            {
                let literal = tree.field_text(attribute, "value");
                path = Some(literal.trim_matches('"').to_owned());
            }
            continue;
        }
        let path = path.take();
        if item.kind() != "mod_item" {
            continue;
        }
        let name = tree.field_text(item, "name").trim_start_matches("r#");
        match item.child_by_field_name("body") {
            None => declarations.push(ModuleDeclaration {
                name: name.to_owned(),
                inline_parents: inline_parents.to_vec(),
                path,
                is_implied: false,
            }),
            Some(body) if inline_parents.len() < MAX_INLINE_DEPTH => {
                let mut parents = inline_parents.to_vec();
                parents.push(path.unwrap_or_else(|| name.to_owned()));
                collect_declarations(tree, body, &parents, declarations);
            }
            Some(_) => {}
        }
    }
}
