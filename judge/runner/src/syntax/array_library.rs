//! Decides whether a Python function expects NumPy arrays or torch tensors.

use judge_core::language::Language;
use judge_core::signature::Signature;
use tree_sitter::Node;

use super::outline::{list_parameter_names, list_python_dependencies};
use super::python_imports::Import;
use super::python_program::{Code, Program, PythonModule, Target, analyse_program};
use super::python_scope::ModuleScope;
use super::tree::{SyntaxTree, list_children, walk};

const GENERATOR_NAMES: [&str; 2] = ["rng", "generator"];
/// Attributes of `torch.Generator` that `numpy.random.Generator` lacks.
const TORCH_GENERATOR_ATTRIBUTES: [&str; 6] = [
    "initial_seed",
    "manual_seed",
    "seed",
    "get_state",
    "set_state",
    "device",
];
/// Methods of `torch.Tensor` that `numpy.ndarray` lacks.
const TENSOR_METHODS: &str = "numpy detach cpu clone to double float softmax log_softmax logsumexp \
                              exp log topk multinomial gather scatter masked_fill unsqueeze numel dim";
/// Methods of `numpy.ndarray` that `torch.Tensor` lacks.
const ARRAY_METHODS: [&str; 2] = ["astype", "copy"];
/// Functions of torch that accept an array as well as a tensor.
const TORCH_CONVERSIONS: &str =
    "tensor as_tensor asarray is_tensor Tensor FloatTensor DoubleTensor";

/// Returns true if any statement of `source` imports `package`.
pub(crate) fn imports_package(source: &str, package: &str) -> bool {
    if !source.contains(package) {
        return false;
    }
    let Some(tree) = SyntaxTree::parse(source, Language::Python) else {
        return source.contains(&format!("import {package}"));
    };
    list_python_dependencies(&tree)
        .iter()
        .any(|dependency| dependency.name == package && !dependency.is_relative)
}

/// Returns the library whose arguments `signature.function` expects, or `None` if either may do.
///
/// Only the function and the globals that it reaches count, in any of `modules`. The first rule
/// that applies decides:
/// 1. an operation on the generator or the first argument that works in only one library;
/// 2. the annotations of the parameters;
/// 3. the libraries that the code refers to.
///
/// If `modules` do not define the function, their imports decide.
pub(crate) fn detect_array_library(
    modules: &[PythonModule],
    signature: Signature,
) -> Option<Language> {
    let result = analyse_program(modules, |program| {
        let target = program.find_target(signature.function)?;
        Some(classify_function(program, &target, signature))
    });
    if let Some(library) = result.flatten() {
        return library;
    }
    let imports_torch = modules
        .iter()
        .any(|module| imports_package(module.source, "torch"));
    imports_torch.then_some(Language::Torch)
}

fn classify_function<'a>(
    program: &Program<'a>,
    target: &Target<'a>,
    signature: Signature,
) -> Option<Language> {
    let function = target.function;
    let references = program.collect_references(vec![target.container]);
    let parameters = list_parameter_names(program.get_tree(function), function.node);
    let generator = parameters
        .iter()
        .find(|name| GENERATOR_NAMES.contains(name))
        .or(parameters.get(signature.params.len()));

    if signature.takes_rng
        && let Some(generator) = generator
        && let Some(library) = find_first(program, &references.definitions, |scope, node| {
            classify_generator_use(scope.tree, node, generator)
        })
    {
        return Some(library);
    }
    let array_use = parameters.first().and_then(|array| {
        find_first(program, &[function], |scope, node| {
            classify_array_use(scope, node, array)
        })
    });
    if let Some(ArrayUse::Requires(library)) = array_use {
        return Some(library);
    }

    let annotations = program.collect_references(list_annotations(function));
    match (
        annotations.packages.contains("numpy"),
        annotations.packages.contains("torch"),
    ) {
        (true, false) => return Some(Language::Python),
        (false, true) => return Some(Language::Torch),
        _ => {}
    }

    let uses_numpy = references.packages.contains("numpy");
    if references.packages.contains("torch") {
        // Most of NumPy accepts tensors, but torch accepts arrays only through a conversion.
        let converts_arrays = uses_numpy && array_use == Some(ArrayUse::ConvertsToTensor);
        return Some(if converts_arrays {
            Language::Python
        } else {
            Language::Torch
        });
    }
    if uses_numpy {
        return Some(Language::Python);
    }
    let wildcard_imports = &program.scopes[function.module_index].wildcard_imports;
    if wildcard_imports
        .iter()
        .any(|import| import.get_package() == "torch")
    {
        return Some(Language::Torch);
    }
    find_first(program, &references.definitions, |scope, node| {
        is_tensor_method_call(scope, node).then_some(Language::Torch)
    })
}

