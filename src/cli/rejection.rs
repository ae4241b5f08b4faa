//! What is said when the command line is not one to run.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io::Write;

use clap::{Subcommand, ValueEnum};

use super::grammar::Command;
use crate::commands::hook;
use crate::model::{Report, Verdict, mask};
use crate::output::{self, Format, Style};

/// Prints help, or why the command line was refused: in the chosen format too, if that much of it can be made out.
pub fn reject(error: &clap::Error) -> u8 {
    let whole = error.render().to_string();
    let text = if error.use_stderr() { mask::text(&whole) } else { Cow::from(&whole) };
    _ = if *text == whole { error.print() } else { std::io::stderr().write_all(text.as_bytes()) };
    if !error.use_stderr() {
        return 0;
    }
    let words: Vec<OsString> = std::env::args_os().skip(1).take_while(|word| word != "--").collect();
    let has = |wanted: &[&str]| words.windows(wanted.len()).any(|window| window == wanted);
    let command = words.iter().filter_map(|word| word.to_str()).find(|word| Command::has_subcommand(word));
    let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
    if command == Some("hook") {
        hook::reject(&message);
        return 0;
    }
    let is_chosen = |name: &str| has(&[&format!("--format={name}")]) || has(&["--format", name]);
    let chosen =
        Format::value_variants().iter().find(|it| it.to_possible_value().is_some_and(|it| is_chosen(it.get_name())));
    let format = if has(&["--json"]) { Format::Json } else { chosen.copied().unwrap_or_default() };
    if format != Format::Text {
        let report = Report::<()>::bare(Verdict::Usage, message);
        output::emit(command.unwrap_or("fleet"), &report, Style { format, ..Style::default() });
    }
    format.exit_code(Verdict::Usage)
}
