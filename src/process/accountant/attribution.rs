//! Tying sessions to processes: by pid file, by arguments and by open files.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;

use super::Accountant;
use crate::ingest::usage::{Agent, Homes, Log, Session};
use crate::model::{Blind, Means, Pid, ProcessId};
use crate::process::{Census, Process, describe};
use crate::store::Job;
use crate::sys::bounded;
use crate::sys::procfs::{PATIENCE, Procfs, Stat};

/// An agent among the members. A wrapper and the child that it launches are one.
pub(super) struct LiveAgent {
    pub(super) agent: Agent,
    pub(super) ids: Vec<ProcessId>,
    pub(super) cwd: Option<PathBuf>,
    pub(super) sessions: Vec<Session>,
}

/// Claude Code keeps one of these for as long as it runs.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PidFile {
    pid: Pid,
    session_id: String,
    /// Start ticks, which show a file left by an earlier process with this pid.
    proc_start: Option<serde_json::Value>,
    /// Milliseconds since 1970.
    started_at: Option<i64>,
}

impl PidFile {
    fn describes(&self, stat: &Stat) -> bool {
        let ticks = self.proc_start.as_ref().and_then(|start| start.as_u64().or_else(|| start.as_str()?.parse().ok()));
        let born = Timestamp::now().as_millisecond() - stat.age().0.as_millis() as i64;
        ticks.map_or(self.started_at.is_none_or(|started| started > born - 5000), |ticks| ticks == stat.id.ticks)
    }
}

impl Job {
    /// Whether a process is a member, without taking a census.
    pub(super) fn has_member(&self, procfs: &Procfs, stat: &Stat) -> bool {
        procfs.ancestors(stat).map_while(Result::ok).any(|ancestor| ancestor.id == self.id.supervisor)
            || self.is_lost() && crate::process::Ownership::of_job(self).census().pids().any(|pid| pid == stat.id.pid)
    }
}

impl Accountant {
    pub(super) fn claim(&mut self, job: &mut Job, session: Session, means: Means) {
        if self.accept(session.clone(), means) {
            _ = self.dir.claim(job, crate::store::Tie { session, means, log: None });
        }
    }

    /// A helper may live for only a moment, so this is all that is done at the first sign of one.
    pub fn read_pid_files(&mut self, job: &mut Job) {
        let Ok(procfs) = Procfs::get() else { return };
        let files = self.doorsteps().filter_map(|directory| directory.read_dir().ok()).flatten().flatten();
        let read = |path: PathBuf| serde_json::from_slice::<PidFile>(&std::fs::read(path).ok()?).ok();
        let files: Vec<PidFile> = files
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|it| it == "json"))
            .filter_map(read)
            .collect();
        for file in files {
            let Some(stat) = procfs.stat(file.pid).ok().filter(|stat| file.describes(stat)) else { continue };
            let session = Session { agent: Agent::Claude, id: file.session_id };
            if job.has_member(procfs, &stat) {
                self.books.tie(stat.id, &session);
                self.claim(job, session, Means::PidFile);
            } else if stat.is_alive() {
                self.disown(session);
            }
        }
    }

    /// Notes that an outsider has a session. If it was the job's, the job pays for it no further.
    pub(super) fn disown(&mut self, session: Session) {
        let is_in_use = self.agents.iter().any(|agent| agent.sessions.contains(&session));
        // A session that was only taken to be the job's never was.
        let since = self
            .claims
            .get(&session)
            .map(|&means| if means == Means::Directory { Timestamp::UNIX_EPOCH } else { Timestamp::now() });
        if since.is_some_and(|since| !is_in_use && self.books.release(&session, since)) {
            (self.logged, self.unsaved) = (None, true);
        }
        self.foreign.insert(session);
    }

    pub(super) fn inspect_members(&mut self, job: &mut Job, census: &Census) {
        let Ok(procfs) = Procfs::get() else { return };
        let is_shim = |process: &Process| {
            process
                .program
                .command
                .argv
                .get(1)
                .is_some_and(|script| Path::new(script).parent().is_some_and(crate::store::is_shim_directory))
        };
        let mut agents: Vec<LiveAgent> = Vec::new();
        for process in describe(census.pids(), &mut Vec::new()).into_iter().filter(|process| !is_shim(process)) {
            let (Some(name), stat) = (process.program.agent(), process.stat) else { continue };
            let Some(agent) = Agent::named(name) else {
                self.remember(
                    Blind::new(name, "fleet cannot read its logs").fix("declare what it spends with `fleet spend`"),
                );
                continue;
            };
            let cwd = procfs.cwd(stat.voice).ok();
            self.places.extend(cwd.clone());
            if !self.agents.iter().any(|known| known.ids.contains(&stat.id)) {
                self.homes.extend(homes_of(procfs, stat.voice));
            }
            let mut found: Vec<(Session, Means)> =
                session_in(agent, &process.program.command.argv).map(|it| (it, Means::Arguments)).into_iter().collect();
            found.extend(open_logs(procfs, agent, stat.voice).into_iter().map(|(session, path)| {
                _ = (!self.books.ledger.has(&path)).then(|| self.ledger().add(agent, &path));
                (session, Means::OpenFile)
            }));
            found.iter().for_each(|(session, _)| self.books.tie(stat.id, session));
            found.into_iter().for_each(|(session, means)| self.claim(job, session, means));

            let sessions = self.books.tied_to(stat.id);
            match agents
                .iter_mut()
                .find(|outer| outer.agent == agent && outer.ids.iter().any(|id| Some(id.pid) == stat.parent))
            {
                Some(outer) => {
                    outer.ids.push(stat.id);
                    outer.sessions.extend(sessions);
                }
                None => agents.push(LiveAgent { agent, ids: vec![stat.id], cwd, sessions }),
            }
        }
        self.agents = agents;
    }

    /// A gap for each living agent beyond what the logs account for.
    pub(super) fn unlogged_agents(&self) -> Vec<Blind> {
        let logs = || self.books.ledger.logs().map(|(_, log)| log);
        let has_log = |session: &Session| {
            logs().any(|log| log.session().as_ref() == Some(session) || log.header.thread.as_ref() == Some(&session.id))
        };
        let is_logged = |live: &LiveAgent| {
            let born =
                crate::sys::clock::ago(crate::sys::clock::uptime() - crate::sys::clock::ticks(live.ids[0].ticks));
            let is_current = |path: &Path| {
                path.metadata()
                    .and_then(|it| it.modified())
                    .is_ok_and(|time| Timestamp::try_from(time).is_ok_and(|time| time >= born))
            };
            let is_charged = |(path, log): (&Path, &Log)| {
                log.agent == live.agent && self.claim_on(log.agent, &log.header).is_some() && is_current(path)
            };
            // One with no session of its own on record is taken to have whichever log is being written.
            live.sessions.iter().any(has_log) || live.sessions.is_empty() && self.books.ledger.logs().any(is_charged)
        };
        let gap = |live: &LiveAgent| {
            Blind::new(
                format_args!("{} (pid {})", live.agent.name(), live.ids[0].pid),
                "it is running, and no log of its own has been found",
            )
        };
        self.agents.iter().filter(|live| !is_logged(live)).map(gap).collect()
    }
}

