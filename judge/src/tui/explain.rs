//! The interactive walkthrough. It shows one step at a time, and recomputes it after every key.

use anyhow::Result;
use itertools::Itertools;
use judge_core::format::escape_to_one_line;
use judge_core::kata::Kata;
use textwrap::core::display_width;

use super::{Action, App, Body, Event, KeyBinding, KeyCode, Page, ViewContext};
use crate::explain::{
    InputOverrides, ParamControl, Step, UniformSamples, WalkthroughInput, build_steps,
};
use crate::style::{BOLD, DIM, WARNING, WIDTH, apply_style, truncate};

const MAX_SAMPLE_COUNT: usize = 100_000;
/// The terminal rows outside the body: three of the title, two rules, the footer and the key bar.
const FIXED_ROW_COUNT: usize = 7;
/// The body rows that are reserved for a step's description, table heading and conclusion.
const TEXT_ROW_COUNT: usize = 6;
const MIN_TABLE_ROWS: usize = 7;

pub(crate) struct ExplainScreen {
    kata: &'static Kata,
    walkthrough_input: WalkthroughInput,
    samples: UniformSamples,
    control_index: usize,
    /// `None` selects the last step, whose index can change with the input.
    step_index: Option<usize>,
}

impl ExplainScreen {
    pub(crate) fn new(
        kata: &'static Kata,
        walkthrough_input: WalkthroughInput,
        samples: UniformSamples,
    ) -> Self {
        Self {
            kata,
            walkthrough_input,
            samples,
            control_index: 0,
            step_index: None,
        }
    }

    fn list_controls(&self) -> Vec<ParamControl> {
        ParamControl::list_for_input(&self.walkthrough_input.input)
    }

    fn build_steps(&self, max_table_rows: usize) -> Vec<Step> {
        build_steps(
            self.kata,
            &self.walkthrough_input.input,
            self.samples,
            max_table_rows,
        )
    }

    fn resolve_step_index(&self, step_count: usize) -> usize {
        self.step_index.unwrap_or(usize::MAX).min(step_count - 1)
    }

    fn adjust_selected_argument(&mut self, direction: isize) {
        if let Some(control) = self.list_controls().get(self.control_index)
            && let Some(input) = control.adjust_value(&self.walkthrough_input.input, direction)
        {
            self.walkthrough_input.input = input;
        }
    }

    fn cycle_control(&mut self, direction: isize) {
        let control_count = self.list_controls().len().max(1);
        self.control_index = cycle_index(self.control_index, direction, control_count);
    }

    fn cycle_step(&mut self, direction: isize) {
        let step_count = self.build_steps(MIN_TABLE_ROWS).len();
        let step_index = cycle_index(self.resolve_step_index(step_count), direction, step_count);
        self.step_index = (step_index + 1 < step_count).then_some(step_index);
    }

    fn add_samples(&mut self, count: usize) {
        self.samples.count = (self.samples.count + count).min(MAX_SAMPLE_COUNT);
        // Only the last step shows samples, except in a batch, where every step does.
        if self.kata.is_sampler() && self.walkthrough_input.input.row_count() == 1 {
            self.step_index = None;
        }
    }

    fn select_next_example(&mut self) -> Result<()> {
        let examples = &self.kata.get_manifest().examples;
        let current_name = self.walkthrough_input.example_name.as_ref();
        let next_index = examples
            .iter()
            .position(|example| Some(&example.name) == current_name)
            .map_or(0, |index| cycle_index(index, 1, examples.len()));
        let overrides = InputOverrides {
            example: Some((next_index + 1).to_string()),
            ..InputOverrides::default()
        };
        let samples = UniformSamples {
            count: 1,
            ..self.samples
        };
        *self = Self::new(self.kata, overrides.build_input(self.kata)?, samples);
        Ok(())
    }

    /// Renders the last note, or else the source of the input, or else its first argument.
    fn render_subtitle(&self) -> String {
        let input = &self.walkthrough_input.input;
        let subtitle = if let Some(note) = self.walkthrough_input.notes.last() {
            format!("Note: {note}")
        } else if let Some(origin) = &input.labels.origin {
            origin.clone()
        } else {
            let name = input.params[0].name;
            format!(
                "{name} = {}",
                input.format_argument(name).unwrap_or_default()
            )
        };
        apply_style(DIM, truncate(&escape_to_one_line(&subtitle), WIDTH))
    }

    fn render_controls(&self) -> String {
        let mut labels = Vec::new();
        for (index, control) in self.list_controls().iter().enumerate() {
            let label = control.format_label(&self.walkthrough_input.input);
            if index == self.control_index {
                labels.push(apply_style(WARNING.bold(), format!("◂ {label} ▸")));
            } else {
                labels.push(format!("  {label}  "));
            }
        }
        labels.join(" ")
    }

    fn list_key_bindings(&self, step_count: usize, is_scrollable: bool) -> Vec<KeyBinding> {
        let control_count = self.list_controls().len();
        let mut bindings = Vec::new();
        if control_count > 0 {
            bindings.push(KeyBinding::new("←→", "change"));
        }
        if control_count > 1 {
            bindings.push(KeyBinding::new("↑↓", "pick"));
        }
        if step_count > 1 {
            bindings.push(KeyBinding::new("tab", "step"));
        }
        if self.kata.is_sampler() {
            bindings.push(KeyBinding::new("space", "dart"));
            bindings.push(KeyBinding::new("m", "1,000 darts"));
        }
        if is_scrollable {
            bindings.push(KeyBinding::new("j k", "scroll"));
        }
        bindings.push(KeyBinding::new("e", "example"));
        bindings.push(KeyBinding::new("q", "quit"));
        bindings
    }
}

