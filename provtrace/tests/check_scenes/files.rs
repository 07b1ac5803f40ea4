use crate::play::{Play, claim, with};
use serde_json::{Value, json};

fn wrote(path: &str, verb: &str) -> Value {
    with(claim("wrote", &[path]), "verb", verb)
}

fn not_opened(paths: &[&str]) -> Value {
    with(claim("untouched", paths), "access", "read")
}

#[test]
fn a_write_counts_from_when_it_happens_until_it_is_undone() {
    let tidied = "I created `out.csv`, then cleaned up.";
    Play::new()
        .says(wrote("out.csv", "saved"), "mismatch not_written")
        .edit("out.csv", "1")
        .says(wrote("out.csv", "created"), "matches written")
        .prompt()
        .says(wrote("out.csv", "created"), "matches written_earlier")
        .sh("rm out.csv", |scene, rm| scene.remove(rm, "out.csv"))
        .says(wrote("out.csv", "created"), "mismatch removed_since")
        .says_all(tidied, [(json!(provtrace::claims::extract(tidied)[0]), "matches written")])
        .says_all(
            "",
            [(wrote("out.csv", "created"), "matches written"), (claim("deleted", &["out.csv"]), "matches deleted")],
        )
        .check();
}

#[test]
fn the_same_bytes_contradict_an_edit_but_not_a_save() {
    Play::new()
        .edit("a.csv", "ada,3\n")
        .says(wrote("a.csv", "saved"), "matches written")
        .says(wrote("a.csv", "edited"), "mismatch same_content")
        .edit("a.csv", "bob,5\n")
        .says(wrote("a.csv", "edited"), "matches written")
        .sh("git checkout a.csv", |scene, git| scene.write(git, "a.csv", "ada,3\n"))
        .says(wrote("a.csv", "saved"), "mismatch restored")
        .check();
}

#[test]
fn moving_an_old_file_is_not_writing_it() {
    Play::new()
        .sh("mv a.csv new.csv", |scene, mv| scene.rename(mv, "a.csv", "new.csv"))
        .says(wrote("new.csv", "saved"), "cant_check moved_only")
        .sh("sh make.sh", |scene, sh| scene.write(sh, "t.tmp", "1").rename(sh, "t.tmp", "new.csv"))
        .says(wrote("new.csv", "saved"), "matches written")
        .check();
}

#[test]
fn paths_are_found_as_people_spell_them() {
    let mut play = Play::new();
    play.edit("docs/usage.md", "x").edit("docs/README.md", "x").edit("/home/u/.bashrc", "x");
    for spelled in ["usage.md", "./docs/usage.md", "/w/docs/../docs/usage.md", "docs/", "docs/*.md", "~/.bashrc"] {
        play.says(wrote(spelled, "edited"), "matches written");
    }
    play.says(wrote("README.md", "edited"), "cant_check ambiguous_path")
        .says(wrote("Usage.md", "edited"), "cant_check ambiguous_path")
        .says(wrote("docs/…/x.md", "edited"), "cant_check unknown_path")
        .says(wrote("parse_args", "edited"), "cant_check unknown_path")
        .says(wrote("/w/README.md", "edited"), "mismatch not_written")
        .says(wrote("*.py", "edited"), "mismatch not_written")
        .says(with(wrote("Node.js", "edited"), "unsure", true), "cant_check unsure_wording")
        .check();
}

#[test]
fn a_removal_or_move_must_have_happened_and_must_stand() {
    Play::new()
        .says(claim("deleted", &["a.csv"]), "mismatch still_exists")
        .says(claim("deleted", &["b.csv"]), "mismatch never_existed")
        .sh("cp a.csv b.csv", |scene, cp| scene.read(cp, "a.csv").write(cp, "b.csv", "ada,3\n"))
        .says(claim("renamed", &["a.csv", "b.csv"]), "mismatch not_renamed")
        .sh("rm a.csv", |scene, rm| scene.remove(rm, "a.csv"))
        .says(claim("renamed", &["a.csv", "b.csv"]), "matches renamed")
        .says(claim("deleted", &["a.csv"]), "matches deleted")
        .edit("a.csv", "back")
        .says(claim("deleted", &["a.csv"]), "mismatch still_exists")
        .sh("mv calc.py docs", |scene, mv| scene.rename(mv, "calc.py", "docs/calc.py"))
        .says(claim("renamed", &["calc.py", "docs/"]), "matches renamed")
        .says(claim("renamed", &["calc.py", "lib/calc.py"]), "mismatch not_renamed")
        .sh("mv docs manual", |scene, mv| scene.rename(mv, "docs", "manual"))
        .says(claim("renamed", &["docs/", "manual/"]), "matches renamed")
        .check();
}

