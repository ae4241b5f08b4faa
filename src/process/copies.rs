//! The running copies of a command, however and by whomever they were started.

use std::path::Path;

use super::scan::Scan;
use super::{Kind, Program, Selector};
use crate::model::{Blind, Gaps, Pid, Reading, Uid};
use crate::sys::machine;
use crate::sys::procfs::Procfs;

#[derive(Clone)]
pub struct Copies {
    selector: Selector,
    /// What a copy's own arguments are, if that matters.
    arguments: Option<Vec<String>>,
}

impl Copies {
    /// Any process that `name` selects.
    pub fn named(name: String, user: Option<Uid>) -> Self {
        Self { selector: Selector { names: vec![name], user, ..Selector::default() }, arguments: None }
    }

    /// The program that `command` would run in `cwd`, with the same arguments. An interpreter's
    /// spelling and options make no difference.
    pub fn of(command: Vec<String>, cwd: &Path, user: Option<Uid>) -> Self {
        let program = Program::of_command(command);
        let script = program.script().map(|path| cwd.join(path)).filter(|path| path.exists());
        let name = match (
            script.and_then(|path| Some(std::path::absolute(path).ok()?.to_str()?.to_owned())),
            program.interpreter,
        ) {
            (Some(path), _) => path,
            (None, Some(interpreter)) if program.kind == Kind::Inline => interpreter.names[0].to_owned(),
            (None, _) => program.label().to_owned(),
        };
        Self { arguments: Some(program.arguments().to_vec()), ..Self::named(name, user) }
    }

    /// A launcher script may add arguments, and an overwritten title may have lost them.
    fn has_arguments(&self, program: &Program) -> bool {
        self.arguments.as_ref().is_none_or(|wanted| {
            let among_others = || {
                (program.flattened || !wanted.is_empty())
                    && wanted.iter().all(|argument| program.has_argument(argument))
            };
            program.arguments() == wanted
                || program.kind == Kind::Retitled
                || (program.kind == Kind::Binary || program.flattened) && among_others()
        })
    }

    /// Their pids, and why there may be others.
    pub fn find(&self) -> (Vec<Pid>, Vec<Blind>) {
        let mut gaps = Vec::new();
        let pids = self.search(&mut gaps);
        (gaps.keep(pids).unwrap_or_default(), gaps)
    }

    fn search(&self, gaps: &mut Vec<Blind>) -> Reading<Vec<Pid>> {
        let (procfs, wanted) = (Procfs::get()?, self.clone());
        let scan = Scan::all(procfs, move |pid, program: &Program| {
            wanted.selector.reasons(procfs, pid, program).pop().filter(|_| wanted.has_arguments(program))
        })?;
        gaps.extend(scan.gaps);
        if self.selector.user != Some(machine::own_uid()) {
            gaps.keep(procfs.shows_everyone());
        }
        let owned =
            scan.found.into_iter().filter(|(process, _)| self.selector.user.is_none_or(|user| user == process.owner));
        Ok(owned.filter_map(|(process, reason)| gaps.keep(reason).map(|_| process.stat.id.pid)).collect())
    }
}
