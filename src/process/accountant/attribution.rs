//! Tying sessions to processes: by pid file, by arguments and by open files.

use std::collections::HashSet;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;

use super::Accountant;
use super::subject::Subject;
use crate::ingest::usage::{Agent, Homes, Log, Session, open_regular};
use crate::model::{Blind, Means, Pid};
use crate::process::{Census, Process, Program, describe};
use crate::store::{Job, Sighting, is_shim_directory};
use crate::sys::bounded;
use crate::sys::table::{PATIENCE, ProcessTable, Stat};

const LONGEST_PID_FILE: u64 = 1 << 20;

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
    /// Nothing, if it is only half written.
    fn read(path: &Path) -> io::Result<Option<Self>> {
        let mut bytes = Vec::new();
        open_regular(path)?.take(LONGEST_PID_FILE).read_to_end(&mut bytes)?;
        Ok(serde_json::from_slice(&bytes).ok())
    }

    fn describes(&self, stat: &Stat) -> bool {
        let ticks = self.proc_start.as_ref().and_then(|start| start.as_u64().or_else(|| start.as_str()?.parse().ok()));
        let born = birth(stat).as_millisecond();
        ticks.map_or(self.started_at.is_none_or(|started| started > born - 5000), |ticks| ticks == stat.id.ticks)
    }
}

impl Accountant {
    pub(super) fn claim(&mut self, subject: &mut Subject, session: Session, means: Means) {
        if self.accept(session.clone(), means) {
            subject.publish(session, means);
        }
    }

    pub(super) fn take_pid_files(&mut self, subject: &mut Subject) {
        let Ok(table) = ProcessTable::get() else { return };
        let entries = self.doorsteps().filter_map(|directory| directory.read_dir().ok()).flatten().flatten();
        let paths = entries.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|it| it == "json"));
        for path in paths.collect::<Vec<_>>() {
            let file = PidFile::read(&path).unwrap_or_else(|error| {
                let gap = (error.kind() != ErrorKind::NotFound).then(|| Blind::io("read", &path, error));
                self.gaps.extend(gap.filter(|gap| !self.gaps.contains(gap)));
                None
            });
            let Some(file) = file else { continue };
            let Some(stat) = table.stat(file.pid).ok().filter(|stat| file.describes(stat)) else { continue };
            let session = Session { agent: Agent::Claude, id: file.session_id };
            if subject.has_member(table, &stat) {
                self.sight(sighting(table, Agent::Claude, &stat, vec![session.clone()]));
                self.claim(subject, session, Means::PidFile);
            } else if stat.is_alive() {
                self.disown(session);
            }
        }
    }

    /// Notes that an outsider has a session. If it was the job's, the job pays for it no further.
    pub(super) fn disown(&mut self, session: Session) {
        let is_in_use = self.books.sightings.living().any(|agent| agent.sessions.contains(&session));
        let since = match self.claims.get(&session) {
            // A session that was only taken to be the job's never was.
            Some(Means::Directory) => Some(Timestamp::UNIX_EPOCH),
            Some(_) if !is_in_use => Some(Timestamp::now()),
            _ => None,
        };
        if since.is_some_and(|since| self.books.release(&session, since)) {
            (self.logged, self.unsaved) = (None, true);
        }
        self.unsaved |= self.books.foreign.insert(session) && self.is_busy();
    }

    fn sight(&mut self, sighting: Sighting) {
        self.places.extend(sighting.cwds.iter().map(PathBuf::from));
        if self.books.sightings.note(sighting) {
            self.note_news();
        }
    }

    /// A job whose own command is an agent has had one, even if it ended before the first look.
    pub fn note_command(&mut self, job: &Job, command: &Program) {
        let (Ok(record), Some(agent)) = (&job.record, command.agent().and_then(Agent::named)) else { return };
        if only_describes_itself(command) {
            return;
        }
        // It may have been seen only as it exited, when it no longer had a directory.
        let first = self.books.sightings.iter().filter(|known| known.agent == agent).min_by_key(|known| known.born);
        let (cwds, born, seen) = (record.cwd.iter().cloned().collect(), record.started_exactly, Timestamp::now());
        self.sight(match first {
            Some(known) => Sighting { cwds, ..known.clone() },
            None => {
                Sighting { agent, ids: vec![job.id.supervisor], cwds, sessions: vec![], born, seen, gone: Some(seen) }
            }
        });
    }

    pub(super) fn inspect_members(&mut self, subject: &mut Subject, census: &Census) {
        let Ok(table) = ProcessTable::get() else { return };
        let is_shim = |process: &Process| {
            process
                .program
                .command
                .argv
                .get(1)
                .is_some_and(|script| Path::new(script).parent().is_some_and(is_shim_directory))
        };
        let (look, mut agents) = (Timestamp::now(), Vec::<Sighting>::new());
        let may_spend = |process: &Process| !is_shim(process) && !only_describes_itself(&process.program);
        for process in describe(census.pids(), &mut Vec::new()).into_iter().filter(may_spend) {
            let (Some(name), stat) = (process.program.agent(), process.stat) else { continue };
            let Some(agent) = Agent::named(name) else {
                self.remember(
                    Blind::new(name, "fleet cannot read its logs").fix("declare what it spends with `fleet spend`"),
                );
                continue;
            };
            let mut seen = sighting(table, agent, &stat, Vec::new());
            // A fork has yet to be given its own environment.
            if !stat.is_fork() && self.inspected.insert(stat.id) {
                self.homes.extend(homes_of(table, stat.voice));
            }
            let mut found: Vec<(Session, Means)> =
                session_in(agent, &process.program.command.argv).map(|it| (it, Means::Arguments)).into_iter().collect();
            found.extend(open_logs(table, agent, stat.voice).into_iter().map(|(session, path)| {
                _ = (!self.books.ledger.has(&path)).then(|| self.ledger().add(agent, &path));
                (session, Means::OpenFile)
            }));
            seen.sessions.extend(found.iter().map(|(session, _)| session.clone()));
            found.into_iter().for_each(|(session, means)| self.claim(subject, session, means));

            let is_parent = |outer: &&Sighting| outer.agent == agent && Some(outer.ids[0].pid) == stat.parent;
            seen.ids.extend(agents.iter().find(is_parent).map(|outer| outer.ids[0]));
            // What an agent has forked and not yet replaced is not worth a record.
            if seen.ids.len() == 1 || !stat.is_fork() {
                agents.push(seen);
            }
        }
        agents.into_iter().for_each(|seen| self.sight(seen));
        self.books.sightings.close_unseen(look, |id| census.members.iter().any(|member| member.stat.id == *id));
    }

    /// The agents, living or ended, beyond what the logs account for.
    pub(super) fn unlogged_agents(&self) -> Vec<&Sighting> {
        let headers = self.books.ledger.logs().map(|(_, log)| &log.header);
        let logged: HashSet<&String> = headers.flat_map(|it| it.session.iter().chain(&it.thread)).collect();
        let has_log = |session: &Session| logged.contains(&session.id) && !self.books.was_mistaken(session);
        self.books.sightings.iter().filter(|agent| !agent.sessions.iter().any(has_log)).collect()
    }
}

