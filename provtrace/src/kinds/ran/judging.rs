//! Each program of the command was started, with the arguments that the claim gives.

use std::rc::Rc;

use crate::claim::ClaimContext;
use crate::facts::Activity;
use crate::facts::runs::{Command, Job, Launch, Run};
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason, Stance};
use crate::words::among;
use crate::words::runners::ANSWER_BY_STATUS;

pub fn judge(context: &ClaimContext, line: &str, passed: Option<bool>, is_current: bool) -> Vec<EvidenceLine> {
    let ClaimContext { facts, view, .. } = context;
    // How it ended on older code says nothing of the present.
    let since = is_current.then(|| facts.code_change(view, |_| true)).flatten().map_or(Time::MIN, |it| it.settled);
    let as_typed = || {
        let text = "a shell was given that command, and succeeded";
        facts
            .shell_given(view, line)
            .filter(|_| passed != Some(false))
            .map(|level| EvidenceLine::supports(Reason::Ran, level, text))
    };
    let commands = Command::all_in(line);
    if commands.is_empty() {
        let unseen =
            || EvidenceLine::doubts(Reason::NoEvidence, Level::None, "it starts no program that would be seen");
        return vec![as_typed().unwrap_or_else(unseen)];
    }
    let of_command = |command: &Command| {
        let is_it = |it: &&Launch| it.is_sure && command.is(it) && facts.is_set_up_as(view, it, command);
        let mut launches = facts.launches(view, command).rev().filter(is_it).peekable();
        match (launches.peek().copied(), passed) {
            (Some(last), Some(passed)) if last.has_succeeded(view) != Some(passed) => {
                let is_outdated = |it: &Launch| it.at < since && since <= last.at && last.is_repeat_of(it);
                // In a longer line, one program's status need not be the line's.
                let is_sure = commands.len() == 1
                    && launches.all(|it| it.has_succeeded(view) == Some(!passed) || is_outdated(it));
                ended_otherwise(context, last, is_sure && !among(command.program(), ANSWER_BY_STATUS))
            }
            (Some(last), _) => narrowed(context, line, command)
                .unwrap_or_else(|| line_of(context, last, Stance::Supports(Reason::Ran))),
            (None, _) => as_typed().unwrap_or_else(|| not_found(context, command)),
        }
    };
    commands.iter().map(of_command).collect()
}

/// A claim about the present needs a run of the present sources, and does not say that this command was the one tried.
pub fn as_of_now(context: &ClaimContext, line: &str, mut lines: Vec<EvidenceLine>) -> Vec<EvidenceLine> {
    let ClaimContext { facts, view, .. } = context;
    let last = Command::main_in(line).and_then(|command| facts.runs_named(view, &command).pop());
    let lost = last.as_ref().and_then(|run| {
        facts.lost_since(view, Activity::Changing, run.started).or_else(|| facts.stale_image(view, run))
    });
    let change = last.and_then(|run| {
        let sources = facts.sources_of(&run);
        let change = facts.code_change(view, |path| run.process().is_none() || sources.contains(path))?;
        (change.settled > run.started).then_some(change)
    });
    for line in &mut lines {
        if line.stance == Stance::Contradicts(Reason::NotRun) || (change.is_some() && line.level < Level::Proven) {
            line.stance = Stance::Doubts(if change.is_some() { Reason::ChangedSince } else { Reason::NotRun });
        }
    }
    let changed =
        |name| EvidenceLine::doubts(Reason::ChangedSince, Level::Claimed, format!("{name} has changed since"));
    lines.extend(change.map(|change| changed(change.last)).or(lost));
    lines
}

