//! The man pages and completions are made from the command-line definition, and must not go stale.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

/// The examples and the exit status that end a command's help.
fn closing_sections(command: &Command) -> [String; 2] {
    let help = command.get_after_help().unwrap_or_else(|| panic!("{command} has no examples")).to_string();
    let (examples, status) = help.strip_prefix("Examples:\n").unwrap().split_once("\n\nExit status:\n").unwrap();
    [examples, status].map(str::to_owned)
}

fn man_page(command: &Command, see_also: &str) -> Vec<u8> {
    let man = Man::new(command.clone().after_help(None)).source("fleet").manual("fleet manual");
    let mut page = Vec::new();
    man.render(&mut page).unwrap();
    let mut closing = Roff::new();
    for (title, text) in ["EXAMPLES", "EXIT STATUS"].into_iter().zip(closing_sections(command)) {
        closing.control("SH", [title]).control("nf", []);
        text.lines().for_each(|line| _ = closing.text([roman(line.trim_start())]));
        closing.control("fi", []);
    }
    closing.control("SH", ["SEE ALSO"]).text([roman(see_also)]).to_writer(&mut page).unwrap();
    page
}

/// Every command, those inside others included.
fn commands(parent: &Command) -> Vec<&Command> {
    parent.get_subcommands().flat_map(|command| [vec![command], commands(command)].concat()).collect()
}

fn generate() -> BTreeMap<String, Vec<u8>> {
    let mut fleet = fleet::definition().disable_help_subcommand(true);
    fleet.build();
    let pages: Vec<String> = fleet.get_subcommands().map(|command| format!("fleet-{command}(1)")).collect();
    let mut files = BTreeMap::from([("man/fleet.1".to_owned(), man_page(&fleet, &pages.join(", ")))]);
    for command in commands(&fleet) {
        files.insert(format!("man/{}.1", command.get_display_name().unwrap()), man_page(command, "fleet(1)"));
    }
    for (shell, file) in [(Shell::Bash, "fleet.bash"), (Shell::Zsh, "_fleet"), (Shell::Fish, "fleet.fish")] {
        clap_complete::generate(shell, &mut fleet, "fleet", files.entry(format!("completions/{file}")).or_default());
    }
    files
}

#[test]
fn man_pages_and_completions_are_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = generate();
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        files.iter().for_each(|(name, content)| fs::write(root.join(name), content).unwrap());
    }
    let mut on_disk = BTreeMap::new();
    for directory in ["man", "completions"] {
        for file in fs::read_dir(root.join(directory)).unwrap().map(Result::unwrap) {
            on_disk.insert(format!("{directory}/{}", file.file_name().display()), fs::read(file.path()).unwrap());
        }
    }
    let stale: Vec<&String> =
        files.keys().chain(on_disk.keys()).filter(|name| files.get(*name) != on_disk.get(*name)).collect();
    assert!(stale.is_empty(), "{stale:?} are stale; run: UPDATE_GENERATED=1 cargo test generated");
}

#[test]
fn every_example_in_the_help_is_a_valid_command_line() {
    let mut fleet = fleet::definition().disable_help_subcommand(true);
    fleet.build();
    let examples: String = commands(&fleet)
        .into_iter()
        .chain([&fleet])
        .map(|command| closing_sections(command)[0].replace(" \\\n      ", " ") + "\n")
        .collect();
    for line in examples.lines().map(str::trim).filter(|line| line.starts_with("fleet ")) {
        let command = ["  ", " && ", " | "].iter().fold(line, |line, end| line.split(end).next().unwrap());
        fleet
            .clone()
            .try_get_matches_from(shlex::split(command).unwrap())
            .unwrap_or_else(|error| panic!("{line}\n{error}"));
    }
}
