//! What changes a student's points after judging: the late penalty and the teacher's overrides.

use std::{fmt, mem};

use anyhow::{Result, bail, ensure};
use judge_core::format::format_plural;
use serde::{Deserialize, Serialize};

use super::{Grade, StudentGrades};
use crate::assignment::{GradeOverride, OverrideAction, Points};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Adjustment {
    Late {
        /// `None` if the download does not say how late the work was.
        days: Option<u64>,
        penalty: Points,
    },
    LateWaived {
        reason: String,
    },
    KataPoints {
        kata: String,
        points: Points,
        /// The points that the judge gave. `None` for a blank grade.
        replaced: Option<Points>,
        reason: String,
    },
    Total {
        points: Points,
        reason: String,
    },
    Excused {
        reason: String,
    },
}

impl Adjustment {
    fn is_override(&self) -> bool {
        !matches!(self, Self::Late { .. })
    }

    fn decides_total(&self) -> bool {
        matches!(self, Self::Total { .. } | Self::Excused { .. })
    }

    fn get_kata(&self) -> Option<&str> {
        match self {
            Self::KataPoints { kata, .. } => Some(kata),
            _ => None,
        }
    }

    fn conflicts_with(&self, other: &Self) -> bool {
        let is_same_kind = mem::discriminant(self) == mem::discriminant(other);
        is_same_kind && self.get_kata() == other.get_kata()
            || self.decides_total() && other.decides_total()
    }
}

impl fmt::Display for Adjustment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Late { days, penalty } => {
                write!(f, "Late")?;
                if let Some(days) = days {
                    write!(f, " by {}", format_plural(*days as usize, "day"))?;
                }
                write!(f, " (penalty {penalty}).")
            }
            Self::LateWaived { reason } => write!(f, "Late penalty waived ({reason})."),
            Self::KataPoints {
                kata,
                points,
                replaced,
                reason,
            } => {
                write!(f, "{kata} set to {points}")?;
                if let Some(replaced) = replaced {
                    write!(f, " from {replaced}")?;
                }
                write!(f, " ({reason}).")
            }
            Self::Total { points, reason } => write!(f, "Total set to {points} ({reason})."),
            Self::Excused { reason } => write!(f, "Excused ({reason})."),
        }
    }
}

impl StudentGrades {
    pub(crate) fn is_excused(&self) -> bool {
        let mut adjustments = self.adjustments.iter();
        adjustments.any(|adjustment| matches!(adjustment, Adjustment::Excused { .. }))
    }

    pub(crate) fn is_overridden(&self) -> bool {
        self.adjustments.iter().any(Adjustment::is_override)
    }

    /// Returns true for any override but a waived late penalty.
    pub(super) fn has_overridden_points(&self) -> bool {
        let mut adjustments = self.adjustments.iter();
        adjustments.any(|adjustment| adjustment.decides_total() || adjustment.get_kata().is_some())
    }

    /// Returns the grades as they were before any override.
    pub(crate) fn list_judged_grades(&self) -> Vec<Grade> {
        let mut row = Self::new(String::new(), self.katas.clone());
        row.adjustments.clone_from(&self.adjustments);
        row.remove_overrides();
        row.katas
    }

    pub(crate) fn is_late(&self) -> bool {
        !self.adjustments.iter().all(Adjustment::is_override)
    }

    /// Returns true if an override replaces `grade`, or the total that it is part of.
    pub(crate) fn is_settled(&self, grade: &Grade) -> bool {
        self.adjustments.iter().any(|adjustment| {
            adjustment.decides_total() || adjustment.get_kata() == Some(&grade.kata)
        })
    }

    /// Returns a sentence for each adjustment. The student may see them.
    pub(crate) fn describe_adjustments(&self) -> Vec<String> {
        self.adjustments.iter().map(Adjustment::to_string).collect()
    }

    /// Expects the late penalty to precede the overrides.
    pub(super) fn update_total(&mut self) {
        let mut late_penalty = Points::ZERO;
        for adjustment in &self.adjustments {
            match adjustment {
                Adjustment::Late { penalty, .. } => late_penalty = *penalty,
                Adjustment::LateWaived { .. } => late_penalty = Points::ZERO,
                Adjustment::KataPoints { .. } => {}
                Adjustment::Total { points, .. } => {
                    self.total = Some(*points);
                    return;
                }
                Adjustment::Excused { .. } => {
                    self.total = None;
                    return;
                }
            }
        }
        let sum: Option<Points> = self.katas.iter().map(|grade| grade.points).sum();
        self.total = sum.map(|sum| sum.saturating_sub(late_penalty));
    }

    pub(super) fn remove_overrides(&mut self) {
        for adjustment in self.adjustments.extract_if(.., |item| item.is_override()) {
            if let Adjustment::KataPoints { kata, replaced, .. } = adjustment
                && let Some(grade) = self.katas.iter_mut().find(|grade| grade.kata == kata)
            {
                grade.points = replaced;
            }
        }
        self.update_total();
    }

    pub(super) fn add_override(&mut self, grade_override: &GradeOverride) -> Result<()> {
        let reason = grade_override.reason.clone();
        let adjustment = match grade_override.action.clone() {
            OverrideAction::SetKataPoints { kata, points } => {
                let Some(grade) = self.katas.iter_mut().find(|grade| grade.kata == kata) else {
                    bail!("`{kata}` is not among the graded katas.");
                };
                ensure!(
                    points <= grade.out_of,
                    "{points} is more than the {} points of `{kata}`. For a bonus, set the total.",
                    grade.out_of
                );
                Adjustment::KataPoints {
                    kata,
                    points,
                    replaced: grade.points.replace(points),
                    reason,
                }
            }
            OverrideAction::SetTotal(points) => Adjustment::Total { points, reason },
            OverrideAction::Excuse => Adjustment::Excused { reason },
            OverrideAction::WaiveLatePenalty => Adjustment::LateWaived { reason },
        };
        let mut earlier_adjustments = self.adjustments.iter();
        if let Some(earlier) = earlier_adjustments.find(|item| item.conflicts_with(&adjustment)) {
            bail!("it conflicts with an earlier one: {earlier} Keep one.");
        }
        self.adjustments.push(adjustment);
        self.update_total();
        Ok(())
    }
}
