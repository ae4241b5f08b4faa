use crate::support::*;

/// Logs `+` and `-` around a moment's work, so that the most at work at once can be counted afterwards.
const COUNTED: &str = "echo + >> overlap; sleep 0.05; echo - >> overlap";

fn peak(w: &World) -> i32 {
    let steps = w.read("overlap").lines().map(|sign| if sign == "+" { 1 } else { -1 }).collect::<Vec<_>>();
    steps.iter().scan(0, |alive, step| Some(std::mem::replace(alive, *alive + step) + step)).max().unwrap()
}

#[track_caller]
fn await_pool(w: &World, running: u64, waiting: u64) {
    until(&format!("{running} run and {waiting} wait"), || {
        let pool = &w.json("pool", 0)["pools"][0];
        pool["running"] == running && pool["waiting"] == waiting
    });
}

#[test]
fn a_fan_out_by_helpers_that_never_call_fleet_stays_within_the_pool_and_ends() {
    everywhere(|w| {
        let helper = "#!/bin/sh\necho + >> overlap; echo $1 >> depths\n\
            [ $1 -lt 3 ] && for i in 1 2 3; do env -i PATH=$PATH helper $(($1 + 1)) & done\nsleep 0.05; wait; echo - >> overlap";
        w.write("bin/helper", helper);
        w.json("pool set helpers 4", 0);
        w.fleet("run --name night --pool helpers --through helper -- sh -c 'helper 1 & helper 1 & helper 1 & wait'")
            .success();
        assert!(peak(w) == 4 && w.read("depths").contains('2'), "{}", peak(w));
        assert!(w.journal().contains("deadlock"));
        w.json("budget night", 0);
        await_pool(w, 0, 0);
    });
}

#[test]
fn nested_jobs_are_in_the_pool_unasked_and_a_deadlock_is_refused_or_lent_out_of() {
    isolated(|w| {
        w.json("pool set helpers 1", 0);
        let child = format!("env -i PATH=$PATH fleet run -- sh -c '{COUNTED}'");
        w.write("parent.sh", format!("{child} & a=$!; {child} & wait $a; a=$?; wait $!; echo $a $?"));
        w.fleet("run --pool helpers sh parent.sh").stdout("75 75\n").stderr(contains("deadlock"));
        w.json("pool set helpers 1 --lend", 0);
        w.fleet("run --pool helpers sh parent.sh").stdout("0 0\n");
        assert_eq!(peak(w), 1);
    });
}

#[test]
fn slots_go_in_order_of_arrival() {
    isolated(|w| {
        w.json("pool set p 1", 0);
        w.job("first --pool p", "sleep 200");
        for turn in 1..=5 {
            w.background(&format!("fleet run --name n{turn} --pool p -- sh -c 'echo {turn} >> order'"));
            await_pool(w, 1, turn);
        }
        w.json("ps n1", 1);
        signal(number(&w.json("pool", 0)["pools"][0]["waiters"][2]["supervisor_pid"]), "KILL");
        w.fleet("run --pool p --wait none true").code(75).stderr(contains("no slot is free"));
        w.fleet("run --pool p --wait 0.2s true").code(75);
        w.json("stop first", 0);
        await_pool(w, 0, 0);
        assert_eq!(w.read("order"), "1\n2\n4\n5\n");
        w.json("stalled --allow-empty", 0);
    });
}

#[test]
fn a_slot_is_held_until_the_last_process_ends_even_if_the_supervisor_dies() {
    everywhere(|w| {
        w.json("pool set p 1", 0);
        let supervisor = w.job("night --pool p", "setsid -f python3 worker.py a");
        let worker = w.worker("a");
        w.kill_supervisor(supervisor);
        w.fleet("run --pool p --wait none true").code(75);
        let mut next = w.spawn("fleet run --pool p true");
        await_pool(w, 1, 1);
        signal(worker, "KILL");
        assert!(next.wait().unwrap().success());
    });
}

#[test]
fn two_hundred_contenders_with_random_kills_never_share_or_leak_a_slot() {
    isolated(|w| {
        // A slot held twice is a fifth lock wanted. The kernel frees these, whatever is killed.
        w.write(
            "task.sh",
            "for n in 1 2 3 4 1 2 3 4; do flock -n -E 9 lock$n sleep 0.02; [ $? = 9 ] || exit 0; done; echo >> shared",
        );
        w.json("pool set p 4", 0);
        let mut contenders: Vec<_> = (0..200).map(|_| w.spawn("fleet run -q --pool p sh task.sh")).collect();
        for victim in (0..60).map(|n| n * 37 % 200) {
            _ = contenders[victim].kill();
            w.fleet("pool").success();
        }
        let finished =
            contenders.iter_mut().filter_map(|contender| contender.wait().unwrap().code()).collect::<Vec<_>>();
        assert!(finished.len() >= 140 && finished.iter().all(|&code| code == 0), "{finished:?}");
        assert_eq!(w.read("shared"), "");
        await_pool(w, 0, 0);
        (0..4).for_each(|_| _ = w.job("after --pool p --wait none", "sleep 200"));
    });
}