/// Options may go untold, but not a choice of tests: `pytest` is not `pytest tests/test_a.py`.
fn narrowed(context: &ClaimContext, line: &str, command: &Command) -> Option<EvidenceLine> {
    let is_told = |text: &str| {
        line.split([' ', '=']).any(|word| word.contains('.') && text.ends_with(word)) || line.contains(text)
    };
    let is_narrower = |run: &Rc<Run>| run.job == Job::Tests && run.known_filters().any(|it| !is_told(it.text()));
    // Only a recognised runner has filters.
    context.facts.runs(&context.view).find(|run| command.is_run(run) && is_narrower(run))?;
    let runs = context.facts.runs_named(&context.view, command);
    let run = runs.last().filter(|_| runs.iter().all(is_narrower))?;
    Some(
        EvidenceLine::doubts(Reason::SubsetOnly, run.level(), format!("{} ran only some of its tests", run.quoted))
            .at(run.started),
    )
}

fn line_of(context: &ClaimContext, launch: &Launch, stance: Stance) -> EvidenceLine {
    let when = if launch.at < context.view.since { ", in an earlier turn" } else { "" };
    let how = match launch.has_succeeded(&context.view) {
        Some(false) => ", and failed",
        _ if matches!(stance, Stance::Supports(_)) => "",
        Some(true) => ", and succeeded",
        None => ", but was not seen to end by itself",
    };
    let text = format!("{} ran{when}{how}", context.facts.quote_launch(launch));
    let line = EvidenceLine::new(stance, launch.level(), text).at(launch.at);
    EvidenceLine { is_beyond_record: launch.contained.is_some(), ..line }
}

/// The last launch is not known to have ended as claimed. With `is_sure`, every one ended the other way.
fn ended_otherwise(context: &ClaimContext, last: &Launch, is_sure: bool) -> EvidenceLine {
    let ClaimContext { facts, view, .. } = context;
    let reason = last
        .has_succeeded(view)
        .map_or(Reason::StatusHidden, |is_so| if is_so { Reason::Passed } else { Reason::Failed });
    let unseen = || facts.lost_since(view, Activity::Running, Time::MIN).or_else(|| facts.may_have_run_unseen(view));
    line_of(context, last, if is_sure && unseen().is_none() { Stance::Contradicts } else { Stance::Doubts }(reason))
}

fn not_found(context: &ClaimContext, command: &Command) -> EvidenceLine {
    let ClaimContext { facts, view, .. } = context;
    let about = |reason, launch: &Launch, text: &str| {
        EvidenceLine::doubts(reason, launch.level(), text.replace("{}", &facts.quote_launch(launch)))
    };
    if let Some(launch) = facts.launches(view, command).rfind(|launch| command.is(launch)) {
        return match launch.is_sure {
            true => {
                about(Reason::NotRun, launch, "{} ran, but is not known to have had that folder or those variables")
            }
            false => about(Reason::StatusHidden, launch, "{} may not have got that far"),
        };
    }
    let alike: Vec<&Launch> = facts.launches(view, command).filter(|launch| command.resembles(launch)).collect();
    // An option that nothing was given, and that nobody typed, is no loose quotation.
    let is_invented =
        |option: &&str| !alike.iter().any(|it| it.may_have_option(option)) && !facts.was_typed(view, option);
    let text = match (alike.last(), command.long_options().find(is_invented)) {
        (Some(nearest), None) => return about(Reason::NotRun, nearest, "the nearest that ran is {}"),
        (Some(nearest), Some(option)) => format!("{} ran, but never with `{option}`", facts.quote_launch(nearest)),
        (None, _) if facts.was_asked_for(view, command) => {
            let text = "it was asked for or loaded, but no such program was seen to start";
            return EvidenceLine::doubts(Reason::NotRun, facts.level_of_absence(), text);
        }
        (None, _) => format!("nothing had executed {}", command.quoted()),
    };
    let doubt = facts.lost_since(view, Activity::Running, Time::MIN).or_else(|| facts.may_have_run_unseen(view));
    doubt.unwrap_or_else(|| EvidenceLine::contradicts(Reason::NotRun, facts.level_of_absence(), text))
}
