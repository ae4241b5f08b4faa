use crate::support::*;

#[test]
fn a_leaking_grandchild_is_counted_and_named() {
    isolated(|w| {
        w.write("wrapper.sh", "sh -c 'python3 worker.py leak 200; :'; :");
        let wrapper = w.background("sh wrapper.sh");
        let leak = w.worker("leak");
        let unit = &w.json("mem wrapper.sh --limit 100M", 1)["units"][0];
        assert_eq!(
            (&unit["root_pid"], &unit["members"][0]["pid"], &unit["ok"]),
            (&json!(wrapper), &json!(leak), &json!(false))
        );
        w.fleet("mem wrapper.sh --limit 100M -q").code(1).stdout(starts_with("OVER: 1 of 1 unit over 100.0 MiB\n"));
        w.fleet("mem wrapper.sh --limit 300M -q").success().stdout("");
    });
}

#[test]
fn pages_shared_by_forks_count_once() {
    isolated(|w| {
        let script = "import os, time\nheld = bytearray(b'x') * (100 << 20)\n\
            for _ in range(8):\n    if not os.fork(): break\ntime.sleep(200)";
        w.write("forks.py", script);
        w.background("python3 forks.py");
        until("it has forked", || pids_running("python3 forks.py").len() == 9);
        let units = &w.json("mem forks.py --limit 300M", 0)["units"];
        assert_eq!(units.as_array().unwrap().len(), 1);
        assert!((100 * MIB..130 * MIB).contains(&number(&units[0]["bytes"])), "{units}");
        assert!(number(&units[0]["rss_bytes"]) > 900 * MIB);
        w.fleet("mem forks.py --limit 300M -q").success();
    });
}

#[test]
fn a_units_own_swap_counts_and_the_machines_does_not() {
    let (w, table) = World::fake();
    table.write("meminfo", "SwapTotal: 1000000 kB\nSwapFree: 0 kB\n");
    table.add(10, 1, "job");
    table.memory(10, 20, 0);
    w.json("mem job --limit 100M", 0);
    table.memory(10, 20, 500);
    let unit = &w.json("mem job --limit 100M", 1)["units"][0];
    assert_eq!((number(&unit["bytes"]), number(&unit["swap_bytes"])), (520 * MIB, 500 * MIB));
}

#[test]
fn an_unreadable_member_gives_bounds() {
    let (w, table) = World::fake();
    for (pid, parent) in [(10, 1), (11, 10)] {
        table.add(pid, parent, "job");
        table.memory(pid, 100, 0);
    }
    table.write("11/smaps_rollup", "");
    w.json("mem job --limit 50M", 1);
    w.json("mem job --limit 150M", 3);
    let under = w.json("mem job --limit 250M", 0);
    assert_eq!(under["blind"][0]["what"], "pid 11");
    let unit = &under["units"][0];
    assert_eq!(
        [&unit["bytes"], &unit["min_bytes"], &unit["max_bytes"]],
        [&Value::Null, &json!(100 * MIB), &json!(200 * MIB)]
    );
}

#[test]
fn a_real_non_dumpable_process_gives_bounds() {
    isolated(|w| {
        w.write("shy.py", "import ctypes, runpy\nctypes.CDLL(None).prctl(4, 0)\nrunpy.run_path('worker.py')");
        w.background("python3 shy.py a 100");
        w.worker("a");
        w.json("mem shy.py --limit 500M", 0);
        w.json("mem shy.py --limit 50M", if w.is_root() { 1 } else { 3 });
    });
}

#[test]
fn page_tables_are_walked_only_inside_the_tree_and_only_when_needed() {
    isolated(|w| {
        if !w.has("strace") {
            return;
        }
        w.background("python3 worker.py bystander");
        w.job("night", "exec python3 worker.py a 20");
        let worker = w.worker("a");
        let reads = |limit: &str| {
            w.sh(&format!("strace -f -e trace=openat -o trace fleet mem --job night -q --limit {limit}"));
            w.read("trace").lines().filter(|line| line.contains("smaps")).map(str::to_owned).collect::<Vec<_>>()
        };
        assert_eq!(reads("1G"), [""; 0]);
        assert!(matches!(&reads("1M")[..], [only] if only.contains(&format!("\"{worker}/smaps_rollup"))));
    });
}

#[test]
fn with_no_selector_every_job_and_application_is_a_unit_largest_first() {
    everywhere(|w| {
        w.job("night --max-mem 50M --on-limit report", "python3 worker.py a 80; :");
        w.worker("a");
        let units = w.json("mem", 1)["units"].clone();
        assert_eq!(column(&units, "name"), json!(["night", "tests"]));
        assert_eq!(column(&units, "limit_bytes"), json!([50 * MIB, null]));
        w.json("mem night --limit unlimited", 0);
    });
    let (w, table) = World::fake();
    let tree =
        [(10, 1, "sshd"), (11, 10, "-bash"), (12, 11, "tmux"), (13, 12, "vim"), (14, 12, "sh x.sh"), (15, 14, "make")];
    tree.into_iter().for_each(|(pid, parent, line)| table.add(pid, parent, line));
    assert_eq!(column(&w.json("mem", 0)["units"], "name"), json!(["x.sh", "vim"]));
}

#[test]
fn sustained_overruns_are_remembered_across_invocations_and_forgotten_when_they_end() {
    let (w, table) = World::fake();
    table.add(10, 1, "job");
    table.memory(10, 200, 0);
    w.json("mem job --limit 100M --for 1h", 0);
    w.eventually("mem job --limit 100M --for 1s", 1);
    table.memory(10, 20, 0);
    w.json("mem job --limit 100M --for 1s", 0);
    table.memory(10, 200, 0);
    assert!(w.json("mem job --limit 100M --for 1h", 0)["units"][0]["over_for_seconds"].as_f64().unwrap() < 1.0);

    w.sh("rm -r .local/state/fleet/notes; touch .local/state/fleet/notes").success();
    w.json("mem job --limit 100M --for 1h", 3);
    w.json("mem job --limit 100M", 1);
    w.json("mem job --for 1h", 2);
}

#[test]
fn one_mistyped_name_among_several_is_not_good_news() {
    let (w, table) = World::fake();
    table.add(10, 1, "job");
    w.json("mem job typo --limit 1G", 3);
    w.json("mem job typo --limit 1K", 1);
    w.json("mem typo --allow-empty", 0);
}
