//! `fleet completions`: the script that teaches a shell fleet's commands and flags.

use clap_complete::Shell;
use serde::Serialize;

use crate::model::{Report, Verdict};
use crate::output::{self, Raw};

const HELP: &str = "\
Examples:
  source <(fleet completions bash)    In ~/.bashrc
  source <(fleet completions zsh)     In ~/.zshrc, after compinit
  fleet completions fish | source     In ~/.config/fish/config.fish

Exit status:
  0  printed
  2  the command line is wrong";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// The shell to print them for
    shell: Shell,
}

#[derive(Default, Serialize)]
pub struct Body {
    script: String,
}

impl output::Body for Body {
    fn raw(&self) -> Option<Raw> {
        Some(Box::new(std::io::Cursor::new(self.script.clone())))
    }
}

pub fn run(Args { shell }: Args, fleet: clap::Command) -> Report<Body> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut fleet.disable_help_subcommand(true), "fleet", &mut script);
    let body = Body { script: String::from_utf8_lossy(&script).into_owned() };
    Report::new(Verdict::Listed, format!("completions for {shell}"), body)
}
