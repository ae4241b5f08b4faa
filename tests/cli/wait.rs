use crate::support::*;

#[test]
fn sibling_waiters_end_when_the_script_does() {
    isolated(|w| {
        w.background("python3 worker.py a");
        let worker = w.worker("a");
        let scripts = [
            "fleet wait worker.py --allow-empty; true",
            "while fleet ps -q worker.py; do :; done",
            "while fleet ps -q --match 'worker.py a'; do :; done",
            "while fleet ps -q --match 'worker.py a'; do :; done",
        ];
        let mut waiters = scripts.map(|script| w.shell(script).stdout(std::process::Stdio::null()).spawn().unwrap());
        w.let_a_worker_tick(20);
        assert!(waiters.iter_mut().all(|waiter| waiter.try_wait().unwrap().is_none()));
        signal(worker, "KILL");
        until("all have ended", || waiters.iter_mut().all(|waiter| waiter.try_wait().unwrap().is_some()));
    });
}

#[test]
fn waits_for_a_jobs_last_process() {
    everywhere(|w| {
        w.job("night", "setsid -f sh -c 'until [ -e go ]; do sleep 0.05; done; echo 1 > last'");
        assert_eq!(w.json("wait night --timeout 0.3s", 1)["verdict"], "timeout");
        w.write("go", "");
        assert_eq!(w.json("wait night", 0)["verdict"], "gone");
        assert_eq!(w.read("last"), "1\n");
        assert_eq!(w.json("budget night", 0)["runs"][0]["state"], "ended");
        w.json("wait night", 0);
    });
}

#[test]
fn a_name_that_matches_nothing_may_be_a_typo() {
    let (w, table) = World::fake();
    table.add(10, 1, "python3 worker.py");
    assert!(w.json("wait wroker.py", 3)["blind"][0]["why"].as_str().unwrap().contains("its program is worker.py"));
    w.json("wait wroker.py --allow-empty", 0);
    w.json("wait", 2);
}

#[test]
fn a_job_cannot_wait_for_itself() {
    isolated(|w| {
        w.fleet("run --name night -- fleet wait night").code(2).stderr(contains("--others"));
        w.fleet("run --name night -- fleet wait night --others --allow-empty").success();
    });
}
