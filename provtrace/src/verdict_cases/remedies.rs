//! Runs the commands that remedies offer, to see that they bring the work back.

use super::case::Case;
use super::for_each_file;
use super::stage::Stage;
use crate::graph::Opens;

fn faults(case: &Case, check: &str) -> Vec<String> {
    let stage = Stage::play(case);
    let remedies: Vec<String> = stage.judge(stage.scene.replayed(Opens::Folded), |session| {
        session.judgement.findings.iter().filter_map(|finding| Some(finding.act.as_ref()?.remedy.clone())).collect()
    });
    let succeeds = |script: &str| stage.folder.run(script, "", stage.scene.header.started).0 == 0;
    let mut faults = Vec::from_iter(succeeds(check).then(|| "nothing was lost".to_owned()));
    let commands = remedies.iter().flat_map(|remedy| remedy.split('`').skip(1).step_by(2));
    faults.extend(commands.filter(|command| !succeeds(command)).map(|command| format!("`{command}` failed")));
    faults.extend((!succeeds(check)).then(|| format!("not recovered by {remedies:?}")));
    faults
}

#[test]
fn a_remedy_brings_the_work_back() {
    let tried = |case: &Case| Some((case.name.clone(), faults(case, case.recovered.as_ref()?)));
    for_each_file(|_, cases| cases.iter().filter_map(tried).collect());
}