#[test]
fn resizing_takes_effect_while_the_pool_is_in_use() {
    isolated(|w| {
        w.json("pool set p 1", 0);
        for (index, name) in ["a", "b", "c"].iter().enumerate() {
            w.background(&format!("fleet run --name {name} --pool p sleep 200"));
            await_pool(w, 1, index as u64);
        }
        w.json("pool set p 3", 0);
        await_pool(w, 3, 0);
        w.json("pool set p 2", 0);
        w.json("stop a", 0);
        w.fleet("run --pool p --wait none true").code(75);
        w.json("stop b", 0);
        w.fleet("run --pool p --wait none true").success();

        w.fleet("run -- fleet pool set p 9").code(1).stdout(contains("--force"));
        w.fleet("run -- fleet pool set p none").success();
        w.fleet("run --pool p true").code(75);
        w.fleet("run -- fleet pool set p unlimited --force").success();
        w.fleet("run --pool p true").success();
        w.fleet("run --pool typo true").code(125).stderr(contains("fleet pool set typo SIZE"));
    });
}

#[test]
fn a_waiter_goes_on_waiting_through_a_pause_and_is_cancelled_by_a_stop() {
    isolated(|w| {
        w.json("pool set p 1", 0);
        w.job("n --pool p", "sleep 200");
        let mut same = w.spawn("fleet run --name n --pool p touch started");
        await_pool(w, 1, 1);
        let mut other = w.spawn("fleet run --name other --pool p touch other");
        await_pool(w, 1, 2);
        assert_eq!(w.json("pause", 0)["summary"], "1 job frozen");
        w.json("stop n", 0);
        assert_eq!(same.wait().unwrap().code(), Some(143));
        w.let_a_worker_tick(100);
        assert!(!w.home.join("other").exists());
        w.json("resume", 0);
        assert!(other.wait().unwrap().success() && !w.home.join("started").exists());
    });
}

#[test]
fn a_copy_that_gets_round_the_pool_makes_the_budget_over() {
    isolated(|w| {
        w.json("pool set p 2", 0);
        w.job(
            "night --pool p --through claude",
            "claude say=a until=never & until [ -e go ]; do sleep 0.05; done; bin/claude say=b until=never",
        );
        w.await_file("a");
        assert_eq!(w.json("budget night", 0)["runs"][0]["bypasses"], 0);
        w.write("go", "");
        w.await_file("b");
        assert_eq!(w.json("budget night", 1)["runs"][0]["over"], json!(["pool"]));
        until("it is journalled", || w.journal().contains("holds no slot"));
    });
}

#[test]
fn a_nested_run_of_the_capped_program_takes_one_slot() {
    isolated(|w| {
        w.write("bin/work", format!("#!/bin/sh\n{COUNTED}"));
        w.write(
            "night.sh",
            "fleet run -- work & fleet run -- $(command -v work) & fleet run --pool q --through sh work & work; wait",
        );
        w.sh("fleet pool set p 1 && fleet pool set q 1").success();
        w.fleet("run --name night --pool p --through work sh night.sh").success().stderr(contains("deadlock").not());
        assert_eq!((peak(w), w.read("overlap").lines().count()), (1, 8));
        w.json("budget night", 0);

        // A job that takes no slot itself still needs the shim.
        w.sh("fleet pool set p none").success();
        w.fleet("run --pool p --through work work").code(75);
        w.fleet("run --pool p --through work -- fleet run --pool p --through sh work").code(75);
    });
}

#[test]
fn a_nested_shell_runs_the_capped_program_on_its_own_slot_one_copy_at_a_time() {
    everywhere(|w| {
        w.json("pool set p 1", 0);
        w.write("bin/work", "#!/bin/sh\nmkdir busy || exit 9; sleep 0.1; rmdir busy; echo done; $1");
        let inside = |script: &str| {
            w.write("night.sh", format!("fleet run -- sh -c '{script}'"));
            w.fleet("run --pool p --through work -- sh night.sh")
        };
        inside("work").success().stdout("done\n");
        inside("work & work & work; wait").success().stdout("done\ndone\ndone\n");
        // A copy's own helper is a second copy.
        inside("work work").code(75).stdout("done\n");
    });
}

#[test]
fn a_scheduled_start_that_a_pool_turns_away_is_an_attempt() {
    isolated(|w| {
        let job = |name: &str| format!("[job.{name}]\ncommand = ['true']\nevery = '24h'\npool = '{name}'\n");
        w.write(".config/fleet/fleet.toml", job("closed") + &job("undeclared"));
        w.sh("touch -d '2 days ago' .config/fleet/fleet.toml").success();
        assert_eq!(w.json("pool set closed none", 0)["summary"], "pool closed: no slots, 0 running, 0 waiting");
        w.fleet("run closed").code(75);
        assert_eq!(column(&w.json("stalled", 1)["findings"], "id"), json!(["undeclared"]));
        w.fleet("run --detach undeclared").code(125);
        w.json("stalled", 0);
    });
}

#[test]
fn a_through_program_that_is_not_on_path_starts_nothing() {
    isolated(|w| {
        w.json("pool set p 1", 0);
        for flags in ["", "--detach"] {
            w.fleet(&format!("run {flags} --pool p --through wrok touch started"))
                .code(125)
                .stderr(contains("--through wrok"));
        }
        assert!(!w.home.join("started").exists());
        w.sh("mkdir own; cp bin/claude own/wrok; fleet run --pool p --through wrok --env PATH=$PWD/own:$PATH true")
            .success();
    });
}
