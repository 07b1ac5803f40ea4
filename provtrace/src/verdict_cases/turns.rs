//! The hook's short cuts change nothing: it objects to what the whole judgement does, from a graph kept between turns.

use std::time::Duration;

use fastrand::Rng;

use super::stage::Stage;
use crate::evidence::{Disk, Evidence};
use crate::graph::testing::Scene;
use crate::graph::{Graph, Growing};
use crate::hook::feedback::objections;
use crate::judging::{Judged, Readings, judge, judge_turn};
use crate::policy::Policy;
use crate::record::Note;
use crate::session::Session;
use crate::time::Time;

/// Makes the hook object to findings that it does not usually look for.
const STRICT: &str = r#"severity = { unreported_change = "error", masked_failure = "error", stale_input = "error" }"#;

pub fn lost_by_judging_one_turn(stage: &Stage, evidence: &Evidence) -> Vec<String> {
    let (readings, turns, mut faults) = (Readings::default(), &evidence.transcripts[0].turns, Vec::new());
    for policy in [stage.case.policy.as_str()]
        .into_iter()
        .chain((turns.len() > 1).then_some(STRICT))
        .map(|it| Policy::parse(it).unwrap())
    {
        let whole = judge(&policy, evidence, &[], readings.spoken(evidence, Time::MIN));
        for &since in turns {
            let turn = judge_turn(&policy, evidence, &readings, since);
            let [own, expected] = [&turn, &whole].map(|judgement| {
                let is_due = |it: &&Judged| it.claim.at.is_some_and(|at| evidence.graph.steady(at) >= since);
                let verdicts = judgement.claims.iter().filter(is_due).map(|it| (&it.claim.text, it.verdict));
                (objections(Session { evidence, judgement }, since), Vec::from_iter(verdicts))
            });
            faults.extend(
                (own != expected).then(|| format!("the hook says {own:?}, and the whole judgement {expected:?}")),
            );
        }
    }
    faults
}

/// Each note comes up to `delay` after its time. `None` if one came too late.
pub fn grown(stage: &Stage, delay: Duration, rng: &mut Rng) -> Option<Graph> {
    let scene = &stage.scene;
    let mut due = |note: &Note| match note {
        Note::Measured { at, .. } | Note::Missing { at, .. } => *at + delay.mul_f64(rng.f64()),
        _ => Time::MIN,
    };
    let mut notes: Vec<(Time, &Note)> = scene.notes.iter().map(|note| (due(note), note)).collect();
    notes.sort_by_key(|(due, _)| *due);
    let (mut growing, mut notes) = (Growing::new(scene.header.clone()), notes.into_iter().peekable());
    for event in &scene.events {
        while let Some((_, note)) = notes.next_if(|(due, _)| *due <= event.at) {
            growing.note(note.clone()).ok()?;
        }
        growing.settle(event.at - Duration::from_secs(2));
        growing.event(event.clone()).ok()?;
        growing.hurry();
    }
    notes.map(|(_, note)| note.clone()).chain([scene.end()]).try_for_each(|note| growing.note(note)).ok()?;
    growing.into_graph()
}

/// All of a graph that has an order.
pub fn outline(graph: &Graph) -> String {
    let versions = graph.paths().flat_map(|(_, it)| it.versions()).map(|id| &graph[id]);
    let (paths, steps) = (Vec::from_iter(graph.paths()), Vec::from_iter(graph.steps()));
    format!("{:?}", (paths, Vec::from_iter(versions), steps, &graph.touches, &graph.gaps, &graph.outside_changes))
}

#[test]
fn looking_back_from_one_turn_misses_no_mix() {
    const NAMES: [&str; 4] = ["a.csv", "b.csv", "c.csv", "d.csv"];
    let (policy, mut objected) = (Policy::default(), 0);
    for seed in 0..150 {
        let (mut rng, mut scene, mut turns) = (Rng::with_seed(seed), Scene::new(), Vec::new());
        NAMES.iter().for_each(|name| _ = scene.file(name, name));
        for step in 0..rng.usize(3..10) {
            turns.push(scene.now());
            let [reader, writer] = ["tool", "filter"].map(|program| scene.spawn(Scene::ROOT, &[program]));
            NAMES.iter().filter(|_| rng.u8(..3) == 0).for_each(|name| _ = scene.read(reader, name));
            scene.pipe(reader, writer).exit(reader, 0);
            let (name, text) = (NAMES[rng.usize(..NAMES.len())], step.to_string());
            match rng.u8(..4) {
                0 => scene.append(writer, name, &text),
                1 => scene.write(writer, "draft", &text).rename(writer, "draft", name),
                _ => scene.write(writer, name, &text),
            }
            .exit(writer, 0);
        }
        let evidence = &Evidence::gather(scene.graph(), Vec::new(), policy.runners(), &Disk);
        let whole = judge(&policy, evidence, &[], Vec::new());
        for since in turns {
            let turn = judge_turn(&policy, evidence, &Readings::default(), since);
            let [own, expected] = [&turn, &whole].map(|judgement| objections(Session { evidence, judgement }, since));
            objected += usize::from(own.is_some());
            assert_eq!(own, expected, "seed {seed}");
        }
    }
    assert!(objected > 50, "{objected}");
}
