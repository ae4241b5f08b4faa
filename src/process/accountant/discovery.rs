//! Finding logs as they appear, and deciding about those that no process could be tied to.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use sha2::{Digest, Sha256};

use super::Accountant;
use super::attribution::{open_logs, session_in};
use crate::ingest::usage::{Agent, Header, Log, Session};
use crate::model::{Blind, Means, Span};
use crate::process::scan::Scan;
use crate::process::{Process, Program};
use crate::store::Job;
use crate::sys::clock;
use crate::sys::procfs::Procfs;

/// A session older than this when first seen may have had an owner who has come and gone unnoticed.
const FRESH: Span = Span::secs(6);

/// Claude Code's name for the directory of a project's logs, as far as a long one is kept whole.
fn project_name(cwd: &Path) -> String {
    let unit = |unit: u16| char::from_u32(unit.into()).filter(char::is_ascii_alphanumeric).unwrap_or('-');
    cwd.to_string_lossy().encode_utf16().take(126).map(unit).collect()
}

impl Accountant {
    pub(super) fn discover(&mut self, job: &mut Job) {
        let mut found = self.search_for_missing();
        found.extend(self.look_where_logs_appear());
        for (agent, path) in found.into_iter().filter(|(_, path)| !self.books.ledger.has(path)).collect::<Vec<_>>() {
            self.unclaimed.entry(path).or_insert((agent, Header::default()));
        }
        // A log that has only just been created does not say whose it is yet.
        for (path, (agent, header)) in self
            .unclaimed
            .iter_mut()
            .filter(|(_, (_, it))| it.began.is_none() || it.cwd.is_none() && it.cwd_hash.is_none())
        {
            *header = Log::peek(*agent, path).unwrap_or_else(|_| Log::new(*agent, path).header);
        }
        self.infer(job);
        loop {
            let parents = self.books.ledger.missing_parents();
            let is_wanted = |agent, header: &Header| {
                self.claim_on(agent, header).is_some()
                    || header.thread.as_deref().is_some_and(|it| parents.contains(it))
            };
            let wanted: Vec<PathBuf> = self
                .unclaimed
                .iter()
                .filter(|(_, (agent, header))| is_wanted(*agent, header))
                .map(|(path, _)| path.clone())
                .collect();
            if wanted.is_empty() {
                return;
            }
            for (path, (agent, _)) in
                wanted.iter().filter_map(|path| self.unclaimed.remove_entry(path)).collect::<Vec<_>>()
            {
                self.ledger().add(agent, &path);
            }
            // Reading them tells which other threads they have spawned or were spawned by.
            self.books.ledger.catch_up(Timestamp::MIN);
            for (agent, path) in [self.search_for_missing(), self.look_where_logs_appear()].concat() {
                if self.books.ledger.has(&path) {
                    continue;
                }
                self.unclaimed.insert(path.clone(), (agent, Log::peek(agent, &path).unwrap_or_default()));
            }
        }
    }

    fn look_where_logs_appear(&mut self) -> Vec<(Agent, PathBuf)> {
        let (since, homes, mut directories) = (self.record.started, self.homes.clone(), Vec::new());
        let (projects, is_busy) =
            (self.places.iter().map(|place| project_name(place)).collect::<Vec<_>>(), self.is_busy());
        for home in homes.of(Agent::Claude).map(|home| home.join("projects")) {
            // A job that is known to use agents may start them in directories below its own.
            let is_below = |directory: &PathBuf| {
                directory
                    .file_name()
                    .is_some_and(|name| projects.iter().any(|it| name.to_string_lossy().starts_with(it)))
            };
            let found = if is_busy {
                self.shelf.directories(&home)
            } else {
                projects.iter().map(|project| home.join(project)).collect()
            };
            directories.extend(found.into_iter().filter(is_below).map(|directory| (directory, 0)));
        }
        for (path, _) in
            self.books.ledger.logs().filter(|(_, log)| log.agent == Agent::Claude && log.header.subagent.is_none())
        {
            directories.extend([(path.with_extension(""), 32), (path.with_file_name(""), 0)]);
        }
        // Codex files a log under the local date, and the agent's zone need not be fleet's.
        let days = [Span::secs(86_400), Span::secs(0)]
            .map(clock::ago)
            .into_iter()
            .chain(Timestamp::now().checked_add(Span::secs(86_400).0));
        for day in days.map(|time| TimeZone::UTC.to_datetime(time).strftime("sessions/%Y/%m/%d").to_string()) {
            directories.extend(homes.of(Agent::Codex).map(|home| (home.join(&day), 0)));
        }
        directories.extend(homes.of(Agent::Codex).filter(|_| is_busy).map(|home| (home.join("archived_sessions"), 0)));
        for home in homes.of(Agent::Gemini).filter(|_| is_busy) {
            directories
                .extend(self.shelf.directories(&home.join("tmp")).iter().map(|project| (project.join("chats"), 1)));
        }

        // An agent with no log yet may have resumed one that was passed over as old.
        if !self.unlogged_agents().is_empty() {
            self.shelf = Default::default();
        }
        directories.iter().flat_map(|(directory, depth)| self.shelf.new_logs(directory, *depth, since)).collect()
    }

