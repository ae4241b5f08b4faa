//! Which of a session's slots an event frees, and which it hands on.
//!
//! A slot is taken for the tool call that asks for a sub-agent. A sub-agent's start and stop name no
//! call, so until the call returns, the sub-agent noted in its slot may be a sibling's. The slot is
//! therefore the call's until then, and only afterwards that of a sub-agent that goes on.

use crate::store::{Stage, SubAgent};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outcome {
    Finished,
    /// Its sub-agent goes on.
    Background,
    /// It failed, or was refused.
    Failed,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum News<'a> {
    Started(&'a str),
    Stopped(&'a str),
    Returned { call: &'a str, launched: Option<&'a str>, outcome: Outcome },
    TurnEnded,
    AllEnded,
}

/// A place in the list of slots, and what it is to hold.
pub(super) type Change = (usize, Option<SubAgent>);

pub(super) fn changes(held: &[SubAgent], news: News) -> Vec<Change> {
    let find = |id: Option<&str>| held.iter().position(|it| it.id.as_deref() == id);
    let free = |is_over: fn(&SubAgent) -> bool| {
        (0..held.len()).filter(|&at| is_over(&held[at])).map(|at| (at, None)).collect()
    };
    match news {
        News::Started(id) => {
            let unstarted = find(None).filter(|_| find(Some(id)).is_none());
            Vec::from_iter(unstarted.map(|at| (at, Some(SubAgent { id: Some(id.to_owned()), ..held[at].clone() }))))
        }
        News::Stopped(id) => Vec::from_iter(find(Some(id)).map(|at| {
            (at, (held[at].stage != Stage::Detached).then(|| SubAgent { stage: Stage::Ended, ..held[at].clone() }))
        })),
        News::Returned { call, launched, outcome } => {
            let own = held.iter().position(|it| it.call == call && it.stage != Stage::Detached);
            own.map_or_else(Vec::new, |own| returned(held, own, launched, outcome))
        }
        News::TurnEnded => free(|it| it.id.is_none() || it.stage == Stage::Ended),
        News::AllEnded => free(|_| true),
    }
}

fn returned(held: &[SubAgent], own: usize, launched: Option<&str>, outcome: Outcome) -> Vec<Change> {
    let pending = |fits: &dyn Fn(&SubAgent) -> bool| {
        [own].into_iter().chain(0..held.len()).find(|&at| held[at].stage != Stage::Detached && fits(&held[at]))
    };
    let is_launched = |it: &SubAgent| launched.is_some() && it.id.as_deref() == launched;
    let (named, ended) = (pending(&is_launched), pending(&|it| it.stage == Stage::Ended));
    let unstarted = pending(&|it| it.id.is_none());
    // The slot in which this call's sub-agent is noted. It takes over whatever this call's slot has noted.
    let noted = match (outcome, launched) {
        (Outcome::Background, None) => Some(own),
        (Outcome::Background, Some(_)) => named.or(unstarted),
        (Outcome::Finished | Outcome::Failed, _) => named.or(unstarted.filter(|&at| at == own)).or(ended).or(unstarted),
    };
    let goes_on = match (outcome, launched) {
        (Outcome::Background, None) => held[own].stage != Stage::Ended,
        (Outcome::Background, Some(_)) => !held.iter().any(|it| is_launched(it) && it.stage != Stage::Called),
        // No sub-agent has been seen to stop, so the call may have gone to the background in a way that is new.
        (Outcome::Finished, None) => noted.is_none(),
        (Outcome::Finished, Some(_)) | (Outcome::Failed, _) => false,
    };
    let (SubAgent { id, stage, .. }, sibling) = (&held[own], noted.filter(|&at| at != own));
    let handed = sibling.map(|at| (at, Some(SubAgent { id: id.clone(), stage: *stage, ..held[at].clone() })));
    let id = launched.map(str::to_owned).or(id.clone());
    handed
        .into_iter()
        .chain([(own, goes_on.then(|| SubAgent { id, stage: Stage::Detached, ..held[own].clone() }))])
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::model::Moment;

    #[derive(Clone, Copy, Debug)]
    enum Step {
        Call,
        Start,
        Stop,
        Return(Outcome),
    }

    /// The ways that one call can go.
    const COURSES: [&[Step]; 6] = {
        use {Outcome::*, Step::*};
        [
            &[Call, Start, Stop, Return(Finished)],
            &[Call, Start, Return(Background), Stop],
            &[Call, Return(Background), Start, Stop],
            &[Call, Return(Failed)],
            &[Call, Start, Return(Failed)],
            &[Call, Start, Stop, Return(Failed)],
        ]
    };

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, failure_persistence: None, ..Default::default() })]

        #[test]
        fn however_calls_interleave_each_running_sub_agent_has_a_slot_and_none_is_left(
            courses in prop::array::uniform4(prop::sample::select(&COURSES[..])),
            order in Just((0..16).map(|turn| turn % 4).collect::<Vec<usize>>()).prop_shuffle(),
        ) {
            let (mut held, mut steps, mut running) = (Vec::new(), courses.map(<[Step]>::iter), [false; 4]);
            for who in order {
                let Some(&step) = steps[who].next() else { continue };
                let name = &who.to_string();
                let news = match step {
                    Step::Call => {
                        let (agent, session, since) = ("1-1-1-1".parse().unwrap(), String::new(), Moment(0));
                        held.push(SubAgent { agent, session, call: name.clone(), id: None, since, stage: Stage::Called });
                        continue;
                    }
                    Step::Start => News::Started(name),
                    Step::Stop => News::Stopped(name),
                    Step::Return(outcome) => News::Returned { call: name, launched: (outcome != Outcome::Failed).then_some(name), outcome },
                };
                running[who] = matches!(step, Step::Start) || running[who] && matches!(step, Step::Return(Outcome::Background));
                for (at, next) in changes(&held, news) {
                    match next {
                        Some(next) => held[at] = next,
                        None => _ = held.remove(at),
                    }
                }
                prop_assert!(held.len() >= running.iter().filter(|&&it| it).count());
            }
            prop_assert_eq!(held, []);
        }
    }
}
