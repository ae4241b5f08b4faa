//! Fleet under an interactive shell, in a real terminal.

use crate::support::*;

struct Terminal<'a>(&'a World);

impl<'a> Terminal<'a> {
    fn open(w: &'a World, columns: u16) -> Option<Self> {
        w.has("tmux").then(|| {
            w.sh(&format!(
                "SHELL=/bin/sh tmux -u -S socket -f /dev/null new -d -x {columns} -y 50 'PS1=ready: exec bash --norc'"
            ))
            .success();
            let terminal = Self(w);
            terminal.await_text("ready:");
            terminal
        })
    }

    fn press(&self, keys: &str) {
        self.0.command("tmux -S socket send-keys").arg(keys).status().unwrap();
    }

    fn enter(&self, line: &str) {
        self.press(line);
        self.press("Enter");
    }

    fn screen(&self) -> String {
        String::from_utf8(self.0.command("tmux -u -S socket capture-pane -p").output().unwrap().stdout).unwrap()
    }

    #[track_caller]
    fn await_text(&self, text: &str) {
        until(&format!("the screen shows {text}"), || self.screen().contains(text));
    }
}

#[test]
fn typing_and_job_control_work_as_without_fleet() {
    everywhere(|w| {
        let Some(terminal) = Terminal::open(w, 100) else { return };
        terminal.enter("fleet run -- sh -c 'echo 1 > up; read line; echo $line > typed; exec python3 worker.py a'");
        w.await_file("up");
        terminal.enter("hello");
        assert_eq!(w.await_file("typed"), "hello\n");
        w.worker("a");

        terminal.press("C-z");
        terminal.await_text("Stopped");
        assert!(w.are_still("a"));
        terminal.enter("fg");
        w.assert_moving("a");
        terminal.press("C-c");
        until("it has ended", || pids_running("fleet run").is_empty());
        terminal.enter("echo code=$?");
        terminal.await_text("code=130");
    });
}

#[test]
fn ctrl_c_arrives_once_and_breaks_a_loop() {
    isolated(|w| {
        let Some(terminal) = Terminal::open(w, 100) else { return };
        w.write("count.py", "import runpy, signal\nsignal.signal(2, lambda *_: open('heard', 'a').write('x'))\nrunpy.run_path('worker.py')");
        terminal.enter("fleet run -- python3 count.py a");
        w.worker("a");
        terminal.press("C-c");
        w.await_file("heard");
        w.let_a_worker_tick(20);
        assert_eq!(w.read("heard"), "x");
        w.json("stop count.py", 0);

        // `timeout` moves to a process group of its own, which the terminal does not signal.
        terminal.enter("bash -c 'for n in b c; do fleet run -- timeout 200 python3 worker.py $n; done'; echo");
        w.worker("b");
        terminal.press("C-c");
        until("the loop has ended", || pids_running("bash -c for").is_empty());
        assert_eq!(w.read("c.ticks"), "");
    });
}

#[test]
fn a_pause_does_not_make_the_shell_move_on() {
    everywhere(|w| {
        let Some(terminal) = Terminal::open(w, 100) else { return };
        terminal.enter("fleet run -- python3 worker.py a; touch next");
        w.worker("a");
        w.json("pause", 0);
        w.let_a_worker_tick(150);
        assert!(w.are_still("a") && !w.home.join("next").exists());
        w.json("resume", 0);
        w.assert_moving("a");
        assert!(!terminal.screen().contains("Stopped"));
    });
}

#[test]
fn tables_fit_a_phone() {
    isolated(|w| {
        let Some(terminal) = Terminal::open(w, 40) else { return };
        w.job("night", &format!("exec python3 worker.py a 0 {}", "long-argument ".repeat(20)));
        let worker = w.worker("a");
        terminal.enter("clear; fleet ps night");
        terminal.await_text("…");
        let screen = terminal.screen();
        let rows: Vec<&str> = screen
            .lines()
            .skip_while(|line| !line.contains("PID"))
            .take_while(|line| !line.contains("ready:"))
            .collect();
        assert!(
            rows[1].contains(&format!("{worker}  night  worker.py  python3 worker")) && rows[2..].concat().is_empty(),
            "{screen}"
        );
    });
}

#[test]
fn on_a_phone_no_word_is_split() {
    isolated(|w| {
        let Some(terminal) = Terminal::open(w, 40) else { return };
        w.json("note 'chose the unremarkable alternative' --why incomprehensibilities", 0);
        terminal.enter("clear; fleet log; fleet mem nothing-of-this-name");
        terminal.await_text("fix:");
        let screen = terminal.screen();
        let time = w.json("log", 0)["entries"][0]["time"].as_str().unwrap().to_owned();
        assert!(
            [&*time, "unremarkable", "incomprehensibilities", "process"].iter().all(|it| screen.contains(it)),
            "{screen}"
        );
    });
}

#[test]
fn a_long_wait_says_what_it_is_for_but_only_to_a_person() {
    isolated(|w| {
        let Some(terminal) = Terminal::open(w, 100) else { return };
        w.json("pool set p 1", 0);
        w.job("stubborn --pool p", "trap '' TERM; exec python3 worker.py a");
        w.worker("a");
        w.fleet("wait stubborn --timeout 1500ms").code(1).stderr(is_empty());
        terminal.enter("fleet wait stubborn");
        terminal.await_text("waiting for stubborn to end");
        terminal.press("C-c");
        terminal.enter("fleet run --detach --pool p --name next true");
        terminal.await_text("next is waiting to start");
        w.json("stop next", 0);
        terminal.enter("fleet stop stubborn --grace 1h");
        terminal.await_text("what is left after 1h is killed");
    });
}
