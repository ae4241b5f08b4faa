//! What a person would say a process is running.

use serde::Serialize;

use super::agents::{self, Agent};
use super::grammar::Target;
use super::interpreters::{Interpreter, NAMED_IN_TITLE, Spelling};
use super::spelling::file_name;
use crate::sys::table::CommandLine;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Binary,
    Script,
    Module,
    /// An interpreter running code from its arguments or its input.
    Inline,
    /// A process that has overwritten its command line.
    Retitled,
}

#[derive(Clone)]
pub struct Program {
    pub command: CommandLine,
    pub kind: Kind,
    /// Whether the arguments have been joined into one string, so that their boundaries are guessed.
    pub flattened: bool,
    /// Unknown for a process whose title no longer says.
    pub name: Option<String>,
    /// The command's first word, less its directory.
    pub(super) launcher: String,
    /// The script, or the executable, as the command line spells it.
    pub(super) path: Option<String>,
    pub(super) interpreter: Option<&'static Interpreter>,
    pub(super) agent: Option<&'static Agent>,
}

impl Program {
    /// `read` gives the words in an argument file, for interpreters that have those.
    pub fn parse(mut command: CommandLine, read: impl Fn(&str) -> Option<Vec<String>>) -> Self {
        let exe = command.exe.as_deref();
        let exe_name = exe.map(file_name);
        let first =
            command.argv.first().map(String::as_str).filter(|first| !first.is_empty()).or(exe).unwrap_or_default();

        // Overwriting the command line leaves one string, perhaps padded with empty ones.
        let is_own_path = exe_name == Some(file_name(first))
            && (!first.contains(' ') || exe.is_some_and(|exe| exe.ends_with(first.trim_start_matches(['.', '/']))));
        let alone = command.argv.iter().skip(1).all(String::is_empty) && !is_own_path;
        let flattened = alone && first.trim_end().contains(' ');
        let (head, mut rest): (&str, Vec<&str>) = if flattened {
            let spelled_out = exe.filter(|exe| first.strip_prefix(exe).is_some_and(|rest| rest.starts_with(' ')));
            let head = spelled_out.unwrap_or_else(|| first.split(' ').next().unwrap_or(first));
            (head, first[head.len()..].split_whitespace().collect())
        } else {
            (first.trim_end(), command.argv.iter().skip(1).map(String::as_str).collect())
        };
        let head = if head == "/proc/self/exe" { exe.unwrap_or(head) } else { head };
        let login = head.starts_with('-');
        let launcher = file_name(head.trim_start_matches('-'));

        let applet = rest.first().filter(|_| launcher == "busybox").copied().and_then(Spelling::of);
        if applet.is_some() {
            rest.remove(0);
        }
        let named = applet.or_else(|| Spelling::of(launcher));
        let interpreter = named.or_else(|| Spelling::of(exe_name?)).map(|spelling| spelling.interpreter);
        let titled = named.is_none() && alone && (interpreter.is_some() || flattened && launcher.ends_with(':'));
        let launcher = if titled { launcher.trim_matches([':', '[', ']', '(', ')']) } else { launcher };

        let expanded: Vec<String>;
        if interpreter.is_some_and(|it| it.argument_files) && rest.iter().any(|word| word.starts_with('@')) {
            let words = |word: &&str| {
                word.strip_prefix('@').map_or(vec![word.to_string()], |path| read(path).unwrap_or_default())
            };
            expanded = rest.iter().flat_map(words).collect();
            rest = expanded.iter().map(String::as_str).collect();
        }
        let (kind, name, path) = match interpreter.map_or(Target::Itself, |it| it.target(rest)) {
            _ if titled => (Kind::Retitled, launcher, None),
            Target::Script(path) => (Kind::Script, file_name(path), Some(path)),
            Target::Module(name) => (Kind::Module, file_name(name), None),
            Target::Inline if !login => (Kind::Inline, launcher, Some(head)),
            Target::Inline | Target::Itself => (Kind::Binary, launcher, Some(head)),
        };

        let agent = agents::recognise(Some(name), path.into_iter().chain(exe.filter(|_| interpreter.is_none())));
        let name = match agent {
            Some(agent) if name.starts_with(|c: char| c.is_ascii_digit()) => Some(agent.name),
            None if titled && interpreter.is_some() && !NAMED_IN_TITLE.contains(&name) => None,
            _ => Some(name).filter(|name| !name.is_empty()),
        };
        let (name, launcher, path) = (name.map(str::to_owned), launcher.to_owned(), path.map(str::to_owned));
        if flattened || titled {
            command.argv.truncate(1);
        }
        Self { command, kind, flattened, name, launcher, path, interpreter, agent }
    }

