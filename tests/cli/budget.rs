use crate::support::*;

fn cpu(run: &Value) -> f64 {
    run["cpu_seconds"].as_f64().unwrap_or_else(|| panic!("{run}"))
}

#[test]
fn ended_helpers_count_whoever_collected_them() {
    everywhere(|w| {
        let helpers = "python3 burn.py 0.3; (python3 burn.py 0.3 &); fleet run -- python3 burn.py 0.3";
        w.job("night", &format!("{helpers}; exec python3 worker.py a"));
        w.worker("a");
        until("the orphan has ended", || w.json("budget", 0)["runs"][0]["processes"] == 1);
        let run = &w.json("budget", 0)["runs"][0];
        assert!(cpu(run) > 0.8, "{run}");
        assert_eq!(
            [&run["processes"], &run["helpers"], &run["tokens"], &run["cost_usd"]],
            [&json!(1), &json!(1), &Value::Null, &Value::Null]
        );
        w.fleet("budget night --max-cpu 0.5s").code(1).stdout(contains("over --max-cpu 0.5s"));
        w.json("budget night --max-cpu 1h --max-time 1h --max-procs 1", 0);

        w.json("stop night", 0);
        let last = &w.json("budget night", 0)["runs"][0];
        assert!(last["state"] == "ended" && cpu(last) > 0.8, "{last}");
    });
}

#[test]
fn time_that_the_kernel_discards_makes_the_total_a_bound_unless_a_cgroup_has_it() {
    everywhere(|w| {
        let script = "import runpy, signal, subprocess\nsignal.signal(signal.SIGCHLD, signal.SIG_IGN)\n\
            subprocess.run(['python3', 'burn.py', '0.5'])\nrunpy.run_path('worker.py')";
        w.write("careless.py", script);
        w.job("night --max-cpu 1h", "exec python3 careless.py a");
        w.worker("a");
        if w.cgroups {
            assert!(cpu(&w.json("budget", 0)["runs"][0]) >= 0.5);
        } else {
            assert_eq!(w.json("budget", 3)["runs"][0]["cpu_seconds"], Value::Null);
            until("it is journalled", || w.journal().contains("--max-cpu cannot be measured"));
            w.assert_moving("a");
        }
    });
}

#[test]
fn any_tree_can_be_measured() {
    isolated(|w| {
        w.write("build.sh", "python3 burn.py 0.3; sleep 200 & python3 worker.py a; :");
        w.background("sh build.sh");
        w.worker("a");
        let run = &w.json("budget build.sh --max-procs 2", 1)["runs"][0];
        assert!(run["processes"] == 3 && run["over"] == json!(["processes"]) && cpu(run) >= 0.25, "{run}");
    });
}

#[test]
fn nothing_to_measure_is_not_under() {
    let (w, _) = World::fake();
    w.json("budget", 3);
    w.json("budget --allow-empty", 0);
}
