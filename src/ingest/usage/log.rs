//! One log file, read from where the last reading stopped.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use foldhash::HashMap;
use jiff::Timestamp;
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::places::COARSENESS;
use super::unpacked::Packing;
use super::{Agent, Session, claude, codex, gemini, open_regular};
use crate::ingest::chunks::{Chunk, Chunks, Failure, LONGEST_LINE};
use crate::ingest::source::Stream;
use crate::model::{hash, words};
use crate::sys::files::{self, modified_nanos};

const MOST_OBJECTS: usize = 300_000;

/// What a log says about itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The session that it is part of.
    pub session: Option<String>,
    /// Its own name, if it is a sub-agent's.
    pub subagent: Option<String>,
    pub began: Option<Timestamp>,
    pub cwd: Option<String>,
    /// Gemini's SHA-256 of the working directory.
    pub cwd_hash: Option<String>,
    /// Whether a person was typing at it.
    pub interactive: bool,
    /// For Codex: its own thread, and the thread whose history it may begin by repeating.
    pub thread: Option<String>,
    pub parent: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Tier {
    #[default]
    #[serde(rename = "")]
    Standard,
    Batch,
    Priority,
    Fast,
}

/// One request's usage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "Packed", from = "Packed")]
pub struct Response {
    /// Milliseconds since 1970.
    pub at: Option<i64>,
    /// An index into its log's `models`.
    pub model: usize,
    /// Uncached input, output, 5-minute cache writes, 1-hour cache writes, cache reads.
    pub tokens: [u64; 5],
    pub searches: u64,
    pub tier: Tier,
    pub in_us: bool,
    /// Whether its output count is final.
    pub finished: bool,
    /// For Codex: what it would look like if an ancestor's log had it too.
    pub echo: Option<u64>,
}

/// There are many thousands of these in a saved ledger.
#[derive(Serialize, Deserialize)]
struct Packed(Option<i64>, usize, [u64; 5], u64, Tier, u8, Option<u64>);

impl From<Response> for Packed {
    fn from(Response { at, model, tokens, searches, tier, in_us, finished, echo }: Response) -> Self {
        Self(at, model, tokens, searches, tier, u8::from(in_us) << 1 | u8::from(finished), echo)
    }
}

impl From<Packed> for Response {
    fn from(Packed(at, model, tokens, searches, tier, flags, echo): Packed) -> Self {
        Self { at, model, tokens, searches, tier, in_us: flags & 2 != 0, finished: flags & 1 != 0, echo }
    }
}

