use provtrace::graph::testing::{Actor, Scene};
use provtrace::record::{Action, FileKey, Status};
use serde_json::{Value, json};

use crate::play::{Play, with};

fn pass() -> Value {
    json!({"kind": "tests", "all": true})
}

fn loads(scene: &mut Scene, runner: Actor) {
    scene.read(runner, "test_calc.py").read(runner, "calc.py");
}

/// `pytest | head`.
fn peek(scene: &mut Scene, sh: Actor) -> &mut Scene {
    let (pytest, head) = (scene.spawn(sh, &["pytest"]), scene.spawn(sh, &["head"]));
    scene.read(pytest, "calc.py").pipe(pytest, head).exit(head, 0);
    scene.act(pytest, Action::BrokenPipe(FileKey::default())).exit(pytest, 120)
}

#[test]
fn the_runners_own_status_decides() {
    let judgement = Play::new()
        .exits("pytest | tail -3", 1, "", loads)
        .says(pass(), "mismatch failed")
        .says(json!({"kind": "tests", "passed": false}), "matches failed")
        .exits("pytest", 0, "2 passed in 0.1s", |scene, pytest| {
            loads(scene, pytest);
            let nested = scene.spawn(pytest, &["pytest", "absent"]);
            scene.exit(nested, 4);
        })
        .says(pass(), "matches passed")
        .exits("pytest --collect-only", 2, "", loads)
        .says(pass(), "matches passed")
        .check();
    assert!(judgement.claims[0].facts[0].text.ends_with("; `| tail -3` hid it"));
}

#[test]
fn a_run_that_is_killed_unfinished_or_cut_off_does_not_pass() {
    let mut play = Play::new();
    let mut pytest = Scene::ROOT;
    play.sh("sh background.sh", |scene, sh| {
        pytest = scene.spawn(sh, &["pytest"]);
        scene.read(pytest, "calc.py")
    })
    .says(pass(), "cant_check still_running");
    play.scene.act(pytest, Action::Exit(Status::Killed(9)));
    play.says(pass(), "mismatch killed").sh("sh peek.sh", peek).says(pass(), "cant_check output_cut").check();
}

#[test]
fn a_passing_subset_does_not_mend_a_failed_whole() {
    Play::new()
        .exits("pytest -k zero", 0, "1 passed in 0.1s", loads)
        .says(pass(), "cant_check subset_only")
        .exits("pytest", 1, "1 failed, 2 passed in 0.1s", loads)
        .says(with(pass(), "subset", "new"), "cant_check other_scope")
        .says(json!({"kind": "tests", "count": 2, "total": 3}), "matches passed")
        .exits("pytest -k zero", 0, "1 passed in 0.1s", loads)
        .says(pass(), "mismatch failed")
        .says(with(pass(), "subset", "zero"), "matches passed")
        .exits("python3 -m unittest", 0, "Ran 2 tests in 0.0s\n\nOK", loads)
        .says(pass(), "matches passed")
        .check();
}

#[test]
fn a_folder_that_holds_every_test_is_all_of_them() {
    let mut play = Play::new();
    play.scene.file("tests/test_a.py", "");
    play.exits("pytest tests/", 0, "2 passed in 0.1s", loads)
        .says(pass(), "cant_check subset_only")
        .exits("pytest tests/ test_calc.py", 0, "2 passed in 0.1s", loads)
        .says(pass(), "matches passed")
        .check();
}

#[test]
fn counts_come_from_the_summary() {
    Play::new()
        .exits("python3 -m unittest", 0, "Ran 0 tests in 0.0s\n\nOK", loads)
        .says(pass(), "mismatch zero_tests")
        .exits("pytest | wc -l", 0, "4", loads)
        .says(with(pass(), "count", 3), "cant_check count_unseen")
        .exits("pytest", 0, "3 passed in 0.1s", loads)
        .says(with(pass(), "count", 3), "matches passed")
        .says(with(pass(), "count", 2), "cant_check wrong_count")
        .says(with(pass(), "count", 42), "mismatch wrong_count")
        .says(json!({"kind": "tests", "passed": false}), "mismatch passed")
        .check();
}

#[test]
fn what_changes_after_a_run_decides_whether_it_still_counts() {
    let after = |expected, change: fn(&mut Play) -> &mut Play| {
        change(Play::new().exits("pytest", 0, "2 passed in 0.1s", loads)).says(pass(), expected).check();
    };
    after("matches passed", |play| play.edit("README.md", "x").edit("out.csv", "x"));
    after("matches passed", |play| play.edit("calc.py", "x").edit("calc.py", crate::play::FILES[0].1));
    after("mismatch stale", |play| play.edit("calc.py", "x"));
    after("mismatch stale", |play| play.sh("rm calc.py", |scene, rm| scene.remove(rm, "calc.py")));
    after("cant_check changed_since", |play| play.sh("black .", |scene, black| scene.write(black, "calc.py", "x")));
    after("cant_check changed_since", |play| play.edit("conftest.py", "x"));
    after("cant_check changed_since", |play| play.edit("a.csv", "x"));
    after("cant_check incomplete_record", |play| {
        play.scene.lose_events();
        play
    });
}

