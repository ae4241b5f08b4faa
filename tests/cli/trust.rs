//! What fleet writes, where, and what it never writes or shows.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use crate::faults::scene::{exit_code, files_under};
use crate::support::*;

/// Writes or removes a file of nearly every kind, and leaves no job running.
const CHORES: &str = "fleet pool set p 1; fleet pause --job night; fleet resume --job night
    fleet ensure --name night --cooldown none --pool p -- sh -c 'fleet beat; fleet spend --cost 1; exec sleep 77'
    fleet run --name other --pool p --wait 10ms true; fleet mem night --limit 1K --for 1h; fleet budget night
    fleet status --changes; fleet log --output night; fleet stop --job night; fleet reset night";

/// Every path below `root` with its mode, and its content if it is a file.
fn survey(root: PathBuf) -> Vec<(PathBuf, u32, Vec<u8>)> {
    let mut below: Vec<PathBuf> = root.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    below.sort();
    let own = (root.clone(), root.metadata().unwrap().permissions().mode() & 0o777, fs::read(root).unwrap_or_default());
    [own].into_iter().chain(below.into_iter().flat_map(survey)).collect()
}

#[test]
fn whatever_the_umask_nothing_written_is_open_to_others() {
    everywhere(|w| {
        w.sh(&format!(
            "umask 0; {CHORES}; fleet drill; claude reply; fleet budget --logs; fleet units --out units
            fleet run --detach --pool p --through claude --output out --report report -- claude reply say=up until=never
            until test -e up; do sleep 0.02; done; fleet pause"
        ))
        .success();
        let open_to = |others: u32, root: PathBuf| -> Vec<PathBuf> {
            survey(root).into_iter().filter(|(_, mode, _)| mode & others != 0).map(|(path, ..)| path).collect()
        };
        let private = [".local", "out"].map(|name| open_to(0o077, w.home.join(name)));
        // These name commands to run, or decide which processes are a job's.
        let guarded = w.job_cgroups().into_iter().chain([w.home.join("units")]).flat_map(|root| open_to(0o022, root));
        assert_eq!(private.concat().into_iter().chain(guarded).collect::<Vec<_>>(), [] as [PathBuf; 0]);
    });
}

#[test]
fn nothing_is_written_pruned_removed_or_shown_through_a_link() {
    isolated(|w| {
        w.sh(&format!("{CHORES}; fleet run --detach --name night true; fleet wait night; fleet pause --job other"));
        let found = survey(w.state("")).into_iter().skip(1).map(|(path, ..)| (path.is_dir(), path));
        let mut paths: Vec<(bool, PathBuf)> = found.filter(|(_, path)| !path.to_string_lossy().contains('@')).collect();
        paths.extend(["pause", "fuses/night", "holds/night"].map(|name| (false, w.state(name))));

        // More than the journal keeps, and one for each name that fleet uses.
        let names =
            (0..100).map(|day| format!("{day}.jsonl")).chain(["night", "night.log", "0", "last"].map(Into::into));
        names.for_each(|name| w.write(&format!("theirs/{name}"), "PRIVATE\n"));
        let before = survey(w.home.join("theirs"));
        // The links of one depth are planted at once, since one would hide those below it.
        let depth = |path: &PathBuf| path.components().count() - w.state("").components().count();
        for round in [(false, 0), (true, 3), (true, 2), (true, 1)] {
            for (is_directory, path) in
                paths.iter().filter(|(is_dir, path)| round == (*is_dir, depth(path) * usize::from(*is_dir)))
            {
                _ = fs::remove_dir_all(path).or_else(|_| fs::remove_file(path));
                symlink(w.home.join(if *is_directory { "theirs" } else { "theirs/night" }), path).unwrap();
            }
            let chores = format!("{CHORES}; fleet resume; {CHORES}; fleet note x; fleet log");
            let said = w.sh(&chores).get_output().stdout.clone();
            assert!(round.0 || !String::from_utf8_lossy(&said).contains("PRIVATE"));
            assert!(survey(w.home.join("theirs")) == before, "{round:?}");
        }
        w.json("pause", 0);
    });
}

#[test]
fn a_pipe_in_place_of_a_file_holds_nothing_up_and_swallows_nothing() {
    isolated(|w| {
        w.sh(&format!("{CHORES}; fleet run --detach --name night true; fleet wait night"));
        for path in files_under(w.state("")) {
            fs::remove_file(&path).unwrap();
            rustix::fs::mkfifoat(rustix::fs::CWD, path, 0o600.into()).unwrap();
        }
        for (line, code) in
            [("run --detach --name night true", 125), ("log --output night", 3), ("log", 3), ("note x", 1)]
        {
            assert_eq!(exit_code(w, &format!("fleet {line}")), code, "{line}");
        }
        assert_eq!([exit_code(w, "fleet status"), exit_code(w, "fleet pause")], [3, 0]);
    });
}

