//! Reads the code cells of a Jupyter notebook in nbformat 4.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{Cell, normalise_line_endings};

/// The limit on the whole file, outputs included. The source limit applies to the code alone.
pub(super) const MAX_NOTEBOOK_MIB: u64 = 100;

#[derive(Deserialize)]
struct Notebook {
    nbformat: Option<u64>,
    cells: Option<Vec<NotebookCell>>,
    #[serde(default)]
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
struct Metadata {
    kernelspec: Option<KernelSpec>,
}

#[derive(Deserialize)]
struct KernelSpec {
    language: Option<String>,
}

#[derive(Deserialize)]
struct NotebookCell {
    cell_type: String,
    source: Option<MultilineText>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum MultilineText {
    Text(String),
    /// Each line includes its line ending.
    Lines(Vec<String>),
}

/// Returns the code cells. An error's message is a predicate whose subject is the file.
pub(super) fn parse_code_cells(json: &str) -> Result<Vec<Cell>> {
    let notebook: Notebook = serde_json::from_str(json).map_err(|error| {
        anyhow::anyhow!(
            "is not a valid notebook (line {}, column {}). Save it again from Jupyter",
            error.line(),
            error.column()
        )
    })?;
    let notebook_cells = notebook
        .cells
        .filter(|_| notebook.nbformat.is_none_or(|version| version == 4))
        .context("is not in nbformat 4. Save it again from a current Jupyter")?;
    let language = notebook.metadata.kernelspec.and_then(|spec| spec.language);
    ensure!(
        language.is_none_or(|language| language.to_lowercase().contains("python")),
        "is not a Python notebook. Save the code as a .py or .rs file"
    );
    let mut cells = Vec::new();
    for (index, cell) in notebook_cells.into_iter().enumerate() {
        let source = match cell.source {
            Some(MultilineText::Text(text)) if cell.cell_type == "code" => text,
            Some(MultilineText::Lines(lines)) if cell.cell_type == "code" => lines.concat(),
            _ => continue,
        };
        cells.push(Cell {
            number: Some(index + 1),
            source: normalise_line_endings(&source),
        });
    }
    Ok(cells)
}
