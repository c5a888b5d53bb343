//! Answers the requests of the Python package `decoding_katas`, which only displays the replies.

mod request;

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use judge_core::check::CheckOptions;
use judge_core::evaluator::Evaluator;
use judge_core::format::escape_control_characters;
use judge_core::kata::{self, Kata};
use judge_core::language::Language;
use judge_core::report::Verdict;
use judge_runner::Runner;
use judge_runner::inspection::{Library, Overrides};
use judge_runner::source_file::LiveFunction;
use serde_json::{Value, json};

use crate::checking::{self, CheckRequest, Outcome};
use crate::export::html::cell_output;
use crate::lesson;
use crate::practice::HINT_COUNT;
use crate::practice::render::render_hints;
use crate::render::markdown::render_markdown;
use crate::render::terminal::{self, RenderOptions};
use crate::service::{DebugOptions, EvaluationRequest, evaluate_solution};
use crate::style::strip_styles;
use request::Request;

const MAX_SNIPPET_LENGTH: usize = 20_000;
const NOT_STARTED_MESSAGE: &str =
    "Write the function in place of `raise NotImplementedError`, and run its cell again.";

/// What is kept between the requests of one interpreter.
#[derive(Default)]
pub(crate) struct Session {
    runner: Runner,
    hint_counts: HashMap<&'static str, usize>,
    /// The language of the last function, unless its spare processes have been started.
    last_language: Option<Language>,
}

impl Session {
    /// Returns the reply to the JSON `request`, or `{"error": MESSAGE}`.
    pub(crate) fn answer_request(&mut self, request: &str) -> Value {
        self.dispatch_request(request).unwrap_or_else(
            |error| json!({ "error": escape_control_characters(&format!("{error:#}")) }),
        )
    }

    /// Starts the imports that another function like the last one needs.
    pub(crate) fn prepare_next_request(&mut self) {
        if let Some(language) = self.last_language.take() {
            let process_count = CheckOptions::default().process_count();
            // The next request fails in the same way, and reports the cause.
            let _ = self.runner.start_spare_processes(language, process_count);
        }
    }

    fn dispatch_request(&mut self, request: &str) -> Result<Value> {
        // The error from a `Value` has no line and column, which the caller never saw.
        let request: Value = serde_json::from_str(request)?;
        match serde_json::from_value(request).context("an argument is invalid")? {
            Request::Describe { kata } => Ok(json!({ "function": kata::find(&kata)?.function })),
            Request::Run {
                kata,
                function,
                options,
                limits,
                library,
            } => {
                self.runner.limits = options.adjust_limits(limits)?;
                let evaluator = Evaluator::new(kata::find(&kata)?, options.to_check_options()?);
                self.run_kata(&evaluator, &function, library)
            }
            Request::Check {
                function,
                options,
                limits,
                overrides,
            } => {
                self.runner.limits = options.adjust_limits(limits)?;
                self.check_function(&function, options.to_check_options()?, &overrides)
            }
            Request::Hint { kata, count } => self.reveal_hints(kata::find(&kata)?, count),
            Request::Lesson { kata, library } => {
                let markdown = lesson::get_full_text(kata::find(&kata)?, Some(library.language()));
                let text = strip_styles(&render_markdown(&markdown));
                Ok(json!({ "text": text, "markdown": markdown }))
            }
        }
    }

    fn run_kata(
        &mut self,
        evaluator: &Evaluator,
        function: &LiveFunction,
        library: Option<Library>,
    ) -> Result<Value> {
        let file = function
            .to_source_file()
            .resolve_language(evaluator.kata.signature());
        // A language that is set explicitly gets no note about `--lang`.
        let language = library.map_or(file.language, Library::language);
        let file = file.override_language(language)?;
        let mut request = EvaluationRequest::new(evaluator, &self.runner, &file);
        // A snippet calls the function by the kata's name.
        if function.name == evaluator.kata.function {
            request.debug.max_snippet_length = MAX_SNIPPET_LENGTH;
        }
        let mut report = evaluate_solution(&request)?;
        report.replay.clear();
        if report.verdict == Verdict::NotStarted && report.load_error.is_some() {
            report.load_error = Some(NOT_STARTED_MESSAGE.to_owned());
        }
        self.last_language = Some(language);
        let text = terminal::render_report(&report, build_render_options()).text;
        Ok(json!({
            "report": report,
            "text": strip_styles(text.trim_end()),
            "html": cell_output::render_kata_report(&report),
        }))
    }

    fn check_function(
        &mut self,
        function: &LiveFunction,
        options: CheckOptions,
        overrides: &Overrides,
    ) -> Result<Value> {
        let seed = options.seed;
        let request = CheckRequest {
            runner: &self.runner,
            selectors: &[],
            overrides,
            options,
            debug: DebugOptions::default(),
            progress: &|_, _| {},
        };
        let file = function.to_source_file();
        let imported_language = file.language;
        let results = checking::check_live_function(&request, file, &function.name)?;
        // A failure outranks an unsupported target, and that outranks a pass.
        let main_result = results
            .iter()
            .min_by_key(|result| (result.target.passed(), !result.target.failed()))
            .context("there is no function to judge")?;
        self.last_language = Some(match &main_result.target.outcome {
            Outcome::Judged(report) => report.language,
            _ => imported_language,
        });
        let mut text = String::new();
        for result in &results {
            text += &checking::render::render_target(&result.target, build_render_options());
        }
        Ok(json!({
            "report": main_result.json,
            "text": format!("{}  (seed {seed}, judge {})", strip_styles(&text), crate::VERSION),
            "html": cell_output::render_function_reports(&results),
        }))
    }

    fn reveal_hints(&mut self, kata: &Kata, count: Option<usize>) -> Result<Value> {
        let previous_count = self.hint_counts.entry(kata.name).or_default();
        let count = count.unwrap_or(HINT_COUNT.min(*previous_count + 1));
        ensure!(
            (1..=HINT_COUNT).contains(&count),
            "`count` must be 1 to {HINT_COUNT}, not {count}"
        );
        *previous_count = count.max(*previous_count);
        Ok(json!({
            "text": strip_styles(&render_hints(kata, count)),
            "html": cell_output::render_hints(kata, count),
        }))
    }
}

fn build_render_options() -> RenderOptions {
    RenderOptions {
        show_commands: false,
        verbose_switch: "`report.checks`",
        ..RenderOptions::for_command(false)
    }
}