pub(super) fn lacks_log(Sighting { agent, ids, gone, .. }: &Sighting) -> Blind {
    match gone {
        None => Blind::new(
            format_args!("{} (pid {})", agent.name(), ids[0].pid),
            "it is running, and no log of its own has been found",
        ),
        Some(_) => Blind::new(agent.name(), "one has ended, and no log of its own has been found"),
    }
}

pub(super) fn birth(stat: &Stat) -> Timestamp {
    Timestamp::now().checked_sub(stat.age().0).unwrap_or(Timestamp::MIN)
}

fn sighting(table: &ProcessTable, agent: Agent, stat: &Stat, sessions: Vec<Session>) -> Sighting {
    let cwds = table.cwd(stat.voice).iter().map(|cwd| cwd.to_string_lossy().into_owned()).collect();
    Sighting { agent, ids: vec![stat.id], cwds, sessions, born: birth(stat), seen: Timestamp::now(), gone: None }
}

fn only_describes_itself(program: &Program) -> bool {
    matches!(program.arguments(), [only] if matches!(only.as_str(), "--version" | "-v" | "-V" | "--help" | "-h"))
}

/// An agent's homes are in its own environment, which need not be fleet's.
fn homes_of(table: &'static ProcessTable, pid: Pid) -> Homes {
    let read = bounded::map(vec![pid], 1, PATIENCE, |&pid| table.environment(pid));
    let Some(Ok(environment)) = read.into_iter().flatten().flatten().next() else { return Homes::default() };
    Homes::under(|name| crate::process::spelling::variable(&environment, name))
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
    // Each of them also resumes by a name or a search term, which is no id and must not reach the state directory.
    let is_uuid = |id: &&str| id.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    let resumed = |flags| after(flags).filter(is_uuid);
    let id = match agent {
        // A fork's `--resume` names the session that it was copied from.
        Agent::Claude => {
            after(&["--session-id"]).or(resumed(&["--resume", "-r"]).filter(|_| !words.contains(&"--fork-session")))
        }
        Agent::Codex => resumed(&["resume"]),
        Agent::Gemini => after(&["--session-id"]).or(resumed(&["--resume", "-r"])),
    };
    let is_id = |id: &&str| id.len() <= 64 && id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    Some(Session { agent, id: id.filter(is_id)?.to_owned() })
}

/// The logs that a process has open for writing. Claude Code also reads other sessions'.
pub(super) fn open_logs(table: &ProcessTable, agent: Agent, pid: Pid) -> Vec<(Session, PathBuf)> {
    let files = table.files_being_written(pid).into_iter().flatten().filter(|path| Agent::of_log(path) == Some(agent));
    let in_place = |path: &PathBuf| agent != Agent::Claude || path.ancestors().any(|above| above.ends_with("projects"));
    let session = |path: PathBuf| {
        Log::peek(agent, &path)
            .ok()
            .and_then(|header| Some((Session { agent, id: header.thread.or(header.session)? }, path)))
    };
    files.filter(in_place).filter_map(session).collect()
}
