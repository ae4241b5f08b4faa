//! Whether a NAME means a process: by its program, its executable, its title or a path.

use std::fmt::Display;
use std::path::Path;

use super::interpreters::{INTERPRETERS, Interpreter, Spelling};
use super::spelling::{ends_with, file_at, file_name, is_file_called, is_path, is_same, without_extension};
use super::{Kind, Program, entry};
use crate::model::{Blind, Pid, Reading};
use crate::sys::machine;
use crate::sys::table::{ProcessTable, Unread};

/// The part of a process that a NAME matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Program,
    Executable,
    Title,
    Path,
}

/// Why `what` cannot be judged.
pub(super) fn hidden(what: impl Display) -> Blind {
    Blind::new(what, "this system hides the arguments of other users' processes")
        .fix(format!("ask about your own only, with --user {}", machine::user_name(machine::own_uid())))
}

/// Whether what a process hides could make it `name`: as its interpreter's script, or by where its executable is.
fn may_hide(program: &Program, name: &str) -> bool {
    let is_anothers = || {
        INTERPRETERS.iter().any(|other| other.has_extension(name))
            || is_same(name, &format!("{}.exe", without_extension(name)))
    };
    let is_unplaced = program.command.exe.as_deref().is_some_and(|exe| !is_path(exe));
    program.interpreter.is_some_and(|own| own.has_extension(name) || !is_anothers())
        || is_unplaced && program.is_called(file_name(name))
}

pub(super) fn is_named(table: &ProcessTable, pid: Pid, program: &Program, name: &str) -> Reading<Option<Part>> {
    let part = if is_path(name) {
        let wanted = file_at(name);
        (is_at(table, pid, program, &wanted)? && entry::is_through(table, pid, program, &wanted)?).then_some(Part::Path)
    } else {
        part_called(program, name)
    };
    match program.interpreter {
        _ if part.is_none() && program.hides_arguments() && may_hide(program, name) => {
            Err(hidden(format_args!("pid {pid} ({})", program.label())))
        }
        Some(interpreter) if part.is_none() && has_lost_its_script(program) => {
            may_be_retitled(table, pid, program, interpreter, name).map(|()| None)
        }
        Some(_) if part.is_none() => Ok(entry::leads_to(table, pid, program, name)?.then_some(Part::Program)),
        _ => Ok(part),
    }
}

/// Whether it shows a title in place of its command line. One such as `node api` only looks like a command line.
fn has_lost_its_script(program: &Program) -> bool {
    let is_no_script = |script| program.interpreter.is_some_and(|it| !it.has_extension(script));
    program.kind == Kind::Retitled || program.flattened && program.script().is_some_and(is_no_script)
}

/// Fails if a script that `name` could mean lies where the process works.
fn may_be_retitled(
    table: &ProcessTable,
    pid: Pid,
    program: &Program,
    interpreter: &Interpreter,
    name: &str,
) -> Reading<()> {
    let cwd = match table.cwd(pid) {
        Err(Unread::Gone) => return Ok(()),
        cwd => cwd.map_err(|unread| unread.of(format_args!("the working directory of pid {pid}")))?,
    };
    let file = file_name(name);
    let spellings =
        interpreter.extensions.iter().map(|extension| format!("{file}.{extension}")).chain([file.to_owned()]);
    // Nearly everything is below the root or a home, where daemons work.
    let is_a_project = || cwd.parent().is_some() && Some(&cwd) != std::env::home_dir().as_ref();
    let is_unnamed = program.name.is_none() || program.kind != Kind::Retitled;
    let below = (is_path(name) && is_unnamed && interpreter.has_extension(name) && is_a_project())
        .then(|| Some(file_at(name).canonicalize().ok()?.strip_prefix(&cwd).ok()?.display().to_string()));
    spellings.chain(below.flatten()).find(|file| cwd.join(file).is_file()).map_or(Ok(()), |file| {
        let why =
            format!("{} has overwritten its command line, and {file} lies in its working directory", program.label());
        Err(Blind::new(format_args!("pid {pid}"), why)
            .fix("select it with --pid or --match, or start it with `fleet run --name`"))
    })
}

impl Program {
    /// Whether the NAME `name` would select it.
    pub fn is_called(&self, name: &str) -> bool {
        part_called(self, name).is_some()
    }
}

fn part_called(program: &Program, name: &str) -> Option<Part> {
    let is_file = |file: &str| is_file_called(file, name);
    let is_program = |own: &str| if program.kind == Kind::Module { own == name } else { is_file(own) };
    let in_family =
        |file: &str| Spelling::of(name).zip(Spelling::of(file)).is_some_and(|(name, file)| name.covers(file));
    let is_executable = |file: &str| is_file(file) || program.interpreter.is_some() && in_family(file);

    if program.name.as_deref().is_some_and(is_program) || program.agent() == Some(name) {
        Some(Part::Program)
    } else if program.kind == Kind::Retitled && is_file(&program.launcher) {
        Some(Part::Title)
    } else {
        (is_executable(&program.launcher) || program.exe_name().is_some_and(is_executable)).then_some(Part::Executable)
    }
}

/// Whether the process's script or executable is the file at `wanted`, however each side spells
/// it. A path that names no file from here stands for any that ends the same way.
fn is_at(table: &ProcessTable, pid: Pid, program: &Program, wanted: &Path) -> Reading<bool> {
    let real = wanted.canonicalize().ok();
    let same_name = |path: &Path| {
        let mut names = [Some(wanted), real.as_deref()].into_iter().flatten().filter_map(Path::file_name);
        names.any(|name| ends_with(path, name.as_ref()))
    };
    for spelled in [program.path.as_deref(), program.command.exe.as_deref()].into_iter().flatten() {
        let path = &*file_at(spelled);
        // A script may be reached through a link of any name. The kernel has resolved `exe` already.
        if !same_name(path) && program.script() != Some(spelled) {
            continue;
        }
        let whole = match table.cwd(pid) {
            _ if path.is_absolute() => path.to_owned(),
            // A bare command was found on PATH, and `exe` says where.
            _ if program.kind != Kind::Script && path.components().count() == 1 => continue,
            Ok(cwd) => cwd.join(path),
            Err(unread) if unread == Unread::Gone || !same_name(path) => continue,
            Err(unread) => return Err(unread.of(format_args!("the working directory of pid {pid}"))),
        };
        match (&real, whole.canonicalize()) {
            (Some(real), Ok(theirs)) if *real == theirs => return Ok(true),
            (None, _) if ends_with(&whole, wanted.strip_prefix(".").unwrap_or(wanted)) => return Ok(true),
            (Some(_), Err(_)) if path.is_relative() && program.kind == Kind::Script && same_name(path) => {
                let why = format!("it runs {} from a directory that it has since left", path.display());
                return Err(Blind::new(format_args!("pid {pid}"), why).fix("ask by file name alone"));
            }
            _ => {}
        }
    }
    Ok(false)
}
