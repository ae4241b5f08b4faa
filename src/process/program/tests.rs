use super::Kind::*;
use super::*;

fn parse(argv: &[&str], exe: Option<&str>) -> Program {
    let command = CommandLine { argv: argv.iter().map(|word| word.to_string()).collect(), exe: exe.map(str::to_owned) };
    Program::parse(command, |path| (path == "args").then(|| vec!["-cp".into(), "lib".into(), "com.ex.Filed".into()]))
}

#[track_caller]
fn check(kind: Kind, name: &str, lines: &[&str]) {
    for line in lines {
        let program = Program::of_command(shlex::split(line).unwrap());
        assert_eq!((program.kind, program.name.as_deref()), (kind, Some(name)), "{line}");
    }
}

#[test]
fn python() {
    let scripts = [
        "python3 x.py -m decoy -c other.py",
        "pythonw -X dev x.py",
        "python3.13t -Xdev -Wignore -uBW error x.py",
        "pypy3 --check-hash-based-pycs never -- ./x.py",
        "python3 -IW -c -i dir/x.py",
        r"'C:\Python311\PYTHONW.EXE' 'C:\jobs\x.py'",
    ];
    check(Script, "x.py", &scripts);
    check(Script, "-dash.py", &["python3 -- -dash.py"]);
    check(Script, "app", &["python3 app/"]);
    check(Module, "pkg.mod", &["python3 -m pkg.mod x.py", "python3 -umpkg.mod", "python3 -X dev -um pkg.mod"]);
    check(
        Inline,
        "python3",
        &["python3", "python3 - x.py", "python3 -uc pass x.py", "python3 -cpass x.py", "python3 -m"],
    );
    check(Binary, "python3-config", &["python3-config x.py"]);
}

#[test]
fn shells() {
    let scripts = [
        "bash -euo pipefail job.sh",
        "bash -oe pipefail job.sh",
        "bash +o posix +x -O extglob -- job.sh -c",
        "bash --rcfile rc --norc job.sh",
        "bash -norc -posix job.sh",
        "sh - job.sh",
        "zsh -oshwordsplit --emulate sh job.sh",
        "fish -C 'set x' job.sh",
        "busybox sh -e job.sh",
    ];
    check(Script, "job.sh", &scripts);
    check(Inline, "bash", &["bash", "bash -lc job.sh", "bash -o pipefail -c : job.sh", "bash -s job.sh"]);
    check(Binary, "bash", &["-bash"]);
}

#[test]
fn javascript() {
    let scripts = [
        "node -r pre.js x.js -e y",
        "nodejs --require=pre.js --import ./a.mjs -C dev x.js",
        "node --env_file e.env --max_old_space_size=9 --inspect --watch x.js",
        "node inspect x.js",
        "deno run -A --config deno.json --allow-net=a x.js",
        "deno -q serve --port 80 -R x.js",
        "deno x.js",
        "bun --smol run --preload p.ts x.js",
        "bun --hot x.js",
    ];
    check(Script, "x.js", &scripts);
    check(Script, "test", &["deno run test", "bun run test"]);
    check(Inline, "node", &["node -e 1 x.js", "node -pe 1", "node --eval=1 x.js"]);
    check(Inline, "deno", &["deno eval x.js"]);
    check(Binary, "deno", &["deno fmt x.js", "deno task x.js"]);
}

#[test]
fn ruby_perl_and_php() {
    check(
        Script,
        "x.rb",
        &["ruby -w -Ilib -r json -W:no-experimental x.rb", "ruby3.1 -Ke -i.bake --enable yjit -S x.rb"],
    );
    check(Inline, "ruby", &["ruby -ne p x.rb"]);
    check(Script, "x.pl", &["perl -w -I lib -Mfeature=say x.pl", "perl5.36.0 -d:Trace -i.be -0777 -l012 x.pl"]);
    check(Inline, "perl", &["perl -le 1 x.pl", "perl -de 0", "perl -pi -E 1 x.pl"]);
    check(
        Script,
        "x.php",
        &["php -d a=b -c ini x.php", "php8.2 -nf x.php", "php -S :80 -t web x.php", "php --file=x.php"],
    );
    check(Inline, "php", &["php -r 1 x.php", "php -- x.php"]);
}

#[test]
fn java_dotnet_and_powershell() {
    check(Script, "app.war", &["java -Dx=y.py -jar app.war a", "java -jar -Xmx1g app.war"]);
    check(Script, "Main.java", &["java --source 17 Main.java"]);
    check(
        Module,
        "com.ex.Main",
        &["java --add-opens a/b=c -cp app.jar com.ex.Main", "java -p mods -m app/com.ex.Main"],
    );
    assert_eq!(parse(&["java", "@args", "decoy"], None).name.as_deref(), Some("com.ex.Filed"));
    check(Script, "app.dll", &["dotnet app.dll", "dotnet exec --runtimeconfig r.json bin/app.dll"]);
    check(Binary, "dotnet", &["dotnet build app.dll"]);
    check(Script, "x.ps1", &["pwsh x.ps1", "pwsh -NoProfile -exec Bypass -FILE x.ps1", "pwsh --wd /tmp -nol -f x.ps1"]);
    check(Inline, "pwsh", &["pwsh -Command x.ps1", "pwsh -enc AAAA", "pwsh -File -"]);
}

