//! The three kinds of watch, from the command line or from the config.

use std::path::Path;

use super::Checked;
use crate::check::calendar::Calendar;
use crate::check::watch::{File, Tasks, Wants};
use crate::commands::Context;
use crate::model::{Blind, Masking, Usage};
use crate::store::Section;

macro_rules! help {
    ($examples:literal) => {
        concat!(
            "Examples:\n",
            $examples,
            "\n\nExit status:\n  0  clear\n  1  stalled\n  2  the command line is wrong\n  3  could not tell"
        )
    };
}

#[derive(clap::Subcommand)]
pub enum Watch {
    /// Has an item been due for the whole window, with nothing even trying it?
    #[command(after_help = help!(r"  fleet stalled wants desires.json --due 'hunger>=70' --since above_since \
      --log mind.jsonl --time ts --where action_type=initiate \
      --log-id 'reasoning~desire (\S+)' --window 6h"))]
    Wants(Box<Wants>),
    /// Did a task begin more than a window ago, and never end?
    #[command(after_help = help!(r"  fleet stalled tasks tasks.jsonl --id task --time ts --begin event=start \
      --end event=done --end event=failed --window 2h"))]
    Tasks(Box<Tasks>),
    /// Has a file stopped changing?
    #[command(after_help = help!("  fleet stalled file results.csv --window 10m\n  fleet stalled file 'backups/*.tar' --window 25h"))]
    File(File),
}

impl Watch {
    pub fn from_config(section: &Section) -> Result<Self, Usage> {
        let mut flags = section.clone();
        match flags.take("kind").as_deref() {
            Some("wants") => flags.parse().map(Self::Wants),
            Some("tasks") => flags.parse().map(Self::Tasks),
            Some("file") => flags.parse().map(Self::File),
            _ => Err(section.error("kind", format!("watch `{}` needs a `kind`: wants, tasks or file", section.name))),
        }
    }

    pub(super) fn allow_empty(&mut self, is_allowed: bool) {
        match self {
            Self::Wants(wants) => wants.allow_empty |= is_allowed,
            Self::Tasks(tasks) => tasks.allow_empty |= is_allowed,
            Self::File(_) => {}
        }
    }

    pub(super) fn validate(&self) -> Result<(), Usage> {
        let paths: Vec<_> = match self {
            Self::Wants(wants) => wants.log.iter().chain([&wants.path]).collect(),
            Self::Tasks(tasks) => tasks.log.iter().chain(&tasks.path).collect(),
            Self::File(_) => Vec::new(),
        };
        match paths.iter().filter(|path| path.as_path() == Path::new("-")).count() {
            0 | 1 => Ok(()),
            _ => Err(Usage::new("only one input can be standard input; use <(command) for the other")),
        }
    }

    /// `unsure` says why `calendar` may lack a pause.
    pub(super) fn check(&self, name: Option<&str>, calendar: &Calendar, unsure: &[Blind], cx: &Context) -> Checked {
        let masking = if cx.style.reveal { Masking::Reveal } else { Masking::Hide };
        let (mut outcome, window, identity) = match self {
            Self::Wants(wants) => (wants.check(calendar, cx.maybe_dir(), masking), wants.window, wants.identity()),
            Self::Tasks(tasks) => (tasks.check(calendar, masking), tasks.window, tasks.identity()),
            Self::File(file) => {
                (file.check(calendar), file.window, format!("file {:?}", std::path::absolute(&file.path).ok()))
            }
        };
        outcome.notes.extend(calendar.excuses(window.get()));
        outcome.harmless.extend(unsure.iter().cloned());
        let subject = name.map_or_else(|| format!("{identity} {}", window.get()), |name| format!("watch {name}"));
        let mut checked = Checked { watch: name.map(str::to_owned), outcome };
        // Ids that differ only in a credential are different findings, so this comes first.
        checked.journal(&subject, cx);
        if !cx.style.reveal {
            checked.outcome.mask();
        }
        checked
    }
}

impl Checked {
    pub(super) fn journal(&mut self, subject: &str, cx: &Context) {
        let journalled =
            cx.dir().and_then(|dir| self.outcome.journal(subject, self.watch.as_deref(), dir, &cx.journal()));
        self.outcome.notes.extend(journalled.err().map(|cause| format!("findings were not journalled: {cause}")));
    }
}