    /// The program that `words` would run.
    pub fn of_command(words: impl IntoIterator<Item = String>) -> Self {
        let argv: Vec<String> = words.into_iter().collect();
        Self::parse(CommandLine { exe: argv.first().cloned(), argv }, |_| None)
    }

    /// The best short thing to call it.
    pub fn label(&self) -> &str {
        self.name.as_deref().or(self.exe_name()).unwrap_or(&self.launcher)
    }

    /// Whether only its executable is known, as it is for another user's process on macOS and Windows.
    pub fn hides_arguments(&self) -> bool {
        self.command.argv.is_empty()
    }

    pub fn script(&self) -> Option<&str> {
        self.path.as_deref().filter(|_| self.kind == Kind::Script)
    }

    pub(super) fn is_shell(&self) -> bool {
        self.interpreter.is_some_and(|it| it.extensions.contains(&"sh"))
    }

    pub(super) fn exe_name(&self) -> Option<&str> {
        self.command.exe.as_deref().map(file_name)
    }

    pub fn agent(&self) -> Option<&'static str> {
        self.agent.map(|agent| agent.name)
    }

    /// The arguments that are the program's own, and not its interpreter's.
    pub(super) fn arguments(&self) -> &[String] {
        let own = self.command.argv.get(1..).unwrap_or_default();
        let target = match self.kind {
            Kind::Script => self.path.as_deref(),
            Kind::Module => self.name.as_deref(),
            Kind::Binary | Kind::Inline | Kind::Retitled => None,
        };
        let is_it = |target: &str, word: &str| {
            word == target || word.ends_with(target) && (word.starts_with('-') || self.kind == Kind::Module)
        };
        target.and_then(|target| own.iter().position(|word| is_it(target, word))).map_or(own, |at| &own[at + 1..])
    }

    /// Whether one whole argument is `wanted`. In a flattened line, spaces are all there is to go by.
    pub(super) fn has_argument(&self, wanted: &str) -> bool {
        match &self.command.argv[..] {
            [line] if self.flattened => format!("{line} ").contains(&format!(" {wanted} ")),
            argv => argv.iter().skip(1).any(|argument| argument == wanted),
        }
    }

    /// Its part in a program of many processes, such as Chromium's `renderer` or `utility:network`.
    pub fn role(&self) -> Option<String> {
        if self.launcher.contains("crashpad") {
            return Some("crashpad".to_owned());
        }
        let words = || self.command.argv.iter().flat_map(|argument| argument.split(' '));
        let value =
            |option: &str| words().find_map(|word| word.strip_prefix(option)).filter(|_| self.kind == Kind::Binary);
        match (value("--type="), value("--utility-sub-type=").and_then(|service| service.split('.').next())) {
            (Some(role), Some(service)) => Some(format!("{role}:{service}")),
            (Some(role), None) => Some(role.to_owned()),
            _ => {
                matches!(self.launcher.as_str(), "chromium" | "chrome" | "headless_shell").then(|| "browser".to_owned())
            }
        }
    }
}

#[cfg(test)]
mod tests;
