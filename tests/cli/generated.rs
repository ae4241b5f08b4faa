//! The man pages and completions are made from the command-line definition, and must not go stale.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use crate::support::*;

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
    let (w, _) = World::fake();
    for (shell, file) in [("bash", "fleet.bash"), ("zsh", "_fleet"), ("fish", "fleet.fish")] {
        let script = w.fleet(&format!("completions {shell}")).success().get_output().stdout.clone();
        files.insert(format!("completions/{file}"), script);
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

#[test]
fn the_overview_leads_with_the_six_headline_commands_and_omits_none() {
    let (w, _) = World::fake();
    let help = String::from_utf8(w.fleet("--help").success().get_output().stdout.clone()).unwrap();
    let overview = help.split_once("Commands:").unwrap().1.split_once("Options:").unwrap().0;
    let listed: Vec<&str> = overview.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert_eq!(listed[..6], ["pause", "resume", "ps", "stalled", "mem", "budget"]);
    assert_eq!(listed, fleet::definition().get_subcommands().map(Command::get_name).collect::<Vec<_>>());
}

#[test]
fn real_shells_complete_commands_and_flags() {
    isolated(|w| {
        if !w.has("tmux zsh fish") {
            return;
        }
        let shells = [
            ("bash --norc", "source <(fleet completions bash)"),
            ("zsh -f", "autoload compinit; compinit -u; source <(fleet completions zsh)"),
            ("fish --no-config", "fleet completions fish | source"),
        ];
        for (shell, setup) in shells {
            let tmux = |words: &str| w.command(&format!("tmux -S tmux.{} {words}", &shell[..3])).output().unwrap();
            let shows = |text: &str| String::from_utf8_lossy(&tmux("capture-pane -p").stdout).contains(text);
            tmux(&format!("new-session -d -x 200 {shell}"));
            tmux(&format!("send-keys '{setup}; echo read$HOME' Enter"));
            until(&format!("{shell} is ready"), || shows("read/"));
            tmux("send-keys 'fleet pau' Tab --rea Tab");
            until(&format!("{shell} has completed the line"), || shows("fleet pause --reason"));
            tmux("kill-server");
        }
    });
}
