//! Input that is far too large or too deep. Each command has a cap on its memory and its CPU time,
//! and must answer within both.

use crate::support::*;

/// Makes the input with `prepare`, and gives the exit code and the words of `line`.
#[track_caller]
fn capped(w: &World, prepare: &str, line: &str) -> (i32, String) {
    w.sh(&format!("many() {{ yes \"$1\" | tr -d '\\n' | head -c $2; }}; {prepare}")).success();
    let output = w.shell(&format!("ulimit -d 400000 -t 60; {line} 2>&1")).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(said.len() < 20_000, "{line} printed {} bytes after {prepare}", said.len());
    (output.status.code().filter(|&code| code < 100).unwrap_or_else(|| panic!("{line} after {prepare}: {said}")), said)
}

#[test]
fn a_queue_or_a_log_is_could_not_tell() {
    let (w, _) = World::fake();
    let tasks = "fleet stalled tasks log --id id --time t --begin e=go --end e=done --window 1h";
    for (prepare, why) in [
        ("truncate -s 100G log", "longer than"),
        (r#"(printf '[\n{"id":"'; many a 70M) >log"#, "longer than"),
        (r#"(printf '{"e":"go","id":'; many '[' 1M; echo '}') >log"#, "not JSON"),
        ("many '[' 1M >log", "ends in the middle"),
        (r#"(echo '{}'; printf '{"e":"go","n":'; many '[' 1M; many ']' 1M; echo '}') >log"#, "deep"),
        ("head -c 10M /dev/zero | gzip >part; for _ in $(seq 1000); do cat part; done >log", "longer than"),
        ("ln -s /dev/zero log", "longer than"),
    ] {
        let (code, said) = capped(&w, &format!("rm -f log; {prepare}"), tasks);
        assert!(code == 3 && said.contains(why), "{prepare}: {said}");
    }
    assert_eq!(capped(&w, "true", &format!("{tasks} --where 'e~(((a{{99}}){{99}}){{99}}){{99}}'")).0, 2);
}

#[test]
fn an_agents_log_is_a_gap() {
    let (w, _) = World::fake();
    for prepare in [
        "truncate -s 1G logs/chats/s.json",
        "truncate -s 1G logs/s.jsonl",
        r#"(printf '{"type":"gemini",'; many '"$set":{' 1M; echo '}') >logs/chats/s.jsonl"#,
        r#"(printf '{"type":"session_meta","payload":{"source":['; many 0, 30M; echo '0]}') >logs/rollout-s.jsonl"#,
        r#"(printf '{"type":"gemini","messages":['; many '{},' 30M; echo '{}]') >logs/chats/s.jsonl"#,
    ] {
        let (code, said) = capped(
            &w,
            &format!("rm -rf logs; mkdir -p logs/chats; {prepare}"),
            "fleet budget --logs logs --max-cost 1",
        );
        assert!(code == 3 && said.contains("logs/"), "{prepare}: {said}");
    }
}

#[test]
fn a_config_is_refused_and_the_switch_is_still_set() {
    let (w, _) = World::fake();
    for prepare in [
        "truncate -s 100G config",
        "ln -s /dev/zero config",
        "(printf 'a = '; many '[' 900K) >config",
        "(many a. 900K; echo 'a = 1') >config",
        "(many a 900K; echo ' = 1') >config",
        "seq -f 'k%.0f = 1' 80000 >config",
        "seq -f 'k%.0f = 1' 350000 >config",
        "(printf 'a = ['; many '{},' 1020K; echo ']') >config",
    ] {
        let (code, said) = capped(&w, &format!("rm -rf config .local; {prepare}"), "fleet pause --config config");
        assert!(code == 3 && w.state("pause").exists(), "{prepare}: {said}");
    }
    let prices = "rm config; echo 'prices = \"prices\"' >config; truncate -s 100G prices";
    assert!(capped(&w, prices, "fleet budget --logs --config config").1.contains("too large"));
}

#[test]
fn a_state_file_is_could_not_tell() {
    let (w, _) = World::fake();
    w.sh("mkdir -p .local/state/fleet/{fuses,journal}").success();
    for (file, line) in [("fuses/x", "fleet status"), ("journal/2020-01-01.jsonl", "fleet log")] {
        for fill in
            ["truncate -s 100G", "truncate -s 450M", "(many '{\"format\":2,\"a\":[' 1M; echo) >", "yes | head -c 1M >"]
        {
            let (code, said) = capped(&w, &format!("cd .local/state/fleet; rm -f {file}; {fill} {file}"), line);
            assert!(code == 3 && said.contains(file), "{fill} {file}: {said}");
        }
    }
}

#[test]
fn a_hooks_input_is_read_only_so_far() {
    isolated(|w| {
        let call = r#"printf '{"hook_event_name":"PostToolUse","tool_name":"Agent","tool_response":'"#;
        for (prepare, warns) in [
            ("ln -s /dev/zero input".to_owned(), true),
            (format!("({call}; many '[' 1M) >input"), true),
            (format!(r#"({call}; printf '{{"content":['; many 0, 20M; echo '0]}}}}') >input"#), false),
        ] {
            let (code, said) = capped(w, &format!("rm -f input; {prepare}"), "fleet run -- fleet hook claude <input");
            assert_eq!((code, said.contains("did not do its job")), (0, warns), "{prepare}: {said}");
        }
    });
}

#[test]
fn an_interpreters_file_of_arguments_is_read_only_so_far() {
    let (w, table) = World::fake();
    table.add(7, 1, "java @arguments");
    std::os::unix::fs::symlink(&w.home, table.root.join("7/cwd")).unwrap();
    for prepare in ["ln -s /dev/zero arguments", "many 'a ' 40M >arguments"] {
        assert_eq!(capped(&w, &format!("rm -f arguments; {prepare}"), "fleet ps java").0, 0, "{prepare}");
    }
}

#[test]
fn a_command_line_of_any_shape_is_listed() {
    let (w, table) = World::fake();
    for (pid, part) in (2..).zip(["a:", "http://", "-a ", "token='", "-", "a=\\\"", "--type=a "]) {
        table.add(pid, 1, "x");
        table.write(&format!("{pid}/cmdline"), &format!("python3\0x.py\0{}\0", part.repeat(500_000 / part.len())));
    }
    assert_eq!(capped(&w, "true", "(fleet ps && fleet mem && fleet ps python --why) >listing").0, 0);
}