/// An agent's homes are in its own environment, which need not be fleet's.
fn homes_of(procfs: &'static Procfs, pid: Pid) -> Homes {
    let read = bounded::map(vec![pid], 1, PATIENCE, |&pid| procfs.environment(pid));
    let Some(Ok(environment)) = read.into_iter().flatten().flatten().next() else { return Homes::default() };
    let environment = String::from_utf8_lossy(&environment);
    Homes::under(|name| {
        environment.split('\0').find_map(|variable| Some(variable.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
    })
}

/// The session that an agent's arguments name.
pub(super) fn session_in(agent: Agent, argv: &[String]) -> Option<Session> {
    let words: Vec<&str> = argv
        .iter()
        .flat_map(|word| {
            word.split_once('=')
                .filter(|_| word.starts_with("--"))
                .map_or(vec![&**word], |(flag, value)| vec![flag, value])
        })
        .collect();
    let after = |flags: &[&str]| {
        words.windows(2).find(|pair| flags.contains(&pair[0]) && !pair[1].starts_with('-')).map(|pair| pair[1])
    };
    let id = match agent {
        // A fork's `--resume` names the session that it was copied from.
        Agent::Claude => {
            after(&["--session-id"]).or(after(&["--resume", "-r"]).filter(|_| !words.contains(&"--fork-session")))
        }
        Agent::Codex => after(&["resume"]),
        Agent::Gemini => after(&["--session-id", "--resume", "-r"]).filter(|id| id.len() > 8),
    };
    // Anything else there is a prompt or a search term, and must not reach the state directory.
    let is_id = |id: &&str| id.len() <= 64 && id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    Some(Session { agent, id: id.filter(is_id)?.to_owned() })
}

/// The logs that a process has open for writing. Claude Code also reads other sessions'.
pub(super) fn open_logs(procfs: &Procfs, agent: Agent, pid: Pid) -> Vec<(Session, PathBuf)> {
    let files = procfs.files_being_written(pid).into_iter().flatten().filter(|path| Agent::of_log(path) == Some(agent));
    let in_place = |path: &PathBuf| agent != Agent::Claude || path.ancestors().any(|above| above.ends_with("projects"));
    let session = |path: PathBuf| {
        Log::peek(agent, &path)
            .ok()
            .and_then(|header| Some((Session { agent, id: header.thread.or(header.session)? }, path)))
    };
    files.filter(in_place).filter_map(session).collect()
}