    /// Looks everywhere for sessions that are known by id and have no log in the usual places.
    fn search_for_missing(&mut self) -> Vec<(Agent, PathBuf)> {
        let has_log = |session: &Session| {
            let mut headers = self
                .books
                .ledger
                .logs()
                .map(|(_, log)| &log.header)
                .chain(self.unclaimed.values().map(|(_, header)| header));
            headers.any(|header| header.thread.as_ref().or(header.session.as_ref()) == Some(&session.id))
        };
        let parents = self
            .books
            .ledger
            .missing_parents()
            .into_iter()
            .map(|id| Session { agent: Agent::Codex, id: id.to_owned() });
        let missing: Vec<Session> =
            self.claims.keys().cloned().chain(parents).filter(|session| !has_log(session)).collect();
        let mut found = Vec::new();
        for session in missing {
            let is_first_search = self.sought.insert(session.clone());
            for home in self.homes.clone().of(session.agent) {
                match session.agent {
                    // Its log comes only with its first message, so this search is repeated.
                    Agent::Claude => {
                        let files = self
                            .shelf
                            .directories(&home.join("projects"))
                            .into_iter()
                            .map(|it| it.join(format!("{}.jsonl", session.id)));
                        found.extend(files.filter(|file| file.exists()).map(|file| (Agent::Claude, file)));
                    }
                    Agent::Codex if is_first_search => {
                        let all = crate::ingest::usage::all_logs(
                            &["sessions", "archived_sessions"].map(|name| home.join(name)),
                            Timestamp::MIN,
                        )
                        .0;
                        found.extend(
                            all.into_iter()
                                .filter(|(_, path)| path.to_string_lossy().contains(&format!("-{}", session.id))),
                        );
                    }
                    Agent::Codex | Agent::Gemini => {}
                }
            }
        }
        found
    }

    /// The place of the job's that a log was begun in.
    fn place_of(&self, header: &Header) -> Option<PathBuf> {
        let hashed = |place: &Path| {
            Sha256::digest(place.as_os_str().as_encoded_bytes())
                .iter()
                .map(|byte| format!("{byte:02x}"))
                .collect::<String>()
        };
        match (&header.cwd, &header.cwd_hash) {
            (Some(cwd), _) => Some(PathBuf::from(cwd))
                .filter(|cwd| self.places.iter().any(|place| cwd == place || self.is_busy() && cwd.starts_with(place))),
            (None, Some(hash)) => self.places.iter().find(|place| hashed(place) == *hash).cloned(),
            (None, None) => None,
        }
    }

    /// The last resort. A session begun where the job works is the job's only if nothing outside
    /// the job could have begun it. If either could have, it is a gap.
    fn infer(&mut self, job: &mut Job) {
        let outsiders = LazyCell::new({
            let job = job.clone();
            move || outsiders(&job)
        });
        let is_open = |agent, header: &Header| header.subagent.is_none() && self.claim_on(agent, header).is_none();
        let candidates = self.unclaimed.values().filter(|(agent, header)| is_open(*agent, header));
        let candidates: Vec<_> = candidates
            .filter_map(|(agent, header)| {
                Some((Session { agent: *agent, id: header.session.clone()? }, self.place_of(header)?, header.clone()))
            })
            .collect();
        for (session, place, header) in candidates {
            if self.foreign.contains(&session) {
                continue;
            }
            let is_new = header.began.is_some_and(|began| began >= self.record.started);
            let is_fresh = header.began.is_some_and(|began| began >= clock::ago(FRESH));
            let has_idle_member = self.agents.iter().any(|it| {
                it.agent == session.agent && it.cwd.as_ref() == Some(&place) && (is_new || it.sessions.is_empty())
            });
            let may_be_unseen_helper = is_new && is_fresh && !header.interactive;
            if !has_idle_member && !may_be_unseen_helper {
                continue;
            }
            let Some(outsiders) = outsiders.as_ref() else { continue };
            // A pid file is written before the log, and so perhaps since they were last read.
            self.read_pid_files(job);
            if self.foreign.contains(&session) || self.claims.contains_key(&session) {
                continue;
            }
            let rivals = || outsiders.iter().filter(|it| it.agent == session.agent && it.cwd.as_ref() == Some(&place));
            // One whose own session is known is no rival for this one.
            let is_untied = |it: &Outsider| {
                it.sessions.is_empty() && !self.doorsteps().any(|dir| dir.join(format!("{}.json", it.pid)).exists())
            };
            if self.dir.is_claimed_elsewhere(job, &session) || outsiders.iter().any(|it| it.sessions.contains(&session))
            {
                self.disown(session);
            } else if !rivals().any(is_untied) {
                self.claim(job, session, Means::Directory);
            } else if has_idle_member {
                let why =
                    format!("it may be the job's, or that of another {} in {}", session.agent.name(), place.display());
                self.gaps.push(
                    Blind::new(format_args!("session {}", session.id), why).fix("give the job a directory of its own"),
                );
            } else {
                self.disown(session);
            }
        }
    }
}

struct Outsider {
    agent: Agent,
    pid: crate::model::Pid,
    cwd: Option<PathBuf>,
    sessions: Vec<Session>,
}

/// The agents outside the job, unless some process could not be read.
fn outsiders(job: &Job) -> Option<Vec<Outsider>> {
    let procfs = Procfs::get().ok()?;
    let scan = Scan::all(procfs, |_, program: &Program| Agent::named(program.agent()?))
        .ok()
        .filter(|scan| scan.gaps.is_empty())?;
    let is_launcher = |process: &Process| {
        scan.found.iter().any(|(child, _)| child.stat.parent == Some(process.stat.id.pid) && !child.stat.is_fork())
    };
    let describe = |(Process { stat, program, .. }, agent): &(Process, Agent)| {
        let open = open_logs(procfs, *agent, stat.voice).into_iter().map(|(session, _)| session);
        Outsider {
            agent: *agent,
            pid: stat.id.pid,
            cwd: procfs.cwd(stat.voice).ok(),
            sessions: open.chain(session_in(*agent, &program.command.argv)).collect(),
        }
    };
    Some(
        scan.found
            .iter()
            .filter(|(process, _)| !is_launcher(process) && !job.has_member(procfs, &process.stat))
            .map(describe)
            .collect(),
    )
}
