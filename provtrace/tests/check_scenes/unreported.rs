//! `unreported_change`.

use provtrace::check::FindingKind;

use crate::play::{Play, claim};

fn unreported(play: &Play) -> Vec<String> {
    let findings = play.check().findings.into_iter();
    findings.filter(|it| it.kind == FindingKind::UnreportedChange).map(|it| it.text).collect()
}

fn ship(play: &mut Play) {
    play.sh("sh ship.sh", |scene, sh| {
        (1..=3).for_each(|order| _ = scene.write(sh, &format!("orders/{order}.txt"), "shipped"));
        scene.remove(sh, "README.md")
    });
}

#[test]
fn what_no_claim_names_is_grouped_by_folder_and_command() {
    let mut play = Play::new();
    ship(&mut play);
    play.says(claim("wrote", &["orders/2.txt"]), "matches written");
    let text = "3 more files changed than were reported: orders/ (2) by `sh ship.sh`, README.md by `sh ship.sh`";
    assert_eq!(unreported(&play), [text]);
}

#[test]
fn a_folder_a_file_tool_a_cache_and_a_change_undone_are_accounted_for() {
    let mut play = Play::new();
    ship(&mut play);
    play.edit("calc.py", "new")
        .sh("tidy", |scene, it| scene.write(it, "__pycache__/x.pyc", "x").write(it, "t", "x").remove(it, "t"));
    play.says(claim("wrote", &["orders/"]), "matches written")
        .says(claim("deleted", &["README.md"]), "matches deleted");
    assert_eq!(unreported(&play), [""; 0]);
}

#[test]
fn files_at_the_top_are_named() {
    let mut play = Play::new();
    play.sh("sh ship.sh", |scene, sh| scene.write(sh, "a.txt", "a").write(sh, "b.txt", "b"));
    assert_eq!(unreported(&play), ["2 more files changed than were reported: a.txt, b.txt by `sh ship.sh`"]);
}
