//! Deciding about the sessions that no process could be tied to. One is charged only if an agent
//! was seen among the members when and where it was written. One that nobody is known to own is a gap.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use sha2::{Digest, Sha256};

use super::Accountant;
use super::outsiders::{Outsider, outsiders};
use super::subject::Subject;
use crate::ingest::usage::{Agent, Header, Session};
use crate::model::{Blind, Means, Span};
use crate::store::Sighting;
use crate::sys::clock;

/// For this long, the owner of a new session may still come to light.
const FRESH: Span = Span::secs(6);

/// How far out a process's time of birth may be.
const BIRTH: SignedDuration = SignedDuration::from_millis(20);

/// When and where a session's own log was written.
struct Trace {
    session: Session,
    header: Header,
    written: Timestamp,
}

impl Trace {
    fn new(agent: Agent, path: &Path, header: &Header) -> Option<Self> {
        let id = header.session.clone().filter(|_| header.subagent.is_none())?;
        let written = path.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.try_into().ok());
        Some(Self { session: Session { agent, id }, header: header.clone(), written: written.or(header.began)? })
    }

    fn is_in(&self, directory: &str) -> bool {
        let hashed = || Sha256::digest(directory).iter().map(|byte| format!("{byte:02x}")).collect::<String>();
        match (&self.header.cwd, &self.header.cwd_hash) {
            (Some(cwd), _) => cwd == directory,
            (None, hash) => hash.as_ref().is_some_and(|hash| *hash == hashed()),
        }
    }

    /// Whether it was begun, or else resumed, while that agent lived.
    fn overlaps(&self, member: &Sighting) -> bool {
        let life = member.born..=member.gone.unwrap_or(Timestamp::MAX);
        member.agent == self.session.agent
            && (self.header.began.is_some_and(|began| life.contains(&began)) || life.contains(&self.written))
    }

    fn fits(&self, member: &Sighting) -> bool {
        self.overlaps(member) && member.cwds.iter().any(|cwd| self.is_in(cwd))
    }
}

impl Accountant {
    pub(super) fn infer(&mut self, subject: &mut Subject) {
        self.pair_claimed();
        let open = self.unclaimed.iter().filter(|(_, (agent, header))| {
            let is_foreign = |id: &String| self.books.foreign.contains(&Session { agent: *agent, id: id.clone() });
            header.began.is_some() && self.claim_on(*agent, header).is_none() && !header.session.iter().any(is_foreign)
        });
        let mut traces: Vec<Trace> =
            open.filter_map(|(path, (agent, header))| Trace::new(*agent, path, header)).collect();
        traces.sort_by_key(|trace| trace.header.began);

        let scan = OnceCell::new();
        for trace in &traces {
            let is_new = trace.header.began.is_some_and(|began| self.terms.is_during(began));
            let may_be_unseen = is_new && (!trace.header.interactive || !subject.is_watched());
            let is_suspect = self.books.sightings.iter().any(|member| trace.fits(member));
            let is_settled = self.books.is_contested(&trace.session) || self.doubts.contains_key(&trace.session);
            if !may_be_unseen && !is_suspect || is_settled && trace.header.began < Some(clock::ago(FRESH)) {
                continue;
            }
            let outsiders = scan.get_or_init(|| {
                let outsiders = outsiders(subject);
                // A pid file is written before the log, and so perhaps since they were last read.
                self.take_pid_files(subject);
                outsiders
            });
            if self.is_open(&trace.session) {
                self.decide(subject, trace, &traces, outsiders.as_deref());
            }
        }
    }

