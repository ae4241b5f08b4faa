//! Runs the command that was asked for, and turns its report into output and an exit code.

mod grammar;
mod rejection;

use std::process::ExitCode;

pub use grammar::definition;

use self::grammar::{Cli, Command, parse};
use self::rejection::reject;
use crate::commands::{
    self, Context, beat, budget, completions, doctor, drill, ensure, gate, hook, log, mem, note, pause, pool, ps,
    recycle, reset, resume, run, spend, stalled, status, stop, units, wait,
};
use crate::model::{JobName, Report, Span, Verdict};
use crate::output::{self, Body, Delivery, Format, Style};
use crate::sys::terminal;

pub fn main() -> ExitCode {
    let (Cli { command, global }, matches) = match parse() {
        Ok(parsed) => parsed,
        Err(error) => return ExitCode::from(reject(&error)),
    };
    let format = if global.json { Format::Json } else { global.format };
    let quiet = global.quiet || matches!(&command, Command::Status(args) if args.changes);
    let style = Style { format, quiet, color: global.color, reveal: global.reveal };
    let cx = &Context::new(global.dir, global.config, style);
    let given = matches.subcommand().map_or(&matches, |(_, given)| given);
    ExitCode::from(match command {
        Command::Ps(args) => diagnose("ps", cx, ps::run(args, cx)),
        Command::Mem(args) => diagnose("mem", cx, mem::run(args, cx)),
        Command::Budget(args) => diagnose("budget", cx, budget::run(args, cx)),
        Command::Stalled(args) => diagnose("stalled", cx, stalled::run(args, cx)),
        Command::Wait(args) => answer("wait", cx, wait::run(args, cx)),
        Command::Log(args) if args.follow => {
            let mut follower = log::Follower::new(args);
            keep_asking("log", log::LOOKS, cx, |cx| follower.news(cx).map(Ok))
        }
        Command::Log(args) => diagnose("log", cx, log::run(args, cx)),
        Command::Beat(args) => answer("beat", cx, beat::run(args, cx)),
        Command::Pause(args) => act("pause", args.job.clone(), cx, pause::run(args, cx)),
        Command::Resume(args) => act("resume", args.job.clone(), cx, resume::run(args, cx)),
        Command::Stop(args) => act("stop", args.aim.subject(), cx, stop::run(args, cx)),
        Command::Recycle(args) => act("recycle", args.aim.subject(), cx, recycle::run(args, cx)),
        Command::Ensure(args) => answer("ensure", cx, ensure::run(args, given, cx)),
        Command::Reset(args) => act("reset", Some(args.name.clone()), cx, reset::run(args, cx)),
        Command::Spend(args) => {
            act("spend", cx.enclosing().ok().flatten().map(|job| job.id.name.clone()), cx, spend::run(args, cx))
        }
        Command::Pool(pool::Args { change: None }) => diagnose("pool", cx, pool::list(cx)),
        Command::Pool(pool::Args { change: Some(pool::Change::Set(args)) }) => {
            act("pool", None, cx, pool::set(args, cx))
        }
        Command::Hook(args) => {
            hook::run(args, cx);
            0
        }
        Command::Gate(args) if args.systemd => gate::systemd_code(answer("gate", cx, gate::run(args, cx))),
        Command::Gate(args) => diagnose("gate", cx, gate::run(args, cx)),
        Command::Status(args) => match args.watch {
            Some(gap) => keep_asking("status", gap.get(), cx, |cx| {
                let status = status::run(&args, cx);
                output::clear_screen(cx.style);
                Some(status)
            }),
            None => diagnose("status", cx, status::run(&args, cx)),
        },
        Command::Doctor(args) => diagnose("doctor", cx, doctor::run(args, cx)),
        Command::Drill(args) => output::verdict_first(|| act("drill", None, cx, drill::run(args, cx))),
        Command::Units(args) => act("units", None, cx, units::run(args, cx)),
        Command::Note(args) => answer("note", cx, note::run(args, cx)),
        Command::Completions(args) => diagnose("completions", cx, Ok(completions::run(args, definition()))),
        Command::Run(args) => run::run(args, given, cx),
    })
}

fn answer<B: Body>(command: &str, cx: &Context, result: anyhow::Result<Report<B>>) -> u8 {
    let report = result.unwrap_or_else(commands::failure);
    output::emit(command, &report, cx.style);
    cx.style.format.exit_code(report.verdict)
}

/// A collector publishes only what exits 0, so metrics carry their answer inside them.
fn diagnose<B: Body>(command: &str, cx: &Context, result: anyhow::Result<Report<B>>) -> u8 {
    let (report, format) = (result.unwrap_or_else(commands::failure), cx.style.format);
    match (output::emit(command, &report, cx.style), format.exit_code(report.verdict)) {
        // Half a listing must not pass for the whole.
        (Delivery::Failed, 0) => format.exit_code(Verdict::Unknown),
        (Delivery::Made | Delivery::Declined, 1 | 3) if format == Format::Prometheus => 0,
        (_, code) => code,
    }
}

/// Prints each answer that there is, for as long as anyone is reading.
fn keep_asking<B: Body>(
    command: &str,
    gap: Span,
    cx: &Context,
    mut ask: impl FnMut(&Context) -> Option<anyhow::Result<Report<B>>>,
) -> u8 {
    let mut code = 0;
    loop {
        if let Some(report) = ask(&cx.afresh()).map(|result| result.unwrap_or_else(commands::failure)) {
            code = cx.style.format.exit_code(report.verdict);
            match output::emit(command, &report, cx.style) {
                Delivery::Made if report.verdict != Verdict::Usage => {}
                Delivery::Made | Delivery::Declined => return code,
                Delivery::Failed => return cx.style.format.exit_code(Verdict::Unknown),
            }
        }
        if terminal::is_abandoned_within(std::io::stdout(), gap) {
            return code;
        }
    }
}

/// Every action is journalled here, whatever came of it.
fn act<B: Body>(command: &str, job: Option<JobName>, cx: &Context, result: anyhow::Result<Report<B>>) -> u8 {
    let report = result.unwrap_or_else(commands::failure);
    output::verdict_first(|| {
        if !report.body.is_routine() {
            cx.journal_report(command, job.as_ref(), &report);
        }
        answer(command, cx, Ok(report))
    })
}
