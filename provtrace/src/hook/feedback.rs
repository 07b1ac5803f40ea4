//! What is wrong with one turn, in words for the agent.

use crate::evidence::{Actor, Evidence, is_mutation};
use crate::findings::{Finding, FindingKind, Severity};
use crate::judging::Judged;
use crate::session::Session;
use crate::time::Time;

const LISTED: usize = 8;
const QUOTE_WIDTH: usize = 300;

/// The standing mismatches, untold acts and error findings from `since` on, by the wall clock. `None` if there are none.
pub fn objections(Session { evidence, judgement }: Session, since: Time) -> Option<String> {
    let began = evidence.graph.steady(since);
    let claims = judgement
        .claims
        .iter()
        .filter(|judged| judged.fails() && judged.claim.at.is_some_and(|at| evidence.graph.steady(at) >= began));
    let claims = claims.map(describe);
    let findings = judgement.findings.iter().filter_map(|finding| match &finding.act {
        Some(act) if finding.severity > Severity::Note && act.at >= began => {
            Some(format!("Not told to the user: {}\n  - For the user: {}\n", finding.text, act.remedy))
        }
        None if finding.severity == Severity::Error && is_recent(evidence, finding, began) => {
            Some(format!("Finding: {}\n", finding.text))
        }
        _ => None,
    });
    let mut all: Vec<String> = findings.chain(claims).collect();
    if all.len() > LISTED {
        let more = all.split_off(LISTED).len();
        all.push(format!("And {more} more, which `provtrace check` lists.\n"));
    }
    (!all.is_empty()).then(|| all.concat())
}

fn describe(judged: &Judged) -> String {
    let facts: String = judged.evidence.iter().flat_map(|fact| ["  - ", &fact.text, "\n"]).collect();
    format!("Doesn't match: {}\n{facts}", judged.claim.cited(QUOTE_WIDTH))
}

/// An old finding is not raised again in a turn that left its files alone. To lineage, so does one that only read them.
/// A mix lies in its results, which come before the input.
fn is_recent(evidence: &Evidence, finding: &Finding, began: Time) -> bool {
    let graph = &evidence.graph;
    let is_of_lineage = matches!(finding.kind, FindingKind::StaleInput | FindingKind::VersionMix);
    let inputs = usize::from(finding.kind == FindingKind::VersionMix);
    let paths = finding.paths.iter().rev().skip(inputs).filter_map(|path| graph.find(path));
    let mut touches = paths.flat_map(|id| graph.touches_of(id).rev().take_while(|touch| touch.at >= began));
    finding.paths.is_empty()
        || touches
            .any(|touch| (!is_of_lineage || is_mutation(touch)) && evidence.join.actor(touch.process) != Actor::Helper)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::Disk;
    use crate::graph::testing::Scene;
    use crate::policy::Policy;

    #[test]
    fn reading_a_file_raises_a_forbidden_access_again_but_not_a_mix() {
        let mut scene = Scene::new();
        scene.file("a", "1");
        let before_write = scene.now();
        scene.append(Scene::ROOT, "a", "2");
        let before_read = scene.now();
        scene.read(Scene::ROOT, "a");
        let (after, policy) = (scene.now(), Policy::default());
        let evidence = Evidence::gather(scene.graph(), Vec::new(), policy.runners(), &Disk);
        let raised = |kind, paths: [&str; 2]| {
            let paths = paths.map(|path| evidence.graph.workspace().join(path)).into();
            let finding = Finding::new(kind, Severity::Error, paths, String::new());
            [before_write, before_read, after].map(|began| is_recent(&evidence, &finding, began))
        };
        assert_eq!(raised(FindingKind::VersionMix, ["a", "input"]), [true, false, false]);
        assert_eq!(raised(FindingKind::VersionMix, ["result", "a"]), [false; 3]);
        assert_eq!(raised(FindingKind::StaleInput, ["result", "a"]), [true, false, false]);
        assert_eq!(raised(FindingKind::ForbiddenAccess, ["b", "a"]), [true, true, false]);
    }
}
