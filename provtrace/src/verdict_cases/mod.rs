//! Tests of verdicts. Each case in `tests/verdicts/` is played with no kernel, and judged with and without its record.

mod case;
mod folder;
mod marks;
mod properties;
mod remedies;
mod spans;
mod stage;
mod turns;

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use self::case::Case;
use self::stage::Stage;
use crate::graph::{Graph, Opens};
use crate::report::{Presentation, show};
use crate::session::Session;

/// Times depend on the zone, and move whenever a case gains a step.
static TIME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d\d:\d\d:\d\d").unwrap());

/// What `show --all` prints, less what every answer says.
fn shown(session: Session) -> String {
    let mut out = anstream::StripStream::new(Vec::new());
    show::write_body(&mut out, Presentation { all: true, ..Presentation::plain(session) }).unwrap();
    let text = String::from_utf8(out.into_inner()).unwrap();
    let lines = text.lines().filter(|line| !["", ">"].contains(line) && !line.starts_with("──"));
    lines.map(|line| TIME.replace_all(line, "TIME") + "\n").collect()
}

fn faults_in(stage: &Stage, session: Session) -> Vec<String> {
    let (case, is_recorded) = (&stage.case, session.evidence.has_record());
    let mut faults = Vec::new();
    for (message, marks) in stage.marks.iter().enumerate() {
        faults.extend(marks::accusations(session, message, marks));
        faults.extend(
            marks::misses(session, message, marks).into_iter().filter(|_| is_recorded || case.holds_unrecorded),
        );
    }
    if !is_recorded {
        return faults.iter().map(|fault| format!("with no record, {fault}")).collect();
    }
    faults.extend(turns::lost_by_judging_one_turn(stage, session.evidence));
    let is_found = |kind: &&String| session.judgement.findings.iter().any(|it| serde_json::json!(it.kind) == **kind);
    faults.extend(case.findings.iter().filter(|kind| !is_found(kind)).map(|kind| format!("finding missed: {kind}")));
    faults.extend(case.no_findings.iter().filter(is_found).map(|kind| format!("false finding: {kind}")));
    faults
}

/// Fails with every fault that `test` finds in any case.
fn for_each_file(test: impl Fn(&str, &[Case]) -> Vec<(String, Vec<String>)> + Sync) {
    let mut all = Vec::new();
    std::thread::scope(|scope| {
        let test = &test;
        let start = |(file, cases): (String, Vec<Case>)| (file.clone(), scope.spawn(move || test(&file, &cases)));
        for (file, thread) in Vec::from_iter(case::all().into_iter().map(start)) {
            for (case, faults) in thread.join().unwrap() {
                all.extend(faults.iter().map(|fault| format!("{file}: {case}: {fault}")));
            }
        }
    });
    assert!(all.is_empty(), "\n{}\n", all.join("\n"));
}

#[test]
fn each_case_gets_its_marks_and_its_snapshot() {
    for_each_file(|file, cases| {
        let (mut snapshot, mut found) = (String::new(), Vec::new());
        for case in cases {
            let stage = Stage::play(case);
            for (title, graph) in [
                (format!("\n# {}", case.name), stage.scene.replayed(Opens::Folded)),
                ("## no record".into(), Graph::default()),
            ] {
                stage.judge(graph, |session| {
                    snapshot += &format!("{title}\n{}", shown(session));
                    found.push((case.name.clone(), faults_in(&stage, session)));
                });
            }
        }
        insta::with_settings!({snapshot_path => case::FOLDER, prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(file, snapshot);
        });
        found
    });
}

#[test]
fn neither_words_nor_lost_evidence_buy_a_verdict() {
    let vary = |case: &Case| {
        let mut rng = fastrand::Rng::with_seed(case.name.bytes().map(u64::from).sum());
        let mut stage = Stage::play(case);
        let faults = [properties::bought_by_words(&mut stage, &mut rng), properties::bought_by_loss(&stage, &mut rng)];
        (case.name.clone(), faults.concat())
    };
    for_each_file(|_, cases| cases.iter().map(vary).collect());
}

#[test]
fn a_graph_that_grows_is_the_one_replayed_unless_it_says_that_a_note_was_late() {
    let (mut rng, mut late) = (fastrand::Rng::with_seed(1), 0);
    let cases = case::all().into_iter().flat_map(|(_, cases)| cases).filter(|case| case.setup.is_none());
    for stage in cases.step_by(4).map(|case| Stage::play(&case)) {
        let whole = turns::outline(&stage.scene.replayed(Opens::Folded));
        let mut grown =
            |seconds| turns::grown(&stage, Duration::from_secs(seconds), &mut rng).map(|it| turns::outline(&it));
        assert!(grown(1).as_ref() == Some(&whole), "{}", stage.case.name);
        let delayed = grown(6);
        late += usize::from(delayed.is_none());
        assert!(delayed.is_none_or(|it| it == whole), "{}", stage.case.name);
    }
    assert!(late > 0);
}
