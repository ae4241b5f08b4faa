//! The config file. A section's keys are a command's flags, so a section is read by turning it into
//! that command line: there is one definition, and one set of messages.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ContextValue};
use clap::{Arg, ArgAction, Args, Command, FromArgMatches};
use jiff::Timestamp;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::ingest::text_of;
use crate::model::{Blind, Reading, Uid, Usage, words};
use crate::sys::files;
use crate::sys::machine;

const LARGEST: u64 = 1 << 20;

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// Absent if there is no config.
    pub path: Option<PathBuf>,
    pub modified: Timestamp,
    /// Whose it is, if the caller is root and it is not root's.
    stranger: Option<Uid>,
    pub top: Section,
    pub jobs: Vec<Section>,
    pub watches: Vec<Section>,
}

#[derive(Clone, Debug, Default)]
pub struct Section {
    pub name: String,
    file: PathBuf,
    line: usize,
    entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
struct Entry {
    key: String,
    line: usize,
    value: Setting,
}

#[derive(Clone, Debug)]
enum Setting {
    Switch(bool),
    One(String),
    Many(Vec<String>),
    Unusable(&'static str),
}

impl Config {
    /// Reads the file that was asked for, which must exist, or else the default one if that does.
    pub fn load(chosen: Option<&Path>) -> Reading<Self> {
        let default = || Some(std::env::home_dir()?.join(".config/fleet/fleet.toml"));
        let Some(path) = chosen.map(Path::to_owned).or_else(default) else { return Ok(Self::default()) };
        let unreadable = |error| Blind::io("read", &path, error);
        let file = match File::open(&path) {
            Err(error) if chosen.is_none() && error.kind() == ErrorKind::NotFound && !path.is_symlink() => {
                return Ok(Self::default());
            }
            opened => opened.map_err(unreadable)?,
        };
        let (found, path) = (file.metadata().map_err(unreadable)?, std::path::absolute(&path).map_err(unreadable)?);
        if found.is_file() && files::is_open_to_all(&found) {
            let fix = format!("chmod o-w {}", words::quoted(&path.to_string_lossy()));
            return Err(Blind::new(path.display(), "anyone may write to it, and it names commands to run").fix(fix));
        }
        let text = text_of(file, LARGEST).map_err(|error| Blind::io("read", &path, error))?;
        Ok(Self {
            modified: found.modified().ok().and_then(|time| time.try_into().ok()).unwrap_or_else(Timestamp::now),
            stranger: files::owner(&found).filter(|&owner| owner != Uid::ROOT && machine::own_uid() == Uid::ROOT),
            ..Self::parse(path, &text)?
        })
    }

    fn parse(path: PathBuf, text: &str) -> Reading<Self> {
        let line_ends: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let line_at = |offset: usize| 1 + line_ends.partition_point(|&end| end < offset);
        let wrong = |offset, why: &str| Blind::new(format_args!("{}:{}", path.display(), line_at(offset)), why);
        let root =
            DeTable::parse(text).map_err(|error| wrong(error.span().map_or(0, |span| span.start), error.message()))?;
        let section = |name: &str, offset, table: &DeTable| {
            let entry = |(key, value): (&Spanned<std::borrow::Cow<str>>, &Spanned<DeValue>)| Entry {
                key: key.get_ref().to_string(),
                line: line_at(key.span().start),
                value: Setting::of(value.get_ref()),
            };
            Section {
                name: name.to_owned(),
                file: path.clone(),
                line: line_at(offset),
                entries: table.iter().map(entry).collect(),
            }
        };

        let mut config = Self { path: Some(path.clone()), top: section("", 0, root.get_ref()), ..Self::default() };
        for (kind, sections) in [("job", &mut config.jobs), ("watch", &mut config.watches)] {
            config.top.entries.retain(|entry| entry.key != kind);
            let Some(group) = root.get_ref().get(kind) else { continue };
            let misshapen =
                |offset| wrong(offset, &format!("write each {kind} as a section of its own: [{kind}.NAME]"));
            for (name, table) in group.get_ref().as_table().ok_or_else(|| misshapen(group.span().start))? {
                let table = table.get_ref().as_table().ok_or_else(|| misshapen(name.span().start))?;
                sections.push(section(name.get_ref(), name.span().start, table));
            }
        }
        Ok(config)
    }

