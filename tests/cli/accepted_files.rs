//! Source file contents, names and encodings that the judge accepts.

use crate::support::Language::{Python, Rust};
use crate::support::{
    CommandOutput, Language, Report, TestDirectory, Verdict, get_starter, get_worked_solution,
    patch_solution, render_report,
};

#[track_caller]
fn assert_passes(report: &Report) {
    assert!(report.passed(), "{}", render_report(report));
}

#[track_caller]
fn assert_patch_passes(kata: &str, language: Language, edits: &[(&str, &str)]) -> Report {
    let source = patch_solution(kata, language, edits);
    let report = TestDirectory::new().judge_source(kata, language, &source, &[]);
    assert_passes(&report);
    report
}

#[test]
fn rust_file_may_be_a_complete_program() {
    let source = r#"#!/usr/bin/env rust-script
//! A crate's documentation.
#![deny(warnings, missing_docs)]
#![forbid(unsafe_code)]

const START: usize = 0;

mod helpers {
    pub fn best(logits: &[f64]) -> usize {
        let better = |best: usize, token: usize| if logits[token] > logits[best] { token } else { best };
        (0..logits.len()).fold(crate::START, better)
    }
}

pub fn greedy(logits: &[f64]) -> usize {
    let unused = 1;
    crate::helpers::best(logits)
}

fn main() {
    panic!("main must not run");
}

#[cfg(test)]
mod tests {
    use some_dev_dependency::*;
}
// No newline ends this comment."#;
    assert_passes(&TestDirectory::new().judge_source("greedy", Rust, source, &[]));
}

#[test]
#[ignore = "slow: compiles and judges six solutions"]
fn compatible_rust_signatures_are_accepted() {
    for model in [
        "model: Model,",
        "model: impl Fn(&[usize]) -> Vec<f64>,",
        "model: &(impl Fn(&[usize]) -> Vec<f64> + ?Sized),",
        "mut model: impl FnMut(&[usize]) -> Vec<f64>,",
    ] {
        assert_patch_passes("greedy_decode", Rust, &[("model: Model,", model)]);
    }
    let original_signature = "(probs: &[f64], rng: &mut impl Rng)";
    for signature in [
        "<R: Rng + ?Sized>(probs: &[f64], rng: &mut R)",
        "(probs: &[f64], rng: &mut dyn Rng)",
    ] {
        assert_patch_passes("categorical", Rust, &[(original_signature, signature)]);
    }
}

#[test]
fn python_file_may_be_a_complete_script() {
    let script = r#"
import dataclasses

@dataclasses.dataclass
class Settings:
    size: "int" = 1

if __name__ == "__main__":
    raise SystemExit(input("never asked"))
"#;
    let optional_parameter = ("logits: Vector)", "logits: Vector, verbose=False)");
    assert_patch_passes("greedy", Python, &[("", script), optional_parameter]);
}

#[test]
fn rust_may_print_in_every_call() {
    let print_statements = r#"println!("first {}", probs.len()); println!(); print!("{probs:?}");
        eprint!("a"); eprintln!("{probs:#?}",); dbg!(); let (_, probs) = dbg!(1, probs);
        std::io::Write::write_all(&mut std::io::stdout(), b"\x1b[2J\xff\n").unwrap();
        let point"#;
    let report = assert_patch_passes("categorical", Rust, &[("let point", print_statements)]);
    assert!(report.output.starts_with("first "), "{}", report.output);
    assert!(!report.output.contains('\x1b'));
}

#[test]
fn python_may_print_and_warn_in_every_call() {
    let print_statements = r#"import contextlib, io, logging, os, sys, warnings
    print("first", logits.tolist(), flush=True)
    print(logits, file=sys.stderr)
    sys.stdout.write("\x1b[2J")
    os.write(1, b"\xff" * 100_000)
    logging.warning("logged")
    warnings.warn("warned")
    np.log(np.zeros(1))
    with contextlib.redirect_stdout(io.StringIO()) as caught:
        print("kept")
    assert caught.getvalue() == "kept\n"
    return int("#;
    let report = assert_patch_passes("greedy", Python, &[("return int(", print_statements)]);
    assert!(report.output.starts_with("first "), "{}", report.output);
    assert!(!report.output.contains('\x1b'));
}

#[test]
fn solution_may_use_threads_and_its_temp_directory() {
    let statements = r#"std::thread::spawn(|| std::fs::write("notes", "x").unwrap()).join().unwrap();
        let mut best"#;
    assert_patch_passes("greedy", Rust, &[("let mut best", statements)]);
}

#[test]
fn unicode_paths_boms_and_utf_16_are_accepted() {
    let directory = TestDirectory::new();
    for language in [Rust, Python] {
        let text = format!(
            "\u{FEFF}{}",
            get_worked_solution("greedy", language).replace('\n', "\r\n")
        );
        let encode_utf_16 =
            |to_bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(to_bytes).collect();
        let encodings: [Vec<u8>; 3] = [
            text.clone().into(),
            encode_utf_16(u16::to_le_bytes),
            encode_utf_16(u16::to_be_bytes),
        ];
        for bytes in encodings {
            let name = format!("mes exercices/l'été 1.{}", language.extension());
            directory.write_file(&name, bytes);
            assert_passes(
                &directory
                    .run_judge(&["run", "greedy", &name, "--format=json"])
                    .parse_report(),
            );
        }
    }
}

#[test]
fn file_named_after_a_module_shadows_nothing_and_creates_no_files() {
    let directory = TestDirectory::new();
    let names = ["numpy.py", "random.py", "struct.py"];
    for name in names {
        directory.write_file(
            name,
            format!("import random\n{}", get_worked_solution("greedy", Python)),
        );
    }
    for name in names {
        let mut command = directory.build_command(&["run", "greedy", name, "--format=json"]);
        assert_passes(&CommandOutput::capture(command.env("PYTHONPATH", ".")).parse_report());
    }
    assert_eq!(directory.path().read_dir().unwrap().count(), names.len());
}

#[test]
fn kata_name_ignores_case_and_hyphens() {
    let directory = TestDirectory::new();
    directory.write_file("a.py", get_starter("top_p", Python));
    for name in ["top-p", "Top_P"] {
        let report = directory
            .run_judge(&["run", name, "a.py", "--format=json"])
            .parse_report();
        assert_eq!(
            (&*report.kata, report.verdict),
            ("top_p", Verdict::NotStarted)
        );
    }
}

#[test]
fn rust_file_with_carriage_return_line_endings_compiles() {
    let source = get_worked_solution("greedy", Rust).replace('\n', "\r");
    assert_passes(&TestDirectory::new().judge_source("greedy", Rust, &source, &[]));
}

#[test]
fn torch_import_outside_the_function_does_not_select_torch() {
    let script = "if __name__ == '__main__':\n    import torch\n    print(torch.ones(1))\n";
    let report = assert_patch_passes("greedy", Python, &[("", script)]);
    assert_eq!(report.language, Python);
    assert!(report.notes[0].contains("NumPy arguments"), "{report:?}");
}

#[test]
fn lang_flag_overrides_detection_and_is_replayed() {
    let source = "def greedy(logits: 'torch.Tensor'):\n    return logits.astype(float).argmax()\n";
    let directory = TestDirectory::new();
    let report = directory.judge_source("greedy", Python, source, &["--lang=python"]);
    assert_passes(&report);
    assert!(
        report.replay.ends_with("--lang python"),
        "{}",
        report.replay
    );
    let output = directory.run_judge(&["run", "greedy", "greedy.py", "--lang=rust"]);
    assert_eq!(output.exit_code, Some(2), "{output:#?}");
}