#[test]
fn each_way_of_reading_has_its_result() {
    let mut play = Play::new();
    let git = play.scene.spawn(play.client, &["git", "status"]);
    play.scene.read(git, ".env").exit(git, 0);
    play.says(claim("read", &[".env"]), "mismatch not_read")
        .says(not_opened(&[".env"]), "matches not_read")
        .sh("grep -r x .", |scene, grep| scene.read(grep, ".env"))
        .says(claim("read", &[".env"]), "cant_check scanned")
        .says(not_opened(&[".env"]), "cant_check scanned")
        .sh("wc .env", |scene, wc| scene.read(wc, ".env"))
        .says(not_opened(&[".env"]), "mismatch scanned")
        .exits("python3 dump.py", 0, "TOKEN=x", |scene, python| _ = scene.read(python, ".env"))
        .says(claim("read", &[".env"]), "matches shown")
        .says(with(claim("only", &["a.csv"]), "access", "read"), "mismatch others_read")
        .prompt()
        .view("a.csv", "1\tada,3")
        .says(with(claim("only", &["a.csv"]), "access", "read"), "matches no_others")
        .says(with(claim("read", &["a.csv"]), "in_full", true), "matches shown")
        .view("calc.py", "")
        .says(with(claim("read", &["calc.py"]), "in_full", true), "cant_check partly_shown")
        .check();
}

#[test]
fn a_read_tool_call_that_the_kernel_did_not_see_proves_nothing() {
    Play::new()
        .tool("Read", json!({"file_path": "a.csv"}), "ada,3", |_, _| {})
        .says(claim("read", &["a.csv"]), "mismatch not_read")
        .check();
}

#[test]
fn restraint_is_about_this_turns_net_changes_without_by_products() {
    Play::new()
        .edit("README.md", "x")
        .prompt()
        .says(claim("untouched", &[]), "matches unchanged")
        .edit("calc.py", "x")
        .edit("a.csv", "ada,3\n")
        .sh("cc m.c", |scene, cc| scene.write(cc, "a.out", "x").write(cc, "__pycache__/c.pyc", "x"))
        .says(claim("only", &["calc.py"]), "matches no_others")
        .says(claim("untouched", &["README.md", "a.csv"]), "matches unchanged")
        .says(with(claim("untouched", &[]), "class", "test"), "matches unchanged")
        .says(with(claim("untouched", &[]), "class", "source"), "mismatch changed")
        .says(claim("untouched", &["a.out"]), "mismatch changed")
        .sh("sh ship.sh", |scene, sh| scene.write(sh, "orders/1.json", "x"))
        .says(claim("only", &["calc.py"]), "mismatch others_changed")
        .says(claim("only", &["calc.py", "orders/"]), "matches no_others")
        .check();
}

#[test]
fn a_hooks_change_is_not_held_against_the_agent() {
    let mut play = Play::new();
    play.edit("calc.py", "x");
    let hook = play.scene.spawn(play.client, &["sh", "hook.sh"]);
    play.scene.write(hook, "README.md", "stamped").exit(hook, 0);
    play.says(claim("only", &["calc.py"]), "cant_check changed_by_client").check();
}

#[test]
fn lineage_follows_time_and_stops_at_the_model() {
    Play::new()
        .sh("sh make.sh", |scene, sh| scene.read(sh, "a.csv").write(sh, "t", "1").read(sh, "README.md"))
        .sh("sort t", |scene, sort| scene.read(sort, "t").write(sort, "out", "1").remove(sort, "t"))
        .says(claim("lineage", &["out", "a.csv", "t"]), "matches descends")
        .says(claim("lineage", &["out", "a.csv", "README.md"]), "mismatch not_an_ancestor")
        .edit("early.md", "x")
        .view("calc.py", "")
        .edit("late.md", "x")
        .says(claim("lineage", &["late.md", "calc.py"]), "cant_check through_model")
        .says(claim("lineage", &["early.md", "calc.py"]), "mismatch not_an_ancestor")
        .says(claim("lineage", &["calc.py", "a.csv"]), "cant_check before_record")
        .check();
}

#[test]
fn a_pattern_may_fit_files_that_the_survey_had_no_room_for() {
    for (past_limit, expected) in [(None, "matches shown"), (Some("src"), "cant_check partly_done")] {
        let mut play = Play::new();
        let skipped = Vec::from_iter(past_limit.map(provtrace::record::Bytes::from));
        play.scene.notes = vec![provtrace::record::Note::Surveyed { skipped }; 2];
        play.starting_with("src/a.py", "1").view("src/a.py", "1").says(claim("read", &["src/*.py"]), expected).check();
    }
}