#[test]
fn a_wrapper_or_a_viewer_is_itself() {
    for line in ["timeout 5 python3 x.py", "sudo python3 x.py", "uv run x.py", "tail -f x.py", "node2nix x.js"] {
        check(Binary, line.split(' ').next().unwrap(), &[line]);
    }
    check(Binary, "my prog", &["'bin/my prog'"]);
}

#[test]
fn an_interpreter_under_another_name_is_known_by_its_executable() {
    let program = parse(&["worker", "-u", "x.py"], Some("/usr/bin/python3.11"));
    assert_eq!((program.kind, program.label()), (Script, "x.py"));
}

#[test]
fn overwritten_titles() {
    let titled = |title: &[&str], exe| {
        let program = parse(title, exe);
        assert_eq!((program.kind, program.command.argv.len()), (Retitled, 1), "{title:?}");
        program.name
    };
    assert_eq!(titled(&["w: 1", "", ""], Some("/usr/bin/python3.11")), None);
    assert_eq!(titled(&["agent", ""], Some("/usr/bin/node")), None);
    assert_eq!(titled(&["npm run start"], Some("/usr/bin/node")).as_deref(), Some("npm"));
    assert_eq!(titled(&["claude", "", ""], Some("/usr/bin/node")).as_deref(), Some("claude"));
    assert_eq!(titled(&["nginx: worker process"], None).as_deref(), Some("nginx"));
}

#[test]
fn a_flattened_line_is_still_parsed() {
    let line = "/opt/my browser/chrome --type=utility --utility-sub-type=network.mojom.Service --dir=/a/b";
    let program = parse(&[line], Some("/opt/my browser/chrome"));
    assert_eq!((program.kind, program.label(), program.flattened), (Binary, "chrome", true));
    assert_eq!(program.role().as_deref(), Some("utility:network"));
    assert!(program.has_argument("--dir=/a/b") && !program.has_argument("--dir=/a"));
    assert_eq!(parse(&["/proc/self/exe --type=renderer"], Some("/usr/lib/chromium/chromium")).label(), "chromium");
    assert_eq!(parse(&["python3 -u x.py --flag"], Some("/usr/bin/python3.11")).label(), "x.py");
    assert_eq!(parse(&["python3 x.py --with /usr/bin/python3"], Some("/usr/bin/python3")).label(), "x.py");
    assert_eq!(parse(&["./idle", "", "a", ""], Some("/srv/idle")).command.argv.len(), 4);
}

#[test]
fn agents_however_installed() {
    let agent = |argv: &[&str], exe| parse(argv, Some(exe)).agent();
    let versioned = "/home/a/.local/share/claude/versions/2.1.0";
    assert_eq!(parse(&[versioned, "--bg-spare"], Some(versioned)).label(), "claude");
    assert_eq!(agent(&["claude", "-p", "hi"], versioned), Some("claude"));
    assert_eq!(agent(&["node", "/l/node_modules/@anthropic-ai/claude-code/cli.js"], "/usr/bin/node"), Some("claude"));
    assert_eq!(agent(&["node", "/l/node_modules/@openai/codex/bin/codex.js"], "/usr/bin/node"), Some("codex"));
    assert_eq!(agent(&["node", "--no-warnings", "/usr/local/bin/gemini"], "/usr/bin/node"), Some("gemini"));
    assert_eq!(agent(&["python3", "-m", "aider"], "/usr/bin/python3"), Some("aider"));
    assert_eq!(agent(&["opencode"], "/home/a/.opencode/bin/opencode"), Some("opencode"));
    assert_eq!(agent(&["vim", "/l/node_modules/@anthropic-ai/claude-code/cli.js"], "/usr/bin/vim"), None);
    assert_eq!(agent(&["python3", "claude.py"], "/usr/bin/python3"), None);
}

#[test]
fn a_family_name_covers_its_versions() {
    let covers = |name, file| Spelling::of(name).unwrap().covers(Spelling::of(file).unwrap());
    assert!(covers("python", "python3.11") && covers("python", "pythonw.exe") && covers("python3", "python3.11"));
    assert!(!covers("python2", "python3.11") && !covers("python3.1", "python3.11") && !covers("pythonw", "python3"));
    assert!(covers("node", "nodejs") && !covers("sh", "bash"));
}