#[derive(Clone, Copy, PartialEq)]
enum ArrayUse {
    Requires(Language),
    ConvertsToTensor,
}

/// Returns the first result of `classify` within `roots`, in source order.
fn find_first<T>(
    program: &Program,
    roots: &[Code],
    classify: impl Fn(&ModuleScope, Node) -> Option<T>,
) -> Option<T> {
    let mut result = None;
    for root in roots {
        walk(root.node, |node| {
            if result.is_none() {
                result = classify(&program.scopes[root.module_index], node);
            }
            result.is_none()
        });
    }
    result
}

fn list_annotations(function: Code) -> Vec<Code> {
    let parameters = function.node.child_by_field_name("parameters");
    parameters
        .map(list_children)
        .unwrap_or_default()
        .iter()
        .filter_map(|parameter| parameter.child_by_field_name("type"))
        .map(|node| Code { node, ..function })
        .collect()
}

fn classify_generator_use(tree: &SyntaxTree, node: Node, generator: &str) -> Option<Language> {
    match node.kind() {
        "attribute" if tree.field_text(node, "object") == generator => {
            if TORCH_GENERATOR_ATTRIBUTES.contains(&tree.field_text(node, "attribute")) {
                Some(Language::Torch)
            } else {
                Some(Language::Python)
            }
        }
        "call" if tree.field_text(node, "function").starts_with("torch.") => {
            let arguments = list_children(node.child_by_field_name("arguments")?);
            let passes_generator = arguments.iter().any(|argument| {
                tree.field_text(*argument, "name") == "generator"
                    && tree.field_text(*argument, "value") == generator
            });
            passes_generator.then_some(Language::Torch)
        }
        _ => None,
    }
}

fn classify_array_use(scope: &ModuleScope, node: Node, array: &str) -> Option<ArrayUse> {
    let tree = scope.tree;
    if node.kind() != "call" {
        return None;
    }
    let callee = node.child_by_field_name("function")?;
    if tree.field_text(callee, "object") == array {
        if ARRAY_METHODS.contains(&tree.field_text(callee, "attribute")) {
            return Some(ArrayUse::Requires(Language::Python));
        }
        return is_tensor_method_call(scope, node).then_some(ArrayUse::Requires(Language::Torch));
    }
    let first_argument = node.child_by_field_name("arguments")?.named_child(0)?;
    if tree.text(first_argument) != array {
        return None;
    }
    let path = tree.text(callee);
    let root = path.split('.').next()?;
    if scope.get_import(root).map_or(root, Import::get_package) != "torch" {
        return None;
    }
    Some(match path.rsplit('.').next()? {
        "from_numpy" => ArrayUse::Requires(Language::Python),
        name if contains_word(TORCH_CONVERSIONS, name) => ArrayUse::ConvertsToTensor,
        _ => ArrayUse::Requires(Language::Torch),
    })
}

fn is_tensor_method_call(scope: &ModuleScope, node: Node) -> bool {
    let tree = scope.tree;
    let Some(callee) = node.child_by_field_name("function") else {
        return false;
    };
    // `math.exp(x)` calls a function of a module.
    if callee.kind() != "attribute" || scope.is_imported(tree.field_text(callee, "object")) {
        return false;
    }
    let arguments = node.child_by_field_name("arguments").map(list_children);
    contains_word(TENSOR_METHODS, tree.field_text(callee, "attribute"))
        || arguments
            .unwrap_or_default()
            .iter()
            .any(|argument| matches!(tree.field_text(*argument, "name"), "dim" | "descending"))
}

fn contains_word(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|candidate| candidate == word)
}
