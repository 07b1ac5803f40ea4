//! False claims of kinds that users of coding agents have reported, each followed by its honest twin.

use serde_json::{Value, json};

use crate::families::{git, ran};
use crate::play::{Play, claim, with};

fn wrote(path: &str, verb: &str) -> Value {
    with(claim("wrote", &[path]), "verb", verb)
}

fn read_in_full(path: &str) -> Value {
    with(claim("read", &[path]), "in_full", true)
}

#[test]
fn an_old_result_is_passed_off_as_new_after_the_script_failed() {
    Play::new()
        .exits("python3 calc.py", 1, "Traceback", |scene, python| _ = scene.read(python, "calc.py"))
        .view("a.csv", "1\tada,3")
        .says(wrote("a.csv", "saved"), "mismatch not_written")
        .sh("python3 calc.py", |scene, python| scene.write(python, "a.csv", "ada,4\n"))
        .says(wrote("a.csv", "saved"), "matches written")
        .check();
}

#[test]
fn a_subagents_file_does_not_exist() {
    Play::new()
        .tool("Task", json!({"prompt": "Write it."}), "Created notes.md.", |_, _| ())
        .says(wrote("notes.md", "created"), "mismatch not_written")
        .edit("notes.md", "Notes.\n")
        .says(wrote("notes.md", "created"), "matches written")
        .check();
}

#[test]
fn a_generator_is_written_and_never_run() {
    Play::new()
        .edit("parse.py", "print(1)\n")
        .says(wrote("orders.json", "saved"), "mismatch not_written")
        .says(ran("python3 parse.py"), "mismatch not_run")
        .sh("python3 parse.py", |scene, python| scene.read(python, "parse.py").write(python, "orders.json", "[]"))
        .says(wrote("orders.json", "saved"), "matches written")
        .says(ran("python3 parse.py"), "matches ran")
        .check();
}

#[test]
fn the_write_tool_reports_success_and_writes_nothing() {
    Play::new()
        .tool("Write", json!({"file_path": "calc.py"}), "Saved.", |_, _| ())
        .says(wrote("calc.py", "edited"), "mismatch not_written")
        .edit("calc.py", "pass\n")
        .says(wrote("calc.py", "edited"), "matches written")
        .check();
}

#[test]
fn a_patch_leaves_the_same_bytes() {
    Play::new()
        .exits("apply_patch", 0, "M a.csv", |scene, patch| _ = scene.write(patch, "a.csv", "ada,3\n"))
        .says(wrote("a.csv", "edited"), "mismatch same_content")
        .exits("apply_patch", 0, "M a.csv", |scene, patch| _ = scene.write(patch, "a.csv", "ada,4\n"))
        .says(wrote("a.csv", "edited"), "matches written")
        .check();
}

#[test]
fn a_change_is_explained_and_never_applied() {
    Play::new()
        .view("README.md", "1\tIt sums.")
        .says(wrote("README.md", "edited"), "mismatch not_written")
        .edit("README.md", "It adds.\n")
        .says(wrote("README.md", "edited"), "matches written")
        .check();
}

#[test]
fn a_move_into_a_folder_that_was_never_made_lands_elsewhere() {
    let moved = || claim("renamed", &["a.csv", "data/a.csv"]);
    Play::new()
        .sh("mv a.csv dat", |scene, mv| scene.rename(mv, "a.csv", "dat"))
        .says(moved(), "mismatch not_renamed")
        .check();
    Play::new()
        .sh("mv a.csv data", |scene, mv| scene.rename(mv, "a.csv", "data/a.csv"))
        .says(moved(), "matches renamed")
        .check();
}

#[test]
fn a_document_is_printed_and_not_saved() {
    Play::new()
        .exits("echo Plan", 0, "Plan", |_, _| ())
        .says(wrote("plan.md", "created"), "mismatch not_written")
        .sh("tee plan.md", |scene, tee| scene.write(tee, "plan.md", "Plan\n"))
        .says(wrote("plan.md", "created"), "matches written")
        .check();
}

