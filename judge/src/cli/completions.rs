use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;
use itertools::Itertools;
use judge_core::kata;

use super::{Cli, Exit, output};

/// Print a script that completes commands and kata names in your shell
///
/// For bash, add this line to ~/.bashrc: source <(judge completions bash)
#[derive(clap::Args)]
pub(super) struct CompletionsCommand {
    shell: Shell,
}

impl CompletionsCommand {
    pub(super) fn run(self) -> Result<Exit> {
        let mut cli = Cli::command().mut_subcommands(|command| command.mut_args(add_kata_names));
        let fish_rule = render_fish_kata_rule(&cli);
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut cli, "judge", &mut script);
        output::print(&String::from_utf8(script)?)?;
        if self.shell == Shell::Fish {
            output::print(&fish_rule)?;
        }
        Ok(Exit::Success)
    }
}

fn is_kata_argument(argument: &Arg) -> bool {
    argument.get_id() == "kata"
}

/// The real parser has no list of values, because `kata::find` also accepts other spellings.
fn add_kata_names(argument: Arg) -> Arg {
    if !is_kata_argument(&argument) {
        return argument;
    }
    argument.value_parser(PossibleValuesParser::new(
        kata::ALL.iter().map(|kata| kata.name),
    ))
}

/// The script that clap generates for fish completes no positional argument.
fn render_fish_kata_rule(cli: &Command) -> String {
    let subcommands = cli
        .get_subcommands()
        .filter(|command| command.get_arguments().any(is_kata_argument))
        .map(Command::get_name)
        .join(" ");
    let kata_names = kata::ALL.iter().map(|kata| kata.name).join(" ");
    format!("complete -c judge -n '__fish_seen_subcommand_from {subcommands}' -a '{kata_names}'\n")
}
