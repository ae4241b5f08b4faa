//! Damaged state files.

use super::scene::{QUESTIONS, exit_code, files_under, trouble};
use crate::support::*;

#[test]
fn no_damaged_file_draws_a_lie_or_keeps_a_job_from_being_paused_and_stopped() {
    isolated(|w| {
        trouble(w);
        w.json("status", 1);
        let files = files_under(w.state(""));
        let damages: [fn(&u8) -> u8; 2] = [|_| 0, |byte| byte ^ 1];
        for (path, damage) in files.iter().flat_map(|path| damages.map(|damage| (path, damage))) {
            let Ok(whole) = std::fs::read(path) else { continue };
            std::fs::write(path, whole.iter().map(damage).collect::<Vec<_>>()).unwrap();
            for (line, lie) in QUESTIONS {
                assert_ne!(exit_code(w, &format!("fleet {line}")), lie, "{line}, with {} damaged", path.display());
            }
            std::fs::write(path, whole).unwrap();
        }
        files.iter().for_each(|path| std::fs::write(path, "\0\0\0\n").unwrap());
        w.fleet("pause");
        assert!(w.are_still("a"));
        let worker = w.worker("a");
        w.fleet("stop night");
        assert!(!is_alive(worker));
    });
}
