//! Reads an interpreter's arguments the way it does, as far as the thing it runs.

use super::interpreters::{Effect, Interpreter, Style};
use super::spelling::{file_name, is_same};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target<'a> {
    Script(&'a str),
    Module(&'a str),
    Inline,
    Itself,
}

/// One option as read: what it does, and the value attached to it.
type Parsed<'a> = (Effect, Option<&'a str>);

impl Interpreter {
    pub fn target<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Target<'a> {
        let mut words = arguments.into_iter();
        if self.style == Style::Slashes {
            return self.batch_file(words).map_or(Target::Inline, Target::Script);
        }
        let (mut bare_operand, mut subcommand_allowed) = (self.bare_operand, true);
        let operand = loop {
            let Some(word) = words.next() else { return Target::Inline };
            let (effect, attached) = if self.is_option(word) {
                self.option(word, &mut words)
            } else {
                match self.effect(word).filter(|_| std::mem::take(&mut subcommand_allowed)) {
                    Some(effect) => (effect, None),
                    None => break Some(word),
                }
            };
            let mut value = || attached.or_else(|| words.next());
            match effect {
                Effect::Skip | Effect::Attached => {}
                Effect::Value | Effect::NextWord => _ = value(),
                Effect::ScriptFollows => bare_operand = Effect::Script,
                Effect::End => break words.next(),
                Effect::Inline => return Target::Inline,
                Effect::Itself => return Target::Itself,
                Effect::Module => return value().map_or(Target::Inline, Target::Module),
                Effect::Script => return value().filter(|&path| path != "-").map_or(Target::Inline, Target::Script),
            }
        };
        match (operand, bare_operand) {
            (None | Some("-"), _) => Target::Inline,
            (Some(path), Effect::Script) => Target::Script(path),
            (Some(path), _) if self.has_extension(path) => Target::Script(path),
            (Some(name), Effect::Module) => Target::Module(name),
            (Some(_), _) => Target::Itself,
        }
    }

    /// Windows runs one as `cmd /c ""C:\My Jobs\x.bat" arg"`. Read as any other command line, that
    /// has the path parted at its spaces and joined to the arguments.
    fn batch_file<'a>(&self, words: impl Iterator<Item = &'a str>) -> Option<&'a str> {
        let is_switch = |word: &&str| ["/c", "/k"].iter().any(|switch| word.eq_ignore_ascii_case(switch));
        let mut command =
            words.skip_while(|word| !is_switch(word)).skip(1).skip_while(|it| it.eq_ignore_ascii_case("call"));
        let script_in = |word: &'a str| {
            let ends = word.match_indices(' ').map(|(at, _)| at).chain([word.len()]);
            let is_on_the_way = |start: &str| word.get(1..3) == Some(":\\") && !file_name(start).contains('.');
            ends.map(|end| &word[..end]).find(|start| !is_on_the_way(start))
        };
        let first = command.next()?;
        let script = script_in(first).or_else(|| command.find(|it| it.contains('.'))?.split(' ').next());
        script.filter(|path| self.has_extension(path))
    }

    pub(super) fn has_extension(&self, path: &str) -> bool {
        path.rsplit_once('.')
            .is_some_and(|(_, extension)| self.extensions.iter().any(|known| is_same(known, extension)))
    }

    fn is_option(&self, word: &str) -> bool {
        word.starts_with('-') || self.style == Style::Shell && word.starts_with('+')
    }

    fn option<'a>(&self, word: &'a str, following: &mut impl Iterator<Item = &'a str>) -> Parsed<'a> {
        if let Some(effect) = self.effect(word) {
            return (effect, None);
        }
        if word == "--" {
            return (Effect::End, None);
        }
        if word.starts_with("--") || matches!(self.style, Style::Words | Style::Prefixes) {
            let split = word.split_once('=').and_then(|(name, value)| Some((self.effect(name)?, Some(value))));
            return split.unwrap_or((Effect::Skip, None));
        }
        for (at, letter) in word.char_indices().skip(1) {
            let rest = &word[at + letter.len_utf8()..];
            match self.find(|spelling| spelling.strip_prefix('-').is_some_and(|name| name.chars().eq([letter]))) {
                None | Some(Effect::Skip) => {}
                Some(Effect::NextWord) => _ = following.next(),
                Some(effect) => return (effect, Some(rest).filter(|rest| !rest.is_empty())),
            }
        }
        (Effect::Skip, None)
    }

    fn effect(&self, word: &str) -> Option<Effect> {
        match self.style {
            Style::Prefixes => {
                let word =
                    word.strip_prefix('-').filter(|rest| rest.len() > 1 && rest.starts_with('-')).unwrap_or(word);
                let word = word.to_ascii_lowercase();
                self.find(|spelling| {
                    let (shortest, optional) = spelling.split_once('|').unwrap_or((spelling, ""));
                    word.strip_prefix(shortest).is_some_and(|rest| optional.starts_with(rest))
                })
            }
            // Node takes `_` for `-`.
            Style::Words if word.starts_with("--") && word.contains('_') => self.effect(&word.replace('_', "-")),
            _ => self.find(|spelling| spelling == word),
        }
    }

    fn find(&self, is_it: impl Fn(&str) -> bool) -> Option<Effect> {
        self.words.iter().find(|(_, spellings)| spellings.split(' ').any(&is_it)).map(|&(effect, _)| effect)
    }
}
