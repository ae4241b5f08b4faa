//! Finding logs as they appear.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Accountant;
use super::subject::Subject;
use crate::ingest::usage::{Agent, Header, Log, Session};
use crate::model::{Blind, Span};
use crate::sys::clock;

/// Claude Code's name for the directory of a project's logs. A long one is cut, and ends in a hash.
fn project_name(cwd: &Path) -> String {
    const LONGEST: usize = 200;
    let units: Vec<u16> = cwd.to_string_lossy().encode_utf16().collect();
    let letter = |&unit: &u16| char::from_u32(unit.into()).filter(char::is_ascii_alphanumeric).unwrap_or('-');
    let name: String = units.iter().take(LONGEST).map(letter).collect();
    if units.len() <= LONGEST {
        return name;
    }
    let hash = units.iter().fold(0i32, |hash, &unit| hash.wrapping_mul(31).wrapping_add(unit.into())).unsigned_abs();
    let shifts = std::iter::successors(Some(hash), |rest| Some(rest / 36).filter(|&rest| rest > 0));
    let digits: Vec<char> = shifts.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    format!("{name}-{}", String::from_iter(digits.into_iter().rev()))
}

impl Accountant {
    pub(super) fn discover(&mut self, subject: &mut Subject) {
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
            *header = Log::peek(*agent, path).unwrap_or_else(|error| {
                self.gaps.extend((error.kind() != ErrorKind::NotFound).then(|| Blind::io("read", path, error)));
                Log::new(*agent, path).header
            });
        }
        self.infer(subject);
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

    /// The directories in which the job's agents would begin a log, or a directory for one.
    pub fn nurseries(&self) -> Vec<PathBuf> {
        let claude = self.homes.of(Agent::Claude).map(|home| home.join("projects"));
        let gemini = self.homes.of(Agent::Gemini).map(|home| home.join("tmp"));
        claude.chain(gemini).chain(self.own_projects()).chain(self.codex_days()).collect()
    }

    fn own_projects(&self) -> impl Iterator<Item = PathBuf> {
        let projects = |home: &Path| home.join("projects");
        let homes = self.homes.of(Agent::Claude).map(projects);
        homes.flat_map(|home| self.places.iter().map(move |place| home.join(project_name(place))))
    }

    /// Codex files a log under the local date, and the agent's zone need not be fleet's.
    fn codex_days(&self) -> impl Iterator<Item = PathBuf> {
        let days = [Span::secs(86_400), Span::secs(0)].map(clock::ago).into_iter();
        days.chain(Timestamp::now().checked_add(Span::secs(86_400).0))
            .map(|time| TimeZone::UTC.to_datetime(time).strftime("sessions/%Y/%m/%d").to_string())
            .flat_map(|day| self.homes.of(Agent::Codex).map(move |home| home.join(&day)))
    }

    fn look_where_logs_appear(&mut self) -> Vec<(Agent, PathBuf)> {
        let (since, homes, is_busy) = (self.terms.started, self.homes.clone(), self.is_busy());
        let mut directories: Vec<(PathBuf, usize)> =
            self.own_projects().chain(self.codex_days()).map(|directory| (directory, 0)).collect();
        // A job that is known to use agents may start them anywhere.
        for home in homes.of(Agent::Claude).filter(|_| is_busy) {
            directories.extend(self.shelf.directories(&home.join("projects")).into_iter().map(|project| (project, 0)));
        }
        for (path, _) in
            self.books.ledger.logs().filter(|(_, log)| log.agent == Agent::Claude && log.header.subagent.is_none())
        {
            directories.extend([(path.with_extension(""), 32), (path.with_file_name(""), 0)]);
        }
        directories.extend(homes.of(Agent::Codex).filter(|_| is_busy).map(|home| (home.join("archived_sessions"), 0)));
        for home in homes.of(Agent::Gemini).filter(|_| is_busy) {
            directories
                .extend(self.shelf.directories(&home.join("tmp")).iter().map(|project| (project.join("chats"), 1)));
        }

        // An agent with no log yet may have resumed one that was passed over as old.
        if self.unlogged_agents().iter().any(|agent| agent.gone.is_none()) {
            self.shelf = Default::default();
        }
        directories.sort();
        directories.dedup();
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
}

#[test]
fn a_long_project_name_is_whole_up_to_the_length_at_which_it_is_hashed() {
    let name = |length| project_name(Path::new(&format!("/{}", "a".repeat(length))));
    assert_eq!(name(199), format!("-{}", "a".repeat(199)));
    assert_eq!(name(200), format!("{}-b6ymvl", name(199)));
}