    /// Succeeds unless root would be running what another user wrote.
    pub fn permit_action(&self) -> Reading<()> {
        let (Some(owner), Some(path)) = (self.stranger, &self.path) else { return Ok(()) };
        Err(super::dir::not_roots(path, owner, "--config"))
    }
}

impl Setting {
    fn of(value: &DeValue) -> Self {
        let word = |value: &DeValue| match value {
            DeValue::String(text) => Some(text.to_string()),
            DeValue::Integer(number) => Some(number.to_string()),
            DeValue::Float(number) => Some(number.to_string()),
            _ => None,
        };
        match value {
            DeValue::Boolean(on) => Self::Switch(*on),
            DeValue::Array(items) => items
                .iter()
                .map(|item| word(item.get_ref()))
                .collect::<Option<_>>()
                .map_or(Self::Unusable("a list of anything but words"), Self::Many),
            other => word(other).map_or(Self::Unusable("a table or a date"), Self::One),
        }
    }
}

fn key_of(arg: &Arg) -> &str {
    arg.get_long().unwrap_or(arg.get_id().as_str())
}

impl Section {
    fn wrong(&self, line: usize, why: impl std::fmt::Display) -> Usage {
        Usage::new(format!("{}:{line}: {why}", self.file.display()))
    }

    /// An error about `key`, at its line, or else at the section's.
    pub fn error(&self, key: &str, why: impl std::fmt::Display) -> Usage {
        self.wrong(self.entries.iter().find(|entry| entry.key == key).map_or(self.line, |entry| entry.line), why)
    }

    pub fn has(&self, key: &str) -> bool {
        self.entries.iter().any(|entry| entry.key == key)
    }

    /// Takes out a key that is not a flag.
    pub fn take(&mut self, key: &str) -> Option<String> {
        let at = self.entries.iter().position(|entry| entry.key == key && matches!(entry.value, Setting::One(_)))?;
        if let Setting::One(word) = self.entries.remove(at).value { Some(word) } else { None }
    }

    pub fn parse<T: Args + FromArgMatches>(&self) -> Result<T, Usage> {
        self.parse_under(&clap::ArgMatches::default())
    }

    /// The section as the arguments `T`, where what was given on the command line takes precedence.
    pub fn parse_under<T: Args + FromArgMatches>(&self, given: &clap::ArgMatches) -> Result<T, Usage> {
        let command = T::augment_args(Command::new("fleet")).no_binary_name(true).disable_help_flag(true);
        let is_given = |arg: &&Arg| {
            let id = arg.get_id();
            !arg.is_positional()
                && given.ids().any(|it| it == id)
                && given.value_source(id.as_str()) == Some(clap::parser::ValueSource::CommandLine)
        };
        let (mut flags, mut operands) = (Vec::new(), Vec::new());
        for arg in command.get_arguments().filter(is_given) {
            let values =
                given.get_raw(arg.get_id().as_str()).into_iter().flatten().map(|value| value.to_string_lossy());
            match arg.get_action().takes_values() {
                true => flags.extend(values.map(|value| format!("--{}={value}", key_of(arg)))),
                false => flags.push(format!("--{}", key_of(arg))),
            }
        }
        for entry in &self.entries {
            let arg = command
                .get_arguments()
                .find(|arg| key_of(arg) == entry.key)
                .ok_or_else(|| self.unknown(entry, &command))?;
            match self.words(entry, arg)? {
                _ if is_given(&arg) => {}
                Some(words) if arg.is_positional() => operands.extend(words),
                Some(words) => flags.extend(words.iter().map(|word| format!("--{}={word}", entry.key))),
                None if matches!(entry.value, Setting::Switch(true)) => flags.push(format!("--{}", entry.key)),
                None => {}
            }
        }
        let parsed = command.clone().try_get_matches_from(flags.into_iter().chain(["--".to_owned()]).chain(operands));
        parsed.and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| self.explain(&error, &command))
    }