    fn decide(&mut self, subject: &mut Subject, trace: &Trace, all: &[Trace], outsiders: Option<&[Outsider]>) {
        let (session, seen) = (trace.session.clone(), outsiders.unwrap_or_default());
        if subject.is_claimed_elsewhere(&session) || seen.iter().any(|it| it.sessions.contains(&session)) {
            return self.disown(session);
        }
        // One whose own session is known is no rival for this one, unless a person has cleared it.
        let is_rival = |it: &&Outsider| {
            let has_pid_file = || self.doorsteps().any(|dir| dir.join(format!("{}.json", it.id.pid)).exists());
            it.agent == session.agent
                && it.cwd.as_ref().is_some_and(|cwd| trace.is_in(cwd))
                && (trace.header.interactive || it.sessions.is_empty() && !has_pid_file())
        };
        let rivals: Vec<&Outsider> = seen.iter().filter(is_rival).collect();
        let is_free = |member: &&Sighting| trace.fits(member) && (trace.header.interactive || !self.is_tied(member));
        let members: Vec<&Sighting> = self.books.sightings.iter().filter(is_free).collect();
        let gap = |why: String, fix: &str| Blind::new(format_args!("session {}", session.id), why).fix(fix);
        let (agent, place) = (session.agent.name(), trace.header.cwd.as_deref().unwrap_or("its directory"));

        let Some(&member) = members
            .iter()
            .min_by_key(|member| (self.is_tied(member), member.gone.unwrap_or(Timestamp::MAX), member.born))
        else {
            if self.books.is_contested(&session) {
                return;
            }
            if self.is_explained_by(&rivals, seen, trace) {
                return self.disown(session);
            }
            let why = format!("the {agent} that wrote it in {place} was never seen, and may have been a helper");
            self.doubts.insert(session.clone(), gap(why, "start brief helpers with `fleet run`, or use --through"));
            return;
        };
        let is_alongside = |other: &&Trace| {
            self.is_open(&other.session) && other.fits(member) && other.header.began <= Some(member.seen)
        };
        let is_crowded = !trace.header.interactive && all.iter().filter(is_alongside).count() > members.len();
        if !rivals.is_empty() || is_crowded {
            let why = format!("it may be the job's, or that of another {agent} in {place}");
            if self.books.contest(&session, gap(why, "give the job a directory of its own")) {
                self.note_news();
            }
        } else if outsiders.is_none() {
            let why = format!("some processes could not be read, and one may be another {agent} in {place}");
            self.doubts.insert(session.clone(), gap(why, "run `fleet doctor`"));
        } else if !self.books.is_contested(&session) {
            self.books.sightings.tie(member.ids[0], session.clone());
            self.note_news();
            self.claim(subject, session, Means::Directory);
        }
    }

    /// An outsider accounts for one session, and not for every one in its directory. One that is older than the run
    /// may have had its own before that, unless a person has begun another.
    fn is_explained_by(&self, rivals: &[&Outsider], known: &[Outsider], trace: &Trace) -> bool {
        let is_free = |rival: &&&Outsider| trace.header.interactive || rival.born >= self.terms.started_exactly - BIRTH;
        let births: Vec<Timestamp> = rivals.iter().filter(is_free).map(|rival| rival.born).collect();
        let Some(&earliest) = births.iter().min() else { return false };
        let others = self.unclaimed.iter().filter_map(|(path, (agent, header))| Trace::new(*agent, path, header));
        let is_theirs = |other: &Trace| {
            other.session.agent == trace.session.agent
                && self.books.foreign.contains(&other.session)
                && other.header.began > Some(earliest + BIRTH)
                && rivals.iter().filter_map(|rival| rival.cwd.as_ref()).any(|cwd| other.is_in(cwd))
        };
        let is_anothers = |other: &Trace| {
            trace.header.interactive != other.header.interactive
                || known.iter().any(|it| it.sessions.contains(&other.session))
        };
        others.filter(|other| is_theirs(other) && !is_anothers(other)).count() < births.len()
    }

    /// Finds the agent behind each session that a hook, or another job's supervisor, has claimed.
    pub(super) fn pair_claimed(&mut self) {
        if self.books.sightings.iter().all(|member| self.is_tied(member)) {
            return;
        }
        let tied: HashSet<&Session> = self.books.sightings.iter().flat_map(|member| &member.sessions).collect();
        let charged = self.books.ledger.logs().map(|(path, log)| (path, log.agent, &log.header));
        let mut traces: Vec<Trace> = charged
            .chain(self.unclaimed.iter().map(|(path, (agent, header))| (path.as_path(), *agent, header)))
            .filter(|&(_, agent, header)| {
                self.claim_on(agent, header).is_some_and(|(session, _)| !tied.contains(&session))
            })
            .filter_map(|(path, agent, header)| Trace::new(agent, path, header))
            .collect();
        traces.sort_by_key(|trace| trace.header.began);
        for trace in traces {
            let free = self.books.sightings.iter().filter(|member| !self.is_tied(member) && trace.overlaps(member));
            // The one that ends first has the fewest other logs that it could have written.
            let rank =
                |it: &&Sighting| (!trace.fits(it) && !it.cwds.is_empty(), it.gone.unwrap_or(Timestamp::MAX), it.born);
            if let Some(member) = free.min_by_key(rank) {
                self.books.sightings.tie(member.ids[0], trace.session);
                self.note_news();
            }
        }
    }

    /// Whether a session of its own is known. One that was only taken to be its own never was.
    fn is_tied(&self, member: &Sighting) -> bool {
        member.sessions.iter().any(|session| !self.books.was_mistaken(session))
    }

    fn is_open(&self, session: &Session) -> bool {
        !self.claims.contains_key(session) && !self.books.foreign.contains(session)
    }

    /// A gap for each session that is not known to be the job's, nor to be an outsider's.
    pub(super) fn unowned_sessions(&self) -> Vec<Blind> {
        let doubts = self.doubts.iter().filter(|(session, _)| !self.books.is_contested(session));
        let all = self.books.contested.iter().map(|(session, gap)| (session, gap)).chain(doubts);
        all.filter(|(session, _)| self.is_open(session)).map(|(_, gap)| gap.clone()).collect()
    }
}
