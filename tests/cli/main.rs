//! The `fleet` binary against real processes, each test in a PID namespace of its own, and against
//! made-up process tables. `support` explains both.

mod attribution;
mod budget;
mod button;
mod config;
mod damage;
mod ensure;
mod faults;
mod gate;
mod generated;
mod hook;
mod log;
mod manual;
mod mem;
mod neighbours;
mod overnight;
mod oversize;
mod pause;
mod platforms;
mod pool;
mod ps;
mod recycle;
mod rules;
mod run;
mod spending;
mod stalled;
mod status;
mod stop;
mod support;
mod terminal;
mod trust;
mod wait;
mod watches;