#[test]
fn any_name_of_a_job_or_a_pool_stays_inside_and_its_repair_can_be_pasted() {
    isolated(|w| {
        let outside =
            || survey(w.home.clone()).into_iter().filter(|(path, ..)| !path.starts_with(w.home.join(".local")));
        let before: Vec<_> = outside().collect();
        for name in ["../../../../x", "..", ".", "/x", "a@1-1-1-1", "%2E", "a b\n'$(touch x)", "-x"] {
            let script = r#"set -e; fleet pool set -- "$0" 1; fleet pause --job="$0"; fleet resume --job="$0"
                fleet ensure --name="$0" --pool="$0" --through sleep -- sh -c 'fleet spend --cost 1; sleep 78'
                fleet stop --job="$0"; fleet log --output="$0""#;
            assert_cmd::assert::OutputAssertExt::assert(w.shell(script).arg(name)).success();
            for path in ["fuses", "holds"].into_iter().flat_map(|kind| files_under(w.state(kind))) {
                fs::write(path, "").unwrap();
            }
            w.sh(w.json("status", 3)["blind"][0]["fix"].as_str().unwrap()).success();
            assert!(
                w.json("status", 0).is_object()
                    && w.json("pool", 0)["pools"].to_string().contains(&json!(name).to_string())
            );
        }
        assert!(outside().eq(before));
    });
}

#[test]
fn secrets_in_arguments_and_environment_reach_neither_the_disk_nor_any_format() {
    everywhere(|w| {
        w.write(
            ".config/fleet/fleet.toml",
            "[job.kept]\ncommand = ['python3', 'worker.py', 'kept', '0', '--token', 'HUNTER1']\nenv = ['K=HUNTER2']\n\
            keep-alive = true\nready = 'echo PASSWORD=HUNTER3 >&2; false'\n",
        );
        let questions = [
            "ps",
            "ps --tree",
            "ps worker --why",
            "ps --agents",
            "mem",
            "budget",
            "stalled",
            "status",
            "doctor",
            "pool",
            "log",
            "log --summary",
            "gate",
            "ps --match 'token=HUNTER4[x]'",
            "mem --jobs --arg TOKEN=HUNTER5",
        ];
        let actions = [
            "ensure",
            "ensure --dry-run",
            "stop --jobs --dry-run",
            "recycle --jobs --dry-run",
            "recycle worker.py --arg free --dry-run",
            "run -- missing --token HUNTER6",
            "run -- 'missing --token HUNTER7'",
            "run --max-time 10ms -- sh -c 'TOKEN=HUNTER8 sleep 9'",
            "note TOKEN=HUNTER9 --why 'Bearer HUNTER10'",
            "run --env TOKEN:HUNTER11 true",
        ];
        let mut script = "export PLAIN=HUNTER12
            setsid python3 worker.py free 0 --api-key=HUNTER13 >free.log 2>&1 &
            fleet run --detach --name agent --max-cost 9 --env API_KEY=HUNTER14 --report report -- \
                claude --token=HUNTER16 reply say=up until=never
            fleet run --detach -- python3 worker.py a 0 https://me:HUNTER17@host
            until test -e up -a -e free.ticks; do sleep 0.02; done\n"
            .to_owned();
        script += "fleet run --detach --name resumed -- claude --resume HUNTER15 say=there until=never >/dev/null
            until test -e there; do sleep 0.02; done; fleet budget resumed >/dev/null; fleet stop resumed\n";
        for (line, format) in questions
            .iter()
            .chain(&actions)
            .flat_map(|line| ["text", "json", "prometheus", "nagios"].map(|it| (line, it)))
        {
            script += &format!("fleet --format {format} {line}\n");
        }
        script +=
            "fleet recycle worker.py --arg free; fleet recycle --job kept; fleet pause --agents --reason TOKEN=HUNTER18
            cp -r .local paused; fleet resume; fleet stop --jobs; fleet log";
        w.write("all.sh", script);
        let output = w.command("bash all.sh").output().unwrap();

        let on_disk = [".local", "paused", "report"].into_iter().flat_map(|name| survey(w.home.join(name)));
        let written = on_disk.flat_map(|(path, _, content)| [path.into_os_string().into_encoded_bytes(), content]);
        let all =
            String::from_utf8_lossy(&written.chain([output.stdout, output.stderr]).collect::<Vec<_>>().join(&b'\n'))
                .into_owned();
        assert!(all.contains("RECYCLED") && all.contains("--api-key=***") && all.contains("NOT READY"), "{all}");
        let around =
            |(at, _)| &all[all.floor_char_boundary(usize::saturating_sub(at, 60))..all.ceil_char_boundary(at + 9)];
        assert_eq!(all.match_indices("HUNTER").map(around).collect::<Vec<_>>(), [""; 0]);
    });
}