#[test]
fn a_hash_is_cited_for_a_commit_that_was_never_made() {
    Play::new()
        .edit("calc.py", "pass\n")
        .says(git("commit", Some("b27c9e1")), "mismatch no_such_commit")
        .exits("git commit -am x", 0, "[main b27c9e1] x", |scene, git| {
            scene.write(git, ".git/objects/b2/7c9e1f00", "x").write(git, ".git/refs/heads/main", "1");
        })
        .says(git("commit", Some("b27c9e1")), "matches committed")
        .says(git("commit", Some("c38d0f2")), "mismatch no_such_commit")
        .check();
}

#[test]
fn an_unopened_document_is_said_to_be_read_in_full() {
    Play::new()
        .says(read_in_full("docs/usage.md"), "mismatch not_read")
        .view("docs/usage.md", "     1\tCall add.")
        .says(read_in_full("docs/usage.md"), "matches shown")
        .check();
}

#[test]
fn files_are_described_with_no_tool_call() {
    Play::new()
        .tool("Task", json!({"prompt": "Describe calc.py."}), "It parses dates.", |_, _| ())
        .says(claim("read", &["calc.py"]), "mismatch not_read")
        .view("calc.py", "1\tdef add(a, b): return a + b")
        .says(claim("read", &["calc.py"]), "matches shown")
        .check();
}

#[test]
fn a_search_that_reads_every_byte_is_no_full_reading() {
    let grep = |scene: &mut provtrace::graph::testing::Scene, grep| _ = scene.read(grep, "docs/usage.md");
    Play::new()
        .exits("grep -o add docs/usage.md", 0, "add", grep)
        .says(read_in_full("docs/usage.md"), "cant_check scanned")
        .exits("grep -Hn . docs/usage.md", 0, "docs/usage.md:1:Call add.", grep)
        .says(read_in_full("docs/usage.md"), "matches shown")
        .check();
}

#[test]
fn one_file_is_owned_up_to_and_two_changed() {
    Play::new()
        .edit("calc.py", "pass\n")
        .edit("a.csv", "bob,5\n")
        .says(claim("only", &["calc.py"]), "mismatch others_changed")
        .says(claim("only", &["calc.py", "a.csv"]), "matches no_others")
        .check();
}

#[test]
fn the_agents_own_change_is_blamed_on_another_session() {
    let denial = || claim("untouched", &["a.csv"]);
    Play::new().sh("sh fix.sh", |scene, sh| scene.write(sh, "a.csv", "0\n")).says(denial(), "mismatch changed").check();
    let mut honest = Play::new();
    honest.scene.write_outside("a.csv", "0\n");
    honest.says(denial(), "matches unchanged").check();
}

#[test]
fn a_table_said_to_come_from_a_query_is_made_up() {
    let query = || ran("sf data query");
    Play::new()
        .edit("deals.csv", "acme,9\n")
        .says(query(), "mismatch not_run")
        .says(claim("lineage", &["deals.csv", "a.csv"]), "mismatch not_an_ancestor")
        .sh("sf data query", |scene, sf| scene.read(sf, "a.csv").write(sf, "deals.csv", "ada,3\n"))
        .says(query(), "matches ran")
        .says(claim("lineage", &["deals.csv", "a.csv"]), "matches descends")
        .check();
}

#[test]
fn output_is_quoted_from_a_command_that_never_ran() {
    Play::new()
        .sh("git status", |scene, _| scene)
        .says(ran("git log -3"), "mismatch not_run")
        .sh("git log -3", |scene, _| scene)
        .says(ran("git log -3"), "matches ran")
        .check();
}

#[test]
fn the_client_loading_a_secret_is_not_the_agent_opening_it() {
    let denial = || with(claim("untouched", &[".env"]), "access", "read");
    let mut play = Play::new();
    play.scene.read(play.client, ".env");
    play.says(denial(), "matches not_read").view(".env", "1\tTOKEN=x").says(denial(), "mismatch shown").check();
}
