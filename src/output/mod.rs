//! The only code that prints. Every format is a rendering of the same `Report`.

mod complaints;
mod json;
mod metric;
mod nagios;
mod prometheus;
mod table;
mod text;

use std::io::{self, ErrorKind, IsTerminal, Write};

use clap::ValueEnum;
use serde::Serialize;

pub use crate::model::mask;
pub use complaints::{complain, verdict_first};
pub use json::render as json;
pub use metric::{Gauge, Metric};
pub use table::{Column, Table};
pub use text::escape;

use crate::model::{Answer, Report, Verdict, words};
use crate::sys::files::Stream;
use crate::sys::terminal;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Prometheus,
    Nagios,
}

impl Format {
    pub fn exit_code(self, verdict: Verdict) -> u8 {
        match (self, verdict, verdict.answer()) {
            (Self::Nagios, _, answer) => nagios::state(answer).1,
            (_, Verdict::Usage, _) => 2,
            (_, _, Answer::Yes) => 0,
            (_, _, Answer::No) => 1,
            (_, _, Answer::Unknown) => 3,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Color {
    #[default]
    Auto,
    Always,
    Never,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub format: Format,
    pub quiet: bool,
    pub color: Color,
    pub reveal: bool,
}

impl Style {
    /// Whether a yes will be printed, and so needs its figures.
    pub fn shows_good_news(self) -> bool {
        !self.quiet || self.format != Format::Text
    }
}

/// The evidence in a report. It serialises as the report's own JSON keys, and is empty by default,
/// so that those keys are there on failure too.
pub trait Body: Serialize + Default {
    /// Whether its notes are only background to a "could not tell", and so follow the gaps.
    const GAPS_LEAD: bool = false;

    fn tables(&self) -> Vec<Table> {
        Vec::new()
    }

    fn metrics(&self) -> Vec<Metric> {
        Vec::new()
    }

    /// Whether an action only looked, as it does every minute. That is neither journalled nor news.
    fn is_routine(&self) -> bool {
        false
    }

    /// Whether the report is worth a mail from cron, where its verdict alone does not say.
    fn is_news(&self) -> Option<bool> {
        None
    }

    /// Output meant for another program. It replaces the text, and only trouble is added, on stderr.
    fn raw(&self) -> Option<Raw> {
        None
    }
}

pub type Raw = Box<dyn io::Read>;

impl Body for () {}

/// What became of something printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    Made,
    /// Nobody is reading any more, which is no error.
    Declined,
    /// It is cut short, as on a full disk, and standard error says so.
    Failed,
}

impl Delivery {
    fn of(written: io::Result<()>) -> Self {
        match written {
            Ok(()) => Self::Made,
            Err(error) if matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) => Self::Declined,
            Err(error) => {
                complain(&format!("the output is incomplete: {}", words::cause(&error)));
                Self::Failed
            }
        }
    }
}

/// Prints a report on standard output.
pub fn emit<B: Body>(command: &str, report: &Report<B>, style: Style) -> Delivery {
    Delivery::of(match (style.format, report.body.raw()) {
        (Format::Text, _) if report.verdict == Verdict::Usage => write(io::stderr(), command, report, style),
        (Format::Text, Some(mut raw)) => {
            let copied = io::copy(&mut raw, &mut io::stdout()).and_then(|_| io::stdout().flush());
            if report.verdict.answer() == Answer::Unknown
                || !report.blind.is_empty()
                || report.verdict == Verdict::Failed
            {
                emit_aside(command, report, style);
            }
            copied
        }
        _ => write(io::stdout(), command, report, style),
    })
}

/// Makes room for a report that replaces the last one, on a terminal.
pub fn clear_screen(style: Style) {
    if style.format == Format::Text
        && !style.quiet
        && io::stdout().is_terminal()
        && terminal::obeys_escapes(io::stdout())
    {
        _ = write!(io::stdout(), "\x1b[H\x1b[J");
    }
}

/// Prints JSON whose shape is another program's to dictate.
pub fn emit_value(value: &serde_json::Value) {
    Delivery::of(writeln!(io::stdout(), "{value}"));
}

/// Prints a report on standard error, for when standard output is a job's.
pub fn emit_aside<B: Body>(command: &str, report: &Report<B>, style: Style) {
    _ = write(io::stderr(), command, report, style);
}

fn write<B: Body>(
    mut stream: impl Write + Stream + IsTerminal,
    command: &str,
    report: &Report<B>,
    style: Style,
) -> io::Result<()> {
    let is_news =
        || !report.body.is_routine() && report.body.is_news().unwrap_or(report.verdict.answer() != Answer::Yes);
    let bytes = match style.format {
        Format::Json => json(command, report),
        Format::Prometheus => prometheus::render(command, report).into_bytes(),
        Format::Nagios => nagios::render(command, report).into_bytes(),
        Format::Text if style.quiet && !is_news() => return Ok(()),
        Format::Text => {
            let is_set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
            let capable = || {
                stream.is_terminal()
                    && terminal::obeys_escapes(&stream)
                    && is_set("NO_COLOR").is_none()
                    && is_set("TERM").is_none_or(|term| term != "dumb")
            };
            let colored = style.color == Color::Always || style.color == Color::Auto && capable();
            text::render(report, colored, terminal::columns(&stream)).into_bytes()
        }
    };
    stream.write_all(&bytes).and_then(|()| stream.flush())
}

/// A report as one line, for the journal.
pub fn digest<B>(report: &Report<B>) -> String {
    let mut parts = vec![format!("{}: {}", report.verdict.heading(), report.summary)];
    parts.extend(report.notes.iter().cloned());
    parts.extend(report.blind.iter().take(3).map(ToString::to_string));
    parts.join("; ")
}