impl App for ExplainScreen {
    type JobOutput = ();

    fn handle_event(&mut self, event: Event<()>) -> Result<Action> {
        let Event::Key(key) = event else {
            return Ok(Action::Continue);
        };
        match key {
            KeyCode::Left => self.adjust_selected_argument(-1),
            KeyCode::Right => self.adjust_selected_argument(1),
            KeyCode::Up => self.cycle_control(-1),
            KeyCode::Down => self.cycle_control(1),
            KeyCode::Tab | KeyCode::Enter => self.cycle_step(1),
            KeyCode::BackTab | KeyCode::Backspace => self.cycle_step(-1),
            KeyCode::Char(' ' | 'd') => self.add_samples(1),
            KeyCode::Char('m') => self.add_samples(1_000),
            KeyCode::Char('e') => self.select_next_example()?,
            KeyCode::Char('q') | KeyCode::Esc => return Ok(Action::Quit),
            _ => return Ok(Action::Scroll(key)),
        }
        Ok(Action::Continue)
    }

    fn render_page(&self, context: &ViewContext) -> Page {
        let body_row_count = context.row_count.saturating_sub(FIXED_ROW_COUNT);
        let max_table_rows = body_row_count
            .saturating_sub(TEXT_ROW_COUNT)
            .max(MIN_TABLE_ROWS);
        let steps = self.build_steps(max_table_rows);
        let step_index = self.resolve_step_index(steps.len());
        let lines = &steps[step_index].lines;
        let heading = self.walkthrough_input.render_heading(self.kata);
        Page {
            body: Body {
                id: Some(step_index),
                ..Body::new(lines.join("\n"))
            },
            title: [
                heading,
                self.render_subtitle(),
                render_tabs(&steps, step_index),
            ]
            .join("\n"),
            footer: self.render_controls(),
            keys: self.list_key_bindings(steps.len(), lines.len() > body_row_count),
        }
    }
}

/// Returns `index + direction` modulo `count`.
fn cycle_index(index: usize, direction: isize, count: usize) -> usize {
    (index + count).strict_add_signed(direction) % count
}

/// Renders the titles of `steps`, with the selected one in brackets.
fn render_tabs(steps: &[Step], selected_index: usize) -> String {
    let mut tabs = steps
        .iter()
        .map(|step| apply_style(DIM, &step.title))
        .collect_vec();
    tabs[selected_index] = apply_style(BOLD, format!("[{}]", steps[selected_index].title));
    let line = tabs.join("  ");
    if display_width(&line) <= WIDTH {
        line
    } else {
        tabs.join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::style::strip_styles;

    fn open_screen(kata_name: &str, arguments: &[(&str, &str)]) -> ExplainScreen {
        let kata = judge_core::kata::find(kata_name).unwrap();
        let mut overrides = InputOverrides::default();
        for &(name, value) in arguments {
            overrides.raw_arguments.insert(name.into(), value.into());
        }
        let samples = UniformSamples {
            count: 1,
            seed: 1,
            first_value: None,
        };
        ExplainScreen::new(kata, overrides.build_input(kata).unwrap(), samples)
    }

    #[track_caller]
    fn assert_shows_after_keys(
        screen: &mut ExplainScreen,
        keys: &[KeyCode],
        expected_texts: &[&str],
    ) {
        for &key in keys {
            assert_eq!(
                screen.handle_event(Event::Key(key)).unwrap(),
                Action::Continue
            );
        }
        let context = ViewContext {
            row_count: 24,
            ..ViewContext::default()
        };
        let text = strip_styles(&screen.render_page(&context).render_unpaged());
        for expected in expected_texts {
            assert!(text.contains(expected), "{expected:?} is not in:\n{text}");
        }
    }

    #[test]
    fn arrow_keys_adjust_p_within_its_range() {
        let screen = &mut open_screen("top_p", &[("p", "0.81")]);
        assert_shows_after_keys(screen, &[], &["◂ p 0.81 ▸", "59.8%", "13.0%", "q quit"]);
        assert_shows_after_keys(screen, &[KeyCode::Left; 2], &["◂ p 0.79 ▸", "68.8%"]);
        assert_shows_after_keys(screen, &[KeyCode::Right; 40], &["◂ p 1 ▸", "55.0%"]);
    }

    #[test]
    fn keys_select_steps_add_samples_and_cycle_examples() {
        let screen = &mut open_screen("top_p", &[("p", "0.81")]);
        assert_shows_after_keys(screen, &[KeyCode::BackTab], &["[Renormalise]"]);
        let sample_keys = [KeyCode::Char(' '), KeyCode::Char('m')];
        assert_shows_after_keys(screen, &sample_keys, &["Dart 1,002,", "●"]);
        assert_shows_after_keys(screen, &[KeyCode::Tab; 2], &["[Total]", "staircase"]);
        assert_shows_after_keys(screen, &[KeyCode::Char('e'); 2], &["[Draw]", "\"sofa\""]);
    }

    #[test]
    fn last_step_stays_selected_when_the_step_count_changes() {
        use KeyCode::{Left, Right, Up};
        let screen = &mut open_screen("pipeline", &[]);
        assert_shows_after_keys(screen, &[], &["◂ temperature 0.5 ▸"]);
        assert_shows_after_keys(screen, &[Left; 9], &["Temperature 0  [Scan]"]);
        let expected_texts = ["temperature 0.1   ◂ k 1 ▸", "[Draw]", "100.0%"];
        assert_shows_after_keys(screen, &[Right, Up, Up, Left, Left], &expected_texts);
    }
}
