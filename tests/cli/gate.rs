use crate::support::*;

#[test]
fn anything_at_the_switchs_path_closes_it() {
    let (w, _) = World::fake();
    w.json("gate", 0);
    assert!(!w.state("").exists(), "a diagnostic creates nothing");
    w.sh("mkdir -p .local/state/fleet").success();
    for make in ["touch", "ln -s nowhere", "mkdir", "mkfifo", "echo rubbish >"] {
        w.sh(&format!("cd .local/state/fleet; rm -rf pause; {make} pause")).success();
        assert_eq!(w.json("gate", 1)["verdict"], "closed", "{make}");
    }
    w.fleet("gate -q").code(1).stdout("");
    w.fleet("gate --systemd").code(1);
}

#[test]
fn not_being_able_to_look_is_never_open() {
    isolated(|w| {
        w.json("gate --dir /no/such/place", 3);
        w.fleet("gate --dir /no/such/place --systemd").code(255);
        if !w.is_root() {
            w.sh("mkdir -m 600 closed").success();
            w.json("gate --dir closed", 3);
            w.json("run --dir closed -- touch started", 125);
            assert!(!w.home.join("started").exists());
        }
    });
}

#[test]
fn waits_until_it_is_open() {
    let (w, _) = World::fake();
    w.json("pause --job night", 0);
    w.json("gate", 0);
    w.json("gate --job night --wait 0.1s", 1);
    let mut waiter = w.spawn("fleet gate --job night --wait unlimited");
    w.json("resume --job night", 0);
    assert!(waiter.wait().unwrap().success());
}

#[test]
fn a_pause_that_has_run_out_is_open_until_the_file_is_touched() {
    let (w, _) = World::fake();
    w.write(
        ".local/state/fleet/pause",
        r#"{"format":1,"since":"2020-01-01T00:00:00Z","mode":"freeze","until":"2020-01-02T00:00:00Z"}"#,
    );
    w.json("gate", 1);
    w.sh("touch -d 2020-01-01T00:00:00Z .local/state/fleet/pause").success();
    w.json("gate", 0);
}

#[test]
fn a_shell_and_cron_share_one_switch() {
    let (w, _) = World::fake();
    w.sh("XDG_STATE_HOME=$PWD/x XDG_RUNTIME_DIR=$PWD/y fleet pause").success();
    let from_cron = "cd /; env -i HOME=$HOME FLEET_PROC=$FLEET_PROC $(command -v fleet) gate";
    w.sh(from_cron).code(1).stdout(contains(w.state("pause").to_str().unwrap()));
}

#[test]
fn a_member_with_no_environment_finds_its_jobs_directory() {
    everywhere(|w| {
        let script = "until [ -e go ]; do sleep 0.05; done; env -i HOME=/nowhere $(command -v fleet) gate > $0";
        w.fleet(&format!("run --dir chosen -- bash -c 'touch go; {script}; rm go' supervised")).success();
        assert!(w.read("supervised").contains("/chosen/pause"));
        if w.cgroups {
            let started = w.json(&format!("run --dir chosen --detach -- bash -c '{script}' lost"), 0);
            w.kill_supervisor(number(&started["supervisor_pid"]));
            w.write("go", "");
            assert!(w.await_file("lost").contains("/chosen/pause"));
        }
    });
}
