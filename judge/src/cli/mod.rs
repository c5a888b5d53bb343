//! The command line. Each command parses its arguments, calls a lower layer and prints the result.

mod args;
mod bench;
mod check;
mod ci;
mod completions;
mod debugging;
mod default;
mod doctor;
mod evaluation;
mod explain;
mod grade;
mod hint;
mod init;
mod interview;
mod list;
mod merge;
mod notebook;
mod output;
mod report_files;
mod reset;
mod run;
mod serve;
mod setup;
mod show;
mod solution;
mod verify;
mod watch;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use judge_core::format;
use judge_runner::cleanup;

use crate::practice::WorkspaceContext;
use crate::style::{ERROR, apply_style};

/// Practise the algorithms by which a language model picks its next token.
#[derive(Parser)]
#[command(name = "judge", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Init(init::InitCommand),
    Watch(watch::WatchCommand),
    Run(run::Run),
    Check(check::CheckCommand),
    Explain(explain::Explain),
    Bench(bench::Bench),
    List(list::ListCommand),
    Show(show::ShowCommand),
    Hint(hint::HintCommand),
    Solution(solution::SolutionCommand),
    Reset(reset::ResetCommand),
    Interview(interview::InterviewCommand),
    Doctor(doctor::DoctorCommand),
    Completions(completions::CompletionsCommand),
    Verify(verify::VerifyCommand),
    Grade(grade::GradeCommand),
    Merge(merge::Merge),
    Ci(ci::Ci),
    /// Answer the requests of the Python package
    #[command(hide = true)]
    Serve,
}

/// The result of a command that had no error of its own.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Exit {
    Success,
    /// A solution did not pass.
    Failure,
    /// Nothing failed, but some work could not be judged.
    Undecided,
}

impl Exit {
    fn from_passed(passed: bool) -> Self {
        if passed { Self::Success } else { Self::Failure }
    }
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    // A panic is an internal error, so it gives exit code 2.
    let result = std::panic::catch_unwind(|| run_command(cli));
    // An interactive view can quit while a solution is still running.
    cleanup::run_pending();
    match result {
        Ok(Ok(Exit::Success)) => ExitCode::SUCCESS,
        Ok(Ok(Exit::Failure)) => ExitCode::from(1),
        Ok(Ok(Exit::Undecided)) => ExitCode::from(2),
        Ok(Err(error)) => {
            let error = format::escape_control_characters(&format!("{error:#}"));
            anstream::eprintln!("{} {error}", apply_style(ERROR.bold(), "error:"));
            ExitCode::from(2)
        }
        Err(_) => ExitCode::from(2),
    }
}

fn run_command(cli: Cli) -> Result<Exit> {
    cleanup::install_signal_handler()?;
    let Some(command) = cli.command else {
        return default::run();
    };
    match command {
        Command::Init(command) => command.run(),
        Command::Run(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Watch(command) => command.run(),
        Command::Explain(command) => {
            WorkspaceContext::discover()?.ensure_no_interview("worked examples")?;
            command.run()
        }
        Command::Bench(command) => command.run(),
        Command::List(command) => command.run(),
        Command::Show(command) => command.run(),
        Command::Hint(command) => command.run(),
        Command::Solution(command) => command.run(),
        Command::Reset(command) => command.run(),
        Command::Interview(command) => command.run(),
        Command::Doctor(command) => command.run(),
        Command::Completions(command) => command.run(),
        Command::Verify(command) => command.run(),
        Command::Grade(command) => command.run(),
        Command::Merge(command) => command.run(),
        Command::Ci(command) => command.run(),
        Command::Serve => serve::run(),
    }
}
