//! The smallest form of each disagreement that random programs showed.

use std::{env, fs};

use crate::stage::play;

#[test]
fn a_rename_between_two_names_of_one_file_does_nothing() {
    let run = play(|| {
        fs::hard_link("a", "h").unwrap();
        fs::rename("a", "h").unwrap();
    });
    assert_eq!([run.access("a"), run.access("h"), run.changed_outside()], ["", "created", ""]);
}

#[test]
fn a_rename_may_move_the_folder_that_it_starts_from() {
    let run = play(|| {
        ["d", "e"].into_iter().try_for_each(fs::create_dir).unwrap();
        env::set_current_dir("d").unwrap();
        fs::rename("../d", "../e/f").unwrap();
    });
    assert_eq!([run.access("d"), run.access("e/f")], ["created renamed_from", "renamed_to"]);
}
