//! The files that a teacher writes: the assignment, and the overrides of single grades.

mod cases;
mod error;
mod file;
mod function;
mod handout;
mod late;
mod overrides;
mod packages;
mod parse;
mod points;
#[cfg(test)]
mod tests;

pub use function::OwnFunction;
pub(crate) use function::{ExpectedFunction, FixedBinding, takes_model};
pub(crate) use handout::{Handout, STUDENT_COPY_NAME};
pub use late::{DueTime, LatePolicy};
#[cfg(test)]
pub(crate) use overrides::parse_overrides;
pub(crate) use overrides::{GradeOverride, OverrideAction, read_overrides};
pub use points::Points;

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use itertools::Itertools;
use judge_core::check::{CheckOptions, ExtraCase};
use judge_core::kata::Kata;
use judge_core::language::Language;
use judge_core::report::{Group, Report, Status};
use judge_runner::Limits;
use serde::{Deserialize, Serialize};

pub(crate) const DEFAULT_POINTS: Points = Points::from_whole(10);

#[derive(Debug)]
pub struct Assignment {
    pub title: Option<String>,
    /// `None` accepts every language.
    pub languages: Option<Vec<Language>>,
    /// The pip requirements that solutions may import, such as `scipy>=1.11`.
    pub packages: Vec<String>,
    pub limits: Limits,
    pub late_policy: Option<LatePolicy>,
    /// When Gradescope shows the results of hidden cases, and the score.
    pub hidden_reveal_time: RevealTime,
    pub exercises: Vec<Exercise>,
}

/// The names are Gradescope's values of `visibility`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RevealTime {
    #[default]
    #[serde(rename(serialize = "visible"))]
    Immediately,
    AfterDueDate,
    AfterPublished,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Score {
    pub points: Points,
    /// The id of the mistake whose credit `points` is.
    pub credited_mistake: Option<String>,
}

impl Score {
    pub(crate) fn from_points(points: Points) -> Self {
        Self {
            points,
            credited_mistake: None,
        }
    }
}

/// One kata of an assignment.
#[derive(Clone, Debug)]
pub struct Exercise {
    pub kata: &'static Kata,
    pub points: Points,
    /// The points that each passed group of checks earns for a solution that fails.
    pub partial_credit: BTreeMap<Group, Points>,
    /// The points, by mistake id, of a solution whose only fault is that mistake.
    pub mistake_credit: BTreeMap<String, Points>,
    /// `None` for the kata's own function.
    pub function: Option<OwnFunction>,
    pub cases: Vec<ExtraCase>,
}

impl Assignment {
    /// Gives each kata `DEFAULT_POINTS`, with no partial credit.
    pub fn from_katas(katas: &[&'static Kata]) -> Self {
        let mut exercises = Vec::new();
        for kata in katas.iter().unique_by(|kata| kata.name) {
            exercises.push(Exercise {
                kata,
                points: DEFAULT_POINTS,
                partial_credit: BTreeMap::new(),
                mistake_credit: BTreeMap::new(),
                function: None,
                cases: Vec::new(),
            });
        }
        Self {
            title: None,
            languages: None,
            packages: Vec::new(),
            limits: Limits::default(),
            late_policy: None,
            hidden_reveal_time: RevealTime::default(),
            exercises,
        }
    }

    /// Keeps the exercises for `katas`. Fails if the assignment lacks one of them.
    pub fn select_katas(mut self, katas: &[&'static Kata]) -> Result<Self> {
        let assigned_katas = self
            .exercises
            .iter()
            .map(|exercise| exercise.kata)
            .collect_vec();
        if let Some(unassigned) = katas.iter().find(|kata| !assigned_katas.contains(kata)) {
            let names = assigned_katas.iter().map(|kata| kata.name).join(", ");
            bail!(
                "the assignment has no `{}`. It has: {names}",
                unassigned.name
            );
        }
        self.exercises
            .retain(|exercise| katas.contains(&exercise.kata));
        Ok(self)
    }

    pub(crate) fn compute_total_points(&self) -> Points {
        self.exercises.iter().map(|exercise| exercise.points).sum()
    }

    pub(crate) fn accepted_languages(&self) -> &[Language] {
        self.languages.as_deref().unwrap_or(&Language::ALL)
    }
}

impl Exercise {
    /// Adds this exercise's cases to `base_options`.
    pub fn build_check_options(&self, base_options: &CheckOptions) -> CheckOptions {
        CheckOptions {
            extra_cases: self.cases.clone(),
            // A timeout ends a run, so with several processes the partial credit would vary.
            single_threaded: true,
            is_graded: true,
            verifies_explanation: !self.mistake_credit.is_empty(),
            ..base_options.clone()
        }
    }

    pub(crate) fn expected_function(&self) -> ExpectedFunction<'_> {
        match &self.function {
            Some(function) => ExpectedFunction::from_own_function(self.kata, function),
            None => ExpectedFunction::from_kata(self.kata),
        }
    }

    pub(crate) fn has_hidden_cases(&self) -> bool {
        self.cases.iter().any(|case| case.hidden)
    }

    /// `report` must not be redacted. A failing one earns the higher of its two kinds of credit.
    pub(crate) fn compute_score(&self, report: &Report) -> Score {
        if report.passed() {
            return Score::from_points(self.points);
        }
        let partial_credit = self.compute_partial_credit(report);
        if report.is_fully_explained
            && let [mistake] = &report.mistakes[..]
            && let Some(credit) = self.mistake_credit.get(&mistake.id)
            && *credit > partial_credit
        {
            return Score {
                points: *credit,
                credited_mistake: Some(mistake.id.clone()),
            };
        }
        Score::from_points(partial_credit)
    }

    fn compute_partial_credit(&self, report: &Report) -> Points {
        let passed_groups = Group::ALL
            .into_iter()
            .filter(|group| has_passed_group(report, *group))
            .collect_vec();
        // A constant answer is deterministic, so that group counts only together with another.
        if passed_groups == [Group::Determinism] {
            return Points::ZERO;
        }
        passed_groups
            .iter()
            .filter_map(|group| self.partial_credit.get(group).copied())
            .sum()
    }
}

/// Returns true if `group` has at least one check, and all of its checks passed.
fn has_passed_group(report: &Report, group: Group) -> bool {
    let mut checks = report.group(group).peekable();
    checks.peek().is_some() && checks.all(|check| check.status == Status::Passed)
}