    /// An entry's values, or nothing for a switch. Paths are taken from the config's own directory.
    fn words(&self, Entry { key, line, value }: &Entry, arg: &Arg) -> Result<Option<Vec<String>>, Usage> {
        let words = match (value, arg.get_action()) {
            (Setting::Unusable(what), _) => Err(format!("`{key}` cannot be {what}")),
            (Setting::Switch(_), ArgAction::SetTrue) => return Ok(None),
            (_, ArgAction::SetTrue) => Err(format!("`{key}` is true or false")),
            (Setting::Switch(_), _) => Err(format!("`{key}` needs a value, not true or false")),
            (Setting::One(_), _) if arg.is_trailing_var_arg_set() => {
                Err(format!(r#"`{key}` is a list, such as ["python3", "x.py"]"#))
            }
            (Setting::One(word), _) => Ok(vec![word.clone()]),
            (Setting::Many(words), ArgAction::Append) => Ok(words.clone()),
            (Setting::Many(_), _) => Err(format!("`{key}` takes one value, not a list")),
        };
        let mut words = words.map_err(|why| self.wrong(*line, why))?;
        if arg.get_value_parser().type_id() == clap::value_parser!(PathBuf).type_id() {
            if words.iter().any(|word| word == "-") {
                return Err(self.wrong(*line, "a config cannot read standard input"));
            }
            words.iter_mut().for_each(|word| *word = self.resolve(word).to_string_lossy().into_owned());
        }
        if let (true, Some(program)) = (arg.is_trailing_var_arg_set(), words.first_mut()) {
            // With a `cwd`, a relative program is found from there, as it is on the command line.
            if program.starts_with("~/") || program.contains('/') && !self.has("cwd") {
                *program = self.resolve(program).components().collect::<PathBuf>().to_string_lossy().into_owned();
            }
        }
        Ok(Some(words))
    }

    fn resolve(&self, path: &str) -> PathBuf {
        match path.strip_prefix("~/").or((path == "~").then_some("")).zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => self.file.with_file_name("").join(path),
        }
    }

    fn unknown(&self, entry: &Entry, command: &Command) -> Usage {
        let key = &entry.key[..entry.key.floor_char_boundary(100)];
        let distance = |known: &&str| strsim::damerau_levenshtein(known, key);
        let nearest = command
            .get_arguments()
            .map(key_of)
            .chain(self.name.is_empty().then_some(["job", "watch"]).into_iter().flatten())
            .min_by_key(distance);
        let hint = nearest.filter(|known| distance(known) <= 3).map(|known| format!("; did you mean `{known}`?"));
        self.wrong(entry.line, format!("unknown key `{key}`{}", hint.unwrap_or_default()))
    }

    /// Puts an error about flags into the words of a config.
    fn explain(&self, error: &clap::Error, command: &Command) -> Usage {
        let key = |shown: &str| {
            let word = shown.split(' ').next().unwrap_or_default();
            let operand = || command.get_positionals().next().map_or(word, key_of);
            word.strip_prefix("--").unwrap_or_else(operand).to_owned()
        };
        match (error.get(ContextKind::InvalidArg), error.get(ContextKind::ValidValue), error.get(ContextKind::PriorArg))
        {
            (Some(ContextValue::Strings(missing)), ..) => self.wrong(
                self.line,
                format!("`{}` needs {}", self.name, words::list(missing.iter().map(|it| format!("`{}`", key(it))))),
            ),
            (Some(ContextValue::String(shown)), valid, prior) => {
                let why = match (std::error::Error::source(error), valid, prior) {
                    (Some(cause), ..) => cause.to_string(),
                    (_, Some(ContextValue::Strings(valid)), _) if !valid.is_empty() => {
                        format!("it is one of {}", valid.join(", "))
                    }
                    (.., Some(prior)) => format!("it cannot go with `{}`", key(&prior.to_string())),
                    _ => error.kind().to_string(),
                };
                self.error(&key(shown), format!("`{}`: {why}", key(shown)))
            }
            _ => self.wrong(self.line, error.kind()),
        }
    }
}
