//! Hides values that look like credentials. It goes by their names and shapes, so it is best effort.

use std::borrow::Cow;
use std::ops::Range;

const MASK: &str = "***";
/// A name is a credential's if it ends with one of these, in either case.
const ENDINGS: [&str; 12] = [
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "apikey",
    "authorization",
    "credential",
    "credentials",
    "cookie",
    "accesskey",
    "secretkey",
];
/// These are too short to go by unless they are the name's last word.
const LAST_WORDS: [&str; 5] = ["key", "pass", "auth", "pat", "bearer"];
const KEY_PREFIXES: [&str; 11] =
    ["sk-", "sk_live_", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "hf_", "AKIA"];
/// In `Authorization=Bearer X`, the credential is the word after one of these.
const SCHEMES: [&str; 4] = ["bearer ", "basic ", "token ", "digest "];
const LONGEST_EXCERPT: usize = 60;

/// Whether credentials in someone's records are hidden, or shown as `--reveal` asks.
#[derive(Clone, Copy)]
pub enum Masking {
    Hide,
    Reveal,
}

impl Masking {
    /// The start of a value of the dotted path `field`. It is masked first, since a cut can spoil a credential's shape.
    pub fn excerpt(self, field: &str, value: &str) -> String {
        let shown = match self {
            Self::Hide if field.split('.').any(is_secret_name) => MASK.into(),
            Self::Hide => text(value),
            Self::Reveal => value.into(),
        };
        shown[..shown.floor_char_boundary(LONGEST_EXCERPT)].to_owned()
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

fn is_secret_name(name: &str) -> bool {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let last = name.rsplit(['_', '-', '.']).next().unwrap_or_default();
    let hump =
        last.as_bytes().windows(2).rposition(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let (name, last) = (name.to_ascii_lowercase(), &last[hump.map_or(0, |at| at + 1)..]);
    ENDINGS.iter().any(|ending| name.ends_with(ending))
        || LAST_WORDS.iter().any(|word| word.eq_ignore_ascii_case(last))
        || name.contains("secret_key")
        || name.ends_with("_pwd")
}

/// Whether `flag` takes a credential as its next argument, which is `value`.
fn introduces_secret(flag: &str, value: &str) -> bool {
    let is_login = matches!(flag, "-u" | "--user" | "--proxy-user") && value.contains(':') && !value.contains('/');
    let is_flag = flag.starts_with('-') && !flag.starts_with("--no-") && flag.bytes().all(is_name_byte);
    !value.starts_with("--") && (is_login || is_flag && is_secret_name(flag))
}

/// A program to which `-p` gives a password.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Client {
    /// It is attached, anywhere among the arguments.
    Database,
    /// It may be the next word, and comes before the command.
    Sshpass,
}

impl Client {
    fn called(name: &str) -> Option<Self> {
        match name {
            "sshpass" => Some(Self::Sshpass),
            name => (name.starts_with("mysql") || name.starts_with("mariadb")).then_some(Self::Database),
        }
    }
}

/// Masks a command line in place.
pub fn arguments(argv: &mut [String]) {
    let first = |client| argv.iter().position(|word| word.rsplit('/').next().and_then(Client::called) == Some(client));
    let (database, sshpass) = (first(Client::Database), first(Client::Sshpass));
    for index in (0..argv.len()).rev() {
        // After a shell's `-c`, `TOKEN=X` is only the first word of a script.
        let is_script = index > 0
            && argv[index - 1].starts_with('-')
            && !argv[index - 1].starts_with("--")
            && argv[index - 1].ends_with('c');
        let is_assignment =
            |name: &str| index > 0 && !is_script && name.bytes().all(is_name_byte) && is_secret_name(name);
        let whole = argv[index]
            .split_once('=')
            .filter(|(name, value)| introduces_secret(name, value) || !name.starts_with('-') && is_assignment(name));
        let is_sshpass_flag =
            |it: usize| sshpass.is_some_and(|at| at < it && argv[at + 1..=it].iter().all(|word| word.starts_with('-')));
        let attaches_it = database.is_some_and(|at| at < index) || is_sshpass_flag(index);
        let follows_it = index > 0 && argv[index - 1] == "-p" && is_sshpass_flag(index - 1);
        if follows_it || index > 0 && introduces_secret(&argv[index - 1], &argv[index]) {
            argv[index] = MASK.to_owned();
        } else if let Some((name, _)) = whole {
            argv[index] = format!("{name}={MASK}");
        } else if attaches_it && argv[index].len() > 2 && argv[index].starts_with("-p") {
            argv[index] = format!("-p{MASK}");
        } else if let Cow::Owned(masked) = text(&argv[index]) {
            argv[index] = masked;
        }
    }
}

/// Masks free text, such as a shell's `-c` argument or a flattened command line.
pub fn text(text: &str) -> Cow<'_, str> {
    let (bytes, mut masked, mut copied, mut at) = (text.as_bytes(), String::new(), 0, 0);
    let (mut no_login_before, mut client) = (0, None);
    while let Some(start) = (at..bytes.len()).find(|&index| is_name_byte(bytes[index])) {
        let end = (start..bytes.len()).find(|&index| !is_name_byte(bytes[index])).unwrap_or(bytes.len());
        let running = client.filter(|&it| it == Client::Database || bytes[start] == b'-');
        client = Client::called(&text[start..end]).or(running);
        at = end;
        let is_bare = |secret: &Range<usize>| !matches!(text[secret.clone()].trim_end_matches(','), "" | MASK);
        let password = running.filter(|_| text[start..].starts_with("-p")).map(|client| {
            let rest = &text[start + 2..];
            let rest = if client == Client::Sshpass { after_space(rest) } else { rest };
            value(text, text.len() - rest.len(), &[' ', ';'])
        });
        let named = secret_at(text, start..end, &mut no_login_before).filter(is_bare);
        let both = password.filter(is_bare).into_iter().chain(named);
        if let Some(secret) = both.reduce(|one, other| one.start.min(other.start)..one.end.max(other.end)) {
            masked.extend([&text[copied..secret.start], MASK]);
            (copied, at) = (secret.end, secret.end);
        }
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(masked + &text[copied..]) }
}

/// The credential that the word at `span` names, or is. `no_login_before` saves searching a stretch once for each colon in it.
fn secret_at(text: &str, span: Range<usize>, no_login_before: &mut usize) -> Option<Range<usize>> {
    let (word, rest) = (&text[span.clone()], &text[span.end..]);
    if word.len() >= 20 && KEY_PREFIXES.iter().any(|prefix| word.starts_with(prefix)) {
        return Some(span);
    }
    let from = |tail: &str| text.len() - tail.len();
    let unquoted = rest.trim_start_matches(['\\', '"', '\'']);
    if let Some(tail) = rest.strip_prefix('=') {
        let leads = |scheme: &&str| tail.get(..scheme.len()).is_some_and(|head| head.eq_ignore_ascii_case(scheme));
        let scheme = SCHEMES.into_iter().find(leads).map_or(0, str::len);
        return is_secret_name(word).then(|| value(text, from(tail) + scheme, &[' ', '&', ';']));
    }
    if let Some(tail) = unquoted.strip_prefix(':') {
        if is_secret_name(word) && !tail.starts_with("//") {
            // A header's value runs to the end: `Authorization: Bearer X` has a space in it.
            return Some(value(text, from(tail.trim_start()), &['\n', ',']));
        }
        // A URL's user with no password, or password with no user, is a token.
        let in_url = tail.strip_prefix("//").filter(|rest| {
            rest.starts_with(':') || word.starts_with("http") && rest.matches([':', '@']).next() != Some(":")
        });
        let tail = Some(in_url.unwrap_or(tail)).filter(|tail| from(tail) >= *no_login_before)?;
        let authority = tail.split(['/', ' ', '"', '\'']).next().unwrap_or_default();
        *no_login_before = from(tail) + authority.len();
        let is_digest = authority.ends_with("@sha256") || authority.contains("@sha256:");
        return authority.rfind('@').filter(|_| !is_digest).map(|length| from(tail)..from(tail) + length);
    }
    // In a list, the next word is behind a quote and a comma.
    let tail = rest
        .strip_prefix(' ')
        .or(unquoted.strip_prefix(',').filter(|_| unquoted.len() < rest.len()))
        .map(after_space)?;
    let next = value(text, from(tail), &[' ', ';']);
    (word == "Bearer" || introduces_secret(word, &text[next.clone()])).then_some(next)
}

/// What follows any white space, on this line or one that it is continued on.
fn after_space(text: &str) -> &str {
    text.trim_start().trim_start_matches("\\\n").trim_start()
}

/// The value that starts at `start`: up to its closing quote, or else up to any quote or one of `ends`.
fn value(text: &str, start: usize, ends: &[char]) -> Range<usize> {
    let rest = &text[start..];
    let opening = ["\"", "'", "\\\""].into_iter().find(|quote| rest.starts_with(quote));
    let inner = &rest[opening.map_or(0, str::len)..];
    let length = match opening {
        Some(quote) => inner.find(quote),
        None => inner.find(|c| ends.contains(&c) || c == '"' || c == '\''),
    };
    let start = text.len() - inner.len();
    start..start + length.unwrap_or(inner.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn masked(line: &str) -> Vec<String> {
        let mut argv = shlex::split(line).unwrap();
        arguments(&mut argv);
        argv
    }

    #[test]
    fn credentials_are_hidden_as_arguments_and_inside_one() {
        let lines = [
            "x --api-key HUNTER2",
            "x --password 'HUNTER2 HUNTER2'",
            "x --token=HUNTER2",
            "env AWS_SECRET_ACCESS_KEY=HUNTER2 x",
            "env PGPASSWORD=HUNTER2 x",
            "java -Ddb.password=HUNTER2",
            "curl -H 'Authorization: Bearer HUNTER2' url",
            "curl -H 'x-api-key:HUNTER2'",
            "curl -u me:HUNTER2",
            "git clone https://me:HUNTER2@host/repo",
            "psql postgres://me:HUN@TER2HUNTER2@host/db",
            "x me:HUNTER2@host",
            "x redis://:HUNTER2@host https://HUNTER2@host/repo",
            "env MYSQL_PWD=HUNTER2 API_KEY_2=HUNTER2 x",
            "x 'https://host/?a=1&access_token=HUNTER2&b=2'",
            r#"x '{"apiKey": "HUNTER2", "n": 1}'"#,
            "x 'Authorization=Basic HUNTER2'",
            "x sk-ant-HUNTER2HUNTER2HUNTER2",
            r#"x '["deploy","--api-key","HUNTER2"]' "['--token', 'HUNTER2']""#,
            r#"x '{"privateKey": "HUNTER2"}' --sshKey=HUNTER2"#,
            "mysql -u me -pHUNTER2",
            "timeout 60 /usr/bin/mysqldump -u root -pHUNTER2 db",
            r#"sh -c "mariadb-dump -p'HUNTER2 HUNTER2' db > out""#,
            "sshpass -p HUNTER2 ssh",
            "nice sshpass -pHUNTER2 ssh",
            "sshpass -v -p HUNTER2 ssh",
            "sh -c 'mysqldump db | influx -password HUNTER2'",
            "mysqldump -e 'select 1;' \\\n -pHUNTER2",
            "sh -c 'curl --token \\\n HUNTER2'",
        ];
        for line in lines {
            let shown = masked(line).join(" ");
            assert!(!shown.contains("HUN") && shown.contains(MASK), "{shown}");
            assert!(!text(line).contains("HUN"), "{}", text(line));
        }
        assert!(!masked("env 'PASSWORD=a HUNTER2;HUNTER2' x").concat().contains("HUN"));
        assert_eq!(masked("sh -c 'TOKEN=abc ./run'")[2], "TOKEN=*** ./run");
    }

    #[test]
    fn everything_else_is_left_alone() {
        let lines = [
            "x --max-tokens 500 --password-store=basic --token-file /run/t --monkey banana",
            "x --no-auth serve --auth --port 80",
            "ssh -u me host:22 me@host:path https://host:8080/a@b",
            "docker run image:1@sha256:abc",
            "mysql -p db",
            "sshpass -e ssh -p 22 host",
        ];
        for line in lines {
            assert_eq!((masked(line).join(" ").as_str(), &*text(line)), (line, line));
        }
        assert_eq!(text("TOKEN=abc ./run --fast"), "TOKEN=*** ./run --fast");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn masking_only_ever_replaces(line in r#"(token|--key|Bearer|mysql|sshpass|-p|,|[=:@ "'\\/é&a]){0,12}"#) {
            let mut rest = line.as_str();
            for kept in text(&line).split(MASK) {
                let at = rest.find(kept);
                prop_assert!(at.is_some());
                rest = &rest[at.unwrap() + kept.len()..];
            }
        }
    }
}
