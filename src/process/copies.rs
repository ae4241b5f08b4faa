//! The running copies of a command, however and by whomever they were started.

use super::naming::hidden;
use super::scan::Scan;
use super::{Invocation, Kind, Program, Selector, SurveyedJob};
use crate::model::{Blind, Gaps, Pid, Reading, Uid};
use crate::store::Job;
use crate::sys::machine;
use crate::sys::table::ProcessTable;

pub struct Copies {
    forms: Vec<Form>,
    user: Option<Uid>,
    /// The fingerprint that a job must have to be a copy. If absent, its name is enough.
    pub fingerprint: Option<u64>,
    /// Other jobs that are meant to run the same program, and whose processes are no copies.
    pub twins: Reading<Vec<Job>>,
}

/// One way in which a copy may show in the process table.
#[derive(Clone)]
struct Form {
    selector: Selector,
    /// What a copy's own arguments are, if that matters.
    arguments: Option<Vec<String>>,
    /// The name of a program that may be a copy without being at the same path, and the kind that it must be.
    namesake: Option<(String, Option<Kind>)>,
}

impl Form {
    fn named(name: String, user: Option<Uid>) -> Self {
        Self { selector: Selector { names: vec![name], user, ..Selector::default() }, arguments: None, namesake: None }
    }

    fn of(command: Invocation, user: Option<Uid>) -> Self {
        let (program, file) = (command.program(), command.file());
        let is_launcher = file.as_ref().is_some_and(|file| Invocation::interpreter_of(file, &command.cwd).is_some());
        let namesake = match is_launcher && program.kind == Kind::Binary {
            _ if command.has_strayed && program.kind != Kind::Inline => Some((program.label().to_owned(), None)),
            true => Some((program.label().to_owned(), Some(Kind::Binary))),
            false => None,
        };
        let name = match (file.and_then(|file| file.into_os_string().into_string().ok()), program.interpreter) {
            (Some(path), _) => path,
            (None, Some(interpreter)) if program.kind == Kind::Inline => interpreter.names[0].to_owned(),
            (None, _) => program.label().to_owned(),
        };
        Self { arguments: Some(program.arguments().to_vec()), namesake, ..Self::named(name, user) }
    }

    /// Nothing if the process is not a copy, and an error if it may be one.
    fn judge(&self, table: &ProcessTable, pid: Pid, program: &Program) -> Option<Reading<()>> {
        let doubt = || {
            let (name, kind) = self.namesake.as_ref()?;
            (program.is_called(name) && kind.is_none_or(|kind| kind == program.kind)).then(|| {
                let why = format!("it is a {name} at another path, which the command's script may lead to");
                Err(Blind::new(format_args!("pid {pid}"), why).fix("say which program counts, with --program"))
            })
        };
        let judgement = self.selector.reasons(table, pid, program).pop().map(|reason| reason.map(drop));
        if program.hides_arguments() && self.arguments.is_some() {
            return judgement.map(|judgement| judgement.and(Err(hidden(format_args!("pid {pid}")))));
        }
        judgement.or_else(doubt).filter(|_| self.has_arguments(program))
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
}

impl Copies {
    /// Any process that `name` selects.
    pub fn named(name: String, user: Option<Uid>) -> Self {
        Self { forms: vec![Form::named(name, user)], user, fingerprint: None, twins: Ok(Vec::new()) }
    }

    /// The program that `command` would run or become, with the same arguments. An interpreter's
    /// spelling and options make no difference.
    pub fn of(command: Invocation, user: Option<Uid>) -> Self {
        Self {
            forms: command.stages().map(|stage| Form::of(stage, user)).collect(),
            user,
            fingerprint: None,
            twins: Ok(Vec::new()),
        }
    }

    /// Their pids, and why there may be others.
    pub fn find(&self) -> (Vec<Pid>, Vec<Blind>) {
        let mut gaps = Vec::new();
        let pids = self.search(&mut gaps).and_then(|pids| self.less_twins(pids));
        (gaps.keep(pids).unwrap_or_default(), gaps)
    }

    /// Fails if any of them may or may not be a twin's.
    fn less_twins(&self, mut pids: Vec<Pid>) -> Reading<Vec<Pid>> {
        if pids.is_empty() {
            return Ok(pids);
        }
        for twin in self.twins.clone()? {
            let SurveyedJob { job, census, .. } = SurveyedJob::new(twin);
            let own = pids.extract_if(.., |&mut pid| census.pids().any(|member| member == pid)).count();
            job.record.err().filter(|_| own > 0).map_or(Ok(()), Err)?;
            census.gaps.into_iter().filter(|_| !pids.is_empty()).try_for_each(Err)?;
        }
        Ok(pids)
    }

    fn search(&self, gaps: &mut Vec<Blind>) -> Reading<Vec<Pid>> {
        let (table, forms) = (ProcessTable::get()?, self.forms.clone());
        let scan = Scan::all(table, move |pid, program: &Program| {
            forms.iter().filter_map(|form| form.judge(table, pid, program)).max_by_key(Result::is_ok)
        })?;
        gaps.extend(scan.gaps);
        if self.user != Some(machine::own_uid()) {
            gaps.keep(table.shows_everyone());
        }
        let owned = scan.found.into_iter().filter(|(process, _)| self.user.is_none_or(|user| user == process.owner));
        Ok(owned.filter_map(|(process, reason)| gaps.keep(reason).map(|_| process.stat.id.pid)).collect())
    }
}
