//! The interpreters whose command lines fleet reads, as data. `grammar` is the one reader.

/// How an interpreter's options are spelled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// `-uW ignore`: single letters that can be run together.
    Letters,
    /// As `Letters`, and `+x` is an option too.
    Shell,
    /// `-jar`: each option is a whole word.
    Words,
    /// `-exec` for `-ExecutionPolicy`, in either case. A `|` marks the shortest form.
    Prefixes,
    /// `/c`, as `cmd.exe` has it: the command that follows is a script only if it is a batch file.
    Slashes,
}

/// What an option or a subcommand means for finding the program. Unlisted options stand alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Stands alone. Listed where it could be taken for a run of letters, or for a script.
    Skip,
    /// Takes a value, attached or as the next word.
    Value,
    /// Takes the rest of its own word, if there is any.
    Attached,
    /// Takes the next word even from the middle of a run of letters, as in `bash -oe pipefail`.
    NextWord,
    /// Ends the options.
    End,
    /// The code is on the command line or on standard input.
    Inline,
    /// Its value is a module to run.
    Module,
    /// Its value is a script to run.
    Script,
    /// The first operand is a script, whatever it is called.
    ScriptFollows,
    /// The interpreter is working as a tool, as in `deno fmt`.
    Itself,
}

pub struct Interpreter {
    /// Its executables, less any version. The first covers the rest as a NAME.
    pub names: &'static [&'static str],
    pub extensions: &'static [&'static str],
    pub style: Style,
    /// Options and subcommands, separated by spaces.
    pub words: &'static [(Effect, &'static str)],
    /// What an operand without one of `extensions` is.
    pub bare_operand: Effect,
    /// Whether `@FILE` stands for the arguments in that file.
    pub argument_files: bool,
}

use Effect::*;

const PLAIN: Interpreter = Interpreter {
    names: &[],
    extensions: &[],
    style: Style::Letters,
    words: &[],
    bare_operand: Script,
    argument_files: false,
};

const SHELL: Interpreter = Interpreter {
    extensions: &["sh", "bash", "zsh", "ksh"],
    style: Style::Shell,
    words: &[
        (End, "-"),
        (Inline, "-c -s"),
        (NextWord, "-o -O"),
        (Value, "--rcfile --init-file -rcfile -init-file"),
        (Skip, "-login -norc -noprofile -noediting -posix -restricted -verbose -debugger"),
    ],
    ..PLAIN
};

