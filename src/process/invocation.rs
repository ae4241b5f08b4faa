//! What a command turns into, where it only prepares the way for another and then becomes it.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::spelling::{file_name, is_path};
use super::{Kind, Program};
use crate::model::hash;

/// Each wrapper, its options that take the next word, and how many operands come before the command.
const WRAPPERS: [(&str, &str, usize); 9] = [
    ("env", "-u --unset -C --chdir -a --argv0", 0),
    ("nice", "-n --adjustment", 0),
    ("nohup", "", 0),
    ("setsid", "", 0),
    ("exec", "-a", 0),
    ("ionice", "-c --class -n --classdata", 0),
    ("stdbuf", "-i -o -e --input --output --error", 0),
    ("chrt", "", 1),
    ("taskset", "", 1),
];
const LONGEST_SCRIPT: u64 = 64 << 10;

#[derive(Clone)]
pub struct Invocation {
    pub words: Vec<String>,
    pub cwd: PathBuf,
    /// Whether a script may have changed directory on the way here.
    pub(super) has_strayed: bool,
}

impl Invocation {
    pub fn new(command: &[std::ffi::OsString], cwd: Option<&Path>) -> Self {
        let words = command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        Self { words, cwd: cwd.unwrap_or(Path::new(".")).to_owned(), has_strayed: false }
    }

    pub(super) fn program(&self) -> Program {
        Program::of_command(self.words.clone())
    }

    /// The script or executable, unless it is left to `PATH` to say which.
    pub(super) fn file(&self) -> Option<PathBuf> {
        let program = self.program();
        let path = program.path.as_deref().filter(|_| program.kind != Kind::Inline)?;
        let whole = std::path::absolute(self.cwd.join(path)).ok()?;
        (is_path(path) || program.kind == Kind::Script && whole.exists()).then_some(whole)
    }

    /// The same for commands that run the same program with the same arguments, and not reversible.
    pub fn fingerprint(&self) -> u64 {
        let inner = std::iter::successors(Some(self.clone()), Self::unwrapped).last().unwrap_or_else(|| self.clone());
        let program = inner.program();
        let file = inner.file().and_then(|file| Some(file.parent()?.canonicalize().ok()?.join(file.file_name()?)));
        let name = file.map_or_else(|| program.label().to_owned(), |file| file.display().to_string());
        hash([&name].into_iter().chain(program.arguments()))
    }

    /// The command that a wrapper such as `env` or `nice` is given.
    pub fn unwrapped(&self) -> Option<Self> {
        let (first, mut rest) = self.words.split_first()?;
        let &(_, valued, operands) = WRAPPERS.iter().find(|(name, ..)| *name == file_name(first))?;
        let mut cwd = self.cwd.clone();
        while let Some((word, after)) = rest.split_first().filter(|(it, _)| it.starts_with('-') || is_assignment(it)) {
            rest = after;
            if valued.split(' ').any(|option| option == word) {
                let (value, after) = rest.split_first()?;
                rest = after;
                if matches!(word.as_str(), "-C" | "--chdir") {
                    cwd.push(value);
                }
            } else if let Some(directory) = word.strip_prefix("--chdir=").or_else(|| word.strip_prefix("-C")) {
                cwd.push(directory);
            }
        }
        let words = rest.get(operands..).filter(|words| !words.is_empty())?.to_vec();
        Some(Self { words, cwd, has_strayed: self.has_strayed })
    }

    /// Itself, and each command that it becomes in turn.
    pub(super) fn stages(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |it| it.unwrapped().or_else(|| it.handed_over())).take(16)
    }

    /// The command that a shell's text ends by becoming, if that is spelled out.
    fn handed_over(&self) -> Option<Self> {
        let program = self.program();
        let (text, arguments) = if program.kind == Kind::Inline && program.is_shell() {
            let is_flag = |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
            let at = self.words.iter().position(is_flag)?;
            (self.words.get(at + 1)?.clone(), self.words.get(at + 3..).unwrap_or_default())
        } else {
            let file = self.file()?;
            let is_shell = program.is_shell() || Self::interpreter_of(&file, &self.cwd)?.runs_a_shell();
            (is_shell.then(|| head(&file, LONGEST_SCRIPT))??, program.arguments())
        };
        let text = text.replace("\\\n", " ");
        let lines = text.lines().map(str::trim).filter(|line| !line.starts_with('#'));
        let statements: Vec<&str> =
            lines.flat_map(|it| it.split(';')).flat_map(|it| it.split("&&")).map(str::trim).collect();
        let mut statements = statements.into_iter().filter(|it| !it.is_empty());
        let last = shlex::split(statements.next_back()?)?;
        let is_redirection =
            |word: &String| word.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(['<', '>']);
        let words: Vec<String> = (last.into_iter().skip_while(|word| is_assignment(word)))
            .take_while(|word| !is_redirection(word))
            .flat_map(|word| if word == "$@" { arguments.to_vec() } else { vec![word] })
            .collect();
        // A shell becomes its only command without being told to.
        let is_only = program.kind == Kind::Inline && statements.clone().next().is_none();
        let is_plain = words.iter().all(|word| !word.contains(['$', '`', '|', '&']));
        let has_strayed = self.has_strayed || statements.any(|it| it.starts_with("cd "));
        (is_plain && (words.first()? == "exec" || is_only)).then(|| Self { words, cwd: self.cwd.clone(), has_strayed })
    }

    /// What the `#!` line of `file` runs.
    pub fn interpreter_of(file: &Path, cwd: &Path) -> Option<Self> {
        let start = head(file, 256)?;
        let line = start.strip_prefix("#!")?.split('\n').next()?;
        let words: Vec<String> = line.split([' ', '\t']).filter(|it| !it.is_empty()).map(str::to_owned).collect();
        (!words.is_empty()).then(|| Self { words, cwd: cwd.to_owned(), has_strayed: false })
    }

    fn runs_a_shell(&self) -> bool {
        self.unwrapped().as_ref().unwrap_or(self).program().is_shell()
    }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| !name.is_empty() && !name.contains(['/', ' ']))
}

fn head(file: &Path, most: u64) -> Option<String> {
    let mut bytes = Vec::new();
    file.is_file().then(|| std::fs::File::open(file))?.ok()?.take(most).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