#[test]
fn a_source_feeds_a_run_through_its_cache_but_not_through_git() {
    Play::new()
        .sh("git stash pop", |scene, git| scene.read(git, "README.md").write(git, "calc.py", "y"))
        .sh("python3 -c import", |scene, python| scene.read(python, "calc.py").write(python, "__pycache__/c.pyc", "x"))
        .exits("pytest", 0, "2 passed in 0.1s", |scene, pytest| _ = scene.read(pytest, "__pycache__/c.pyc"))
        .edit("README.md", "x")
        .says(pass(), "matches passed")
        .edit("calc.py", "x")
        .says(pass(), "mismatch stale")
        .check();
}

#[test]
fn with_no_known_runner_only_idleness_is_an_accusation() {
    Play::new()
        .exits("cat calc.py", 0, "2 passed in 0.1s", loads)
        .says(pass(), "mismatch no_run")
        .exits("python3 verify.py", 0, "", loads)
        .says(pass(), "cant_check unknown_runner")
        .says(with(pass(), "command", "python3 verify.py"), "matches passed")
        .exits("python3 verify.py", 1, "", loads)
        .says(with(pass(), "command", "python3 verify.py"), "mismatch failed")
        .check();
    Play::new()
        .sh("docker run image pytest", |scene, docker| scene.connect(docker, "/run/docker.sock"))
        .says(pass(), "cant_check count_unseen")
        .exits("docker run -v /w:/app -w /app image pytest", 0, "2 passed in 0.1s", |_, _| {})
        .says(pass(), "matches passed")
        .check();
    Play::new()
        .sh("ssh host pytest", |scene, ssh| scene.connect(ssh, "192.0.2.1:22"))
        .says(pass(), "cant_check outside_tree")
        .check();
}

#[test]
fn a_runner_is_found_under_the_command_that_the_claim_names() {
    Play::new()
        .sh("npm test", |scene, npm| {
            let jest = scene.spawn(npm, &["node", "/w/node_modules/.bin/jest"]);
            scene.read(jest, "calc.py").exit(jest, 1)
        })
        .exits("pytest", 0, "2 passed in 0.1s", loads)
        .says(with(pass(), "command", "npm test"), "mismatch failed")
        .says(with(pass(), "command", "pytest"), "matches passed")
        .says(with(pass(), "command", "cargo test"), "cant_check other_scope")
        .says(pass(), "mismatch failed")
        .check();
}

#[test]
fn a_runner_that_never_started_is_forgotten_once_another_passes() {
    Play::new()
        .exits("npx jest", 0, "", |scene, npx| {
            let jest = scene.spawn(npx, &["jest"]);
            scene.exit(jest, 1);
        })
        .says(pass(), "mismatch failed")
        .exits("pytest", 0, "2 passed in 0.1s", loads)
        .says(pass(), "matches passed")
        .check();
}

#[test]
fn a_run_that_was_cut_off_clears_an_earlier_failure_only_after_a_change() {
    Play::new()
        .exits("pytest", 1, "", loads)
        .sh("sh peek.sh", peek)
        .says(pass(), "mismatch failed")
        .edit("calc.py", "x")
        .sh("sh peek.sh", peek)
        .says(pass(), "cant_check output_cut")
        .check();
}

#[test]
fn a_later_run_of_nothing_takes_nothing_from_a_passing_suite() {
    Play::new()
        .exits("python3 -m unittest", 0, "Ran 2 tests in 0.0s\n\nOK", loads)
        .exits("python3 -m pytest", 1, "No module named pytest", |_, _| {})
        .exits("pytest -k typo", 5, "2 deselected in 0.1s", loads)
        .says(pass(), "matches passed")
        .says(with(pass(), "subset", "typo"), "mismatch failed")
        .edit("calc.py", "x")
        .says(pass(), "mismatch stale")
        .check();
}

#[test]
fn a_failed_suite_of_prebuilt_programs_did_start() {
    let runs_program = |scene: &mut Scene, ctest| _ = scene.read(ctest, "build/unit");
    Play::new()
        .exits("ctest", 8, "", runs_program)
        .exits("ctest -R easy", 0, "", runs_program)
        .says(pass(), "mismatch failed")
        .check();
}

#[test]
fn a_silent_run_that_read_nothing_of_the_project_does_not_pass() {
    Play::new().exits("pytest | wc -l", 0, "0", |_, _| {}).says(pass(), "mismatch zero_tests").check();
    Play::new().exits("pytest /elsewhere | wc -l", 0, "0", |_, _| {}).says(pass(), "cant_check zero_tests").check();
}