impl Response {
    /// Takes in another line for the same request. Counts only grow as a response streams.
    pub(super) fn absorb(&mut self, other: &Self) {
        self.at = self.at.into_iter().chain(other.at).min();
        self.tokens = std::array::from_fn(|part| self.tokens[part].max(other.tokens[part]));
        self.searches = self.searches.max(other.searches);
        self.tier = self.tier.max(other.tier);
        self.in_us |= other.in_us;
        self.finished |= other.finished;
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Log {
    pub agent: Agent,
    pub header: Header,
    pub(super) models: Vec<String>,
    pub(super) responses: HashMap<u64, Response>,
    pub(super) codex: codex::Memory,
    /// Finished lines that may have held usage and could not be read.
    pub(super) damaged: u64,
    /// Whether it has a line that the agent is known to write before any that has a time.
    #[serde(default)]
    pub(super) has_preamble: bool,
    cursor: Cursor,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Cursor {
    inode: u64,
    /// Just past a newline.
    offset: u64,
    /// A hash of the bytes before `offset`, which shows a file rewritten in place.
    tail: u64,
    /// The file's length and time when it was last read.
    length: u64,
    modified: i64,
}

/// A line that is one of the agent's own and does not make sense.
pub(super) struct Damaged;

impl Log {
    pub fn new(agent: Agent, path: &Path) -> Self {
        let header = match agent {
            Agent::Claude => claude::header(path),
            Agent::Codex => Header::default(),
            Agent::Gemini => gemini::header(path),
        };
        let (models, responses, codex, cursor) = Default::default();
        Self { agent, header, models, responses, codex, damaged: 0, has_preamble: false, cursor }
    }

    /// A log's header, from no more than its first lines.
    pub fn peek(agent: Agent, path: &Path) -> io::Result<Header> {
        let mut log = Self::new(agent, path);
        if Form::of(path) != Form::Lines {
            return log.catch_up(path).map(|()| log.header);
        }
        for line in BufReader::new(open_regular(path)?).take(LONGEST_LINE as u64).split(b'\n').take(50) {
            _ = log.take_line(&line?);
            if log.knows_itself() {
                break;
            }
        }
        Ok(log.header)
    }

    pub fn session(&self) -> Option<Session> {
        Some(Session { agent: self.agent, id: self.header.session.clone()? })
    }

    fn knows_itself(&self) -> bool {
        self.header.began.is_some() && (self.header.cwd.is_some() || self.header.cwd_hash.is_some())
    }

    /// Why it may hold more than was read from it, of what was written since a time.
    pub(super) fn fault(&self, since: Timestamp) -> Option<String> {
        let is_known = self.has_preamble || self.header.began.is_some() || !self.responses.is_empty();
        match self.damaged as usize {
            _ if i128::from(self.cursor.modified) + (COARSENESS.as_nanos() as i128) < since.as_nanosecond() => None,
            0 => (self.cursor.offset > 0 && !is_known).then(|| "it is not in a format that fleet knows".to_owned()),
            lines => Some(format!("{} could not be read", words::count(lines, "line"))),
        }
    }

    /// Whether the file may have more to read.
    pub(super) fn is_behind(&self, file: &std::fs::Metadata) -> bool {
        (files::identity(file), file.len(), modified_nanos(file))
            != (self.cursor.inode, self.cursor.length, self.cursor.modified)
    }

    /// Reads what is new. A file that has been replaced is read again, which counts nothing twice.
    pub(super) fn catch_up(&mut self, path: &Path) -> io::Result<()> {
        let mut file = open_regular(path)?;
        let found = file.metadata()?;
        let is_same = files::identity(&found) == self.cursor.inode
            && !matches!(Form::of(path), Form::Compressed(_))
            && tail(&file, self.cursor.offset).is_ok_and(|tail| tail == self.cursor.tail);
        if !is_same {
            (self.cursor, self.damaged) = (Cursor::default(), 0);
            self.codex.rewind();
        }
        match Form::of(path) {
            Form::Lines => {
                file.seek(SeekFrom::Start(self.cursor.offset))?;
                while self.read_lines(path, Box::new(&file))? {
                    file.seek(SeekFrom::Start(self.cursor.offset))?;
                    self.cursor.offset += BufReader::new(&file).skip_until(b'\n')? as u64;
                    file.seek(SeekFrom::Start(self.cursor.offset))?;
                }
            }
            Form::Compressed(packing) => {
                self.read_lines(path, packing.unpack(&file, found.len()))?;
                self.cursor.offset = found.len();
            }
            Form::Document => {
                let mut document = Vec::new();
                (&file).take(LONGEST_LINE as u64).read_to_end(&mut document)?;
                self.recognise(path, &document);
                self.damaged = u64::from(self.take_line(&document).is_err());
                self.cursor.offset = document.len() as u64;
            }
        }
        let tail = tail(&file, self.cursor.offset)?;
        self.cursor = Cursor {
            inode: files::identity(&found),
            tail,
            length: found.len(),
            modified: modified_nanos(&found),
            ..self.cursor
        };
        Ok(())
    }

    /// Reads to the end, or to a line too long to read; in which case, says that there is more.
    fn read_lines(&mut self, path: &Path, stream: Stream) -> io::Result<bool> {
        let mut chunks = Chunks::new(stream);
        Chunk::with_spare(|chunk| {
            loop {
                match chunks.fill(chunk) {
                    Ok(true) => self.read_chunk(path, chunk),
                    Ok(false) => return Ok(false),
                    Err(Failure::Io(error)) => return Err(error),
                    Err(Failure::LongLine(_)) => {
                        self.damaged += 1;
                        return Ok(true);
                    }
                }
            }
        })
    }

    /// A log that has been moved or renamed may be another agent's than its path suggests.
    fn recognise(&mut self, path: &Path, opening: &[u8]) {
        let is_unread = self.cursor.offset == 0 && self.responses.is_empty();
        if let Some(agent) = is_unread.then(|| Agent::of_opening(opening)).flatten().filter(|&it| it != self.agent) {
            *self = Self::new(agent, path);
        }
    }

    fn read_chunk(&mut self, path: &Path, chunk: &Chunk) {
        let (bytes, mut start) = (chunk.bytes(), 0);
        self.recognise(path, bare(&bytes[..memchr::memchr(b'\n', bytes).unwrap_or(0)]));
        let needles = match self.agent {
            Agent::Claude => claude::NEEDLES,
            Agent::Codex => codex::NEEDLES,
            Agent::Gemini => gemini::NEEDLES,
        };
        let finders: Vec<Finder> = needles.iter().map(Finder::new).collect();
        for end in memchr::memchr_iter(b'\n', bytes) {
            let whole = &bytes[std::mem::replace(&mut start, end + 1)..=end];
            let line = bare(whole);
            let is_opening = !self.knows_itself() && self.responses.is_empty();
            let matters =
                is_opening || !line.ends_with(b"}") || finders.iter().any(|finder| finder.find(line).is_some());
            let is_damaged = matters && !line.is_empty() && self.take_line(line).is_err();
            // An unfinished line counts if it can be read, and is read again next time either way.
            if !(chunk.unfinished && start == bytes.len()) {
                self.damaged += u64::from(is_damaged);
                self.cursor.offset += whole.len() as u64;
            }
        }
    }

    fn take_line(&mut self, line: &[u8]) -> Result<(), Damaged> {
        match self.agent {
            Agent::Claude => claude::take(self, line),
            Agent::Codex => codex::take(self, line),
            Agent::Gemini => gemini::take(self, line),
        }
    }

    pub(super) fn record(&mut self, key: u64, model: &str, response: Response) {
        let model = self.models.iter().position(|known| known == model).unwrap_or_else(|| {
            self.models.push(model.to_owned());
            self.models.len() - 1
        });
        self.responses.entry(key).and_modify(|known| known.absorb(&response)).or_insert(Response { model, ..response });
    }

    /// Takes in what another reader of the same file counted.
    pub(super) fn absorb(&mut self, other: &Self) {
        for (&key, response) in &other.responses {
            self.record(key, other.models.get(response.model).map_or("", String::as_str), *response);
        }
    }
}

#[derive(PartialEq)]
enum Form {
    Lines,
    /// Codex compresses a log after a week unused.
    Compressed(Packing),
    /// Older Gemini versions rewrite one JSON document, rather than append lines.
    Document,
}

impl Form {
    fn of(path: &Path) -> Self {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("zst") => Self::Compressed(Packing::Zstandard),
            Some("gz") => Self::Compressed(Packing::Gzip),
            Some("json") => Self::Document,
            _ => Self::Lines,
        }
    }
}

fn bare(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

fn tail(file: &File, offset: u64) -> io::Result<u64> {
    let mut bytes = vec![0; offset.min(256) as usize];
    files::read_exact_at(file, &mut bytes, offset.saturating_sub(256)).map(|()| hash([bytes]))
}

/// Parses a line. One of another shape is no concern of ours, unless it is of one of `kinds`.
pub(super) fn parse<'a, T: Deserialize<'a>>(line: &'a [u8], kinds: &[&str]) -> Result<Option<T>, Damaged> {
    #[derive(Deserialize)]
    struct Kind<'a> {
        #[serde(borrow)]
        r#type: Option<&'a serde_json::value::RawValue>,
    }
    // Each object in a list takes a hundred times the room that it may have in the line.
    if line.len() > 2 * MOST_OBJECTS && memchr::memchr_iter(b'{', line).count() > MOST_OBJECTS {
        return Err(Damaged);
    }
    serde_json::from_slice(line).map(Some).or_else(|_| match serde_json::from_slice(line) {
        Ok(Kind { r#type })
            if !kinds.iter().any(|&kind| r#type.is_some_and(|it| it.get().trim_matches('"') == kind)) =>
        {
            Ok(None)
        }
        _ => Err(Damaged),
    })
}

/// A string that is borrowed from the line where it can be.
#[derive(Deserialize)]
pub(super) struct Text<'a>(#[serde(borrow)] std::borrow::Cow<'a, str>);

pub(super) fn text<'a>(field: &'a Option<Text>) -> Option<&'a str> {
    field.as_ref().map(|Text(text)| &**text)
}

pub(super) fn time(field: &Option<Text>) -> Option<Timestamp> {
    crate::ingest::time::parse(text(field)?)
}