const JAVASCRIPT: &[&str] = &["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];

pub const INTERPRETERS: &[Interpreter] = &[
    Interpreter {
        names: &["python", "pythonw", "pypy", "Python"],
        extensions: &["py", "pyw", "pyz", "pyc"],
        words: &[(Inline, "-c -"), (Module, "-m"), (Value, "-W -X -Q --check-hash-based-pycs --jit")],
        ..PLAIN
    },
    Interpreter { names: &["bash", "rbash"], ..SHELL },
    Interpreter { names: &["sh"], ..SHELL },
    Interpreter { names: &["dash"], ..SHELL },
    Interpreter { names: &["ash"], ..SHELL },
    Interpreter { names: &["ksh", "mksh"], ..SHELL },
    Interpreter { names: &["zsh"], words: &[(End, "-"), (Inline, "-c -s"), (Value, "-o --emulate")], ..SHELL },
    Interpreter {
        names: &["fish"],
        extensions: &["fish"],
        words: &[
            (Inline, "-c --command -"),
            (Value, "-C --init-command -d --debug -o --debug-output -p --profile --profile-startup -f --features"),
        ],
        ..PLAIN
    },
    Interpreter {
        names: &["node", "nodejs"],
        extensions: JAVASCRIPT,
        style: Style::Words,
        words: &[
            (Inline, "-e --eval -p --print -pe -"),
            (Itself, "--run"),
            (Skip, "inspect"),
            (
                Value,
                "-r --require --import --loader --experimental-loader -C --conditions --env-file \
                 --env-file-if-exists --title --watch-path --watch-kill-signal --input-type --inspect-port \
                 --debug-port --inspect-publish-uid --allow-fs-read --allow-fs-write --build-snapshot-config \
                 --cpu-prof-dir --cpu-prof-interval --cpu-prof-name --diagnostic-dir --disable-proto \
                 --disable-warning --dns-result-order --experimental-default-type --experimental-policy \
                 --experimental-sea-config --experimental-config-file --experimental-specifier-resolution \
                 --heap-prof-dir --heap-prof-interval --heap-prof-name --heapsnapshot-near-heap-limit \
                 --heapsnapshot-signal --icu-data-dir --localstorage-file --max-http-header-size \
                 --max-old-space-size-percentage --network-family-autoselection-attempt-timeout --openssl-config \
                 --policy-integrity --redirect-warnings --report-directory --report-dir --report-filename \
                 --report-signal --secure-heap --secure-heap-min --snapshot-blob --test-concurrency \
                 --test-name-pattern --test-skip-pattern --test-reporter --test-reporter-destination --test-shard \
                 --test-timeout --test-isolation --tls-cipher-list --tls-keylog --trace-event-categories \
                 --trace-event-file-pattern --trace-require-module --unhandled-rejections --use-largepages \
                 --v8-pool-size",
            ),
        ],
        ..PLAIN
    },
    Interpreter {
        names: &["deno"],
        extensions: JAVASCRIPT,
        words: &[
            (Skip, "run serve"),
            (Inline, "eval repl -"),
            (
                Itself,
                "add bench bundle cache check compile coverage doc fmt info init install jupyter lint lsp task test x",
            ),
            (Attached, "-R -W -N -E -S -I -P -r"),
            (
                Value,
                "-c --config -L --log-level --import-map --cert --location --seed --ext --lock --port --host \
                 --preload --import --conditions",
            ),
        ],
        ..PLAIN
    },
    Interpreter {
        names: &["bun"],
        extensions: JAVASCRIPT,
        words: &[
            (Skip, "run"),
            (Inline, "-e --eval -p --print - exec repl"),
            (Itself, "add build create i init install link pm publish remove test update upgrade x"),
            (Attached, "-c"),
            (
                Value,
                "-r --preload --require --import --cwd --env-file --port --conditions -d --define -l --loader \
                 --drop --tsconfig-override --main-fields --extension-order --jsx-factory --jsx-fragment \
                 --jsx-import-source --jsx-runtime --title -F --filter --shell --install --fetch-preconnect \
                 --max-http-header-size --dns-result-order --unhandled-rejections --console-depth --user-agent",
            ),
        ],
        ..PLAIN
    },
    Interpreter {
        names: &["ruby", "rubyw"],
        extensions: &["rb"],
        words: &[
            (Inline, "-e -"),
            (Attached, "-F -i -x -K -W"),
            (
                Value,
                "-I -r -C -X -E --encoding --external-encoding --internal-encoding --enable --disable --dump \
                 --backtrace-limit",
            ),
        ],
        ..PLAIN
    },
    Interpreter {
        names: &["perl", "wperl"],
        extensions: &["pl"],
        words: &[(Inline, "-e -E -"), (Value, "-I"), (Attached, "-M -m -i -x -F -C -D -V -: -=")],
        ..PLAIN
    },
    Interpreter {
        names: &["php"],
        extensions: &["php", "phar"],
        words: &[
            (Script, "-f --file -F --process-file"),
            (Inline, "-r --run -R --process-code -a --interactive --"),
            (
                Value,
                "-c --php-ini -d --define -z --zend-extension -t --docroot -S --server -B --process-begin \
                 -E --process-end",
            ),
        ],
        ..PLAIN
    },
    Interpreter {
        names: &["java", "javaw"],
        extensions: &["java", "jar"],
        style: Style::Words,
        words: &[
            (ScriptFollows, "-jar"),
            (Module, "-m --module"),
            (
                Value,
                "-cp -classpath --class-path -p --module-path --upgrade-module-path --add-modules --limit-modules \
                 --add-exports --add-opens --add-reads --patch-module --enable-native-access --source \
                 -d --describe-module",
            ),
        ],
        bare_operand: Module,
        argument_files: true,
    },
    Interpreter {
        names: &["pwsh", "powershell", "pwsh-preview"],
        extensions: &["ps1"],
        style: Style::Prefixes,
        words: &[
            (Script, "-f|ile"),
            (Inline, "-c|ommand -e|ncodedcommand -ec -commandwithargs -cwa -"),
            (
                Value,
                "-ex|ecutionpolicy -ep -wo|rkingdirectory -wd -inp|utformat -if -o|utputformat -of -w|indowstyle \
                 -config|urationname -configurationfile -cus|tompipename -settings|file -encodeda|rguments -ea",
            ),
        ],
        ..PLAIN
    },
    Interpreter { names: &["cmd"], extensions: &["bat", "cmd"], style: Style::Slashes, ..PLAIN },
    Interpreter {
        names: &["dotnet"],
        extensions: &["dll", "exe"],
        style: Style::Words,
        words: &[
            (Skip, "exec"),
            (Value, "--runtimeconfig --depsfile --additionalprobingpath --additional-deps --fx-version --roll-forward"),
        ],
        bare_operand: Itself,
        ..PLAIN
    },
];

/// Programs whose title, once they have overwritten it, still starts with their name.
pub const NAMED_IN_TITLE: &[&str] = &["npm", "npx", "pnpm", "yarn", "gunicorn", "puma", "sidekiq"];

/// An interpreter's file name taken apart: `pythonw3.11.exe` is `pythonw`, version `3.11`.
#[derive(Clone, Copy)]
pub struct Spelling<'a> {
    pub interpreter: &'static Interpreter,
    stem: &'a str,
    version: &'a str,
}

impl<'a> Spelling<'a> {
    pub fn of(file_name: &'a str) -> Option<Self> {
        let name = file_name.rsplit_once('.').filter(|(_, end)| end.eq_ignore_ascii_case("exe")).map(|(name, _)| name);
        let (name, windows) = (name.unwrap_or(file_name), name.is_some() || super::spelling::is_windows());
        let (stem, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
        let (version, build) =
            rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len()));
        if !matches!(build, "" | "t" | "d" | "m" | "dm" | "-dbg") && !build.ends_with("-linux-gnu") {
            return None;
        }
        let stem = if version.is_empty() { stem } else { stem.trim_end_matches('-') };
        let same = |known: &str| known == stem || windows && known.eq_ignore_ascii_case(stem);
        INTERPRETERS.iter().filter(|it| windows || it.style != Style::Slashes).find_map(|interpreter| {
            interpreter.names.iter().find(|known| same(known)).map(|stem| Self { interpreter, stem, version })
        })
    }

    /// Whether this, as a NAME, means `other`: `python` and `python3` mean `pythonw3.11`; `python2` does not.
    pub fn covers(self, other: Spelling) -> bool {
        let in_family = self.stem == other.stem || self.stem == other.interpreter.names[0];
        let rest = other.version.strip_prefix(self.version);
        in_family && rest.is_some_and(|rest| self.version.is_empty() || rest.is_empty() || rest.starts_with('.'))
    }
}
