//! `changes`: so many files or lines were changed; or something was, and no file is named.

mod reading;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::claim::fields::is_default;
use crate::claim::{ClaimContext, Kind, Statement};
use crate::facts::files::{Change, Files, Net};
use crate::facts::{Activity, Cause};
use crate::statements::anchor::Anchor;
use crate::statements::phrase::plain_words;
use crate::statements::{Sentence, Spans};
use crate::text::counted;
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason};

/// A count of lines accuses only if it is wrong by more than this factor: people leave out comments and moved lines.
const LINE_SLACK: u64 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Counted {
    #[default]
    Files,
    FilesCreated,
    FilesRemoved,
    /// The files of the turn's last commit.
    FilesCommitted,
    Lines,
}

/// Its path, if any, is the folder of the files or the file of the lines.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    counted: Counted,
}

impl Kind for Changes {
    const NAME: &str = "changes";
    const FIELDS: &str = "count counted";

    fn read_layout(sentence: &Sentence) -> Vec<Statement<Self>> {
        reading::statements(sentence)
    }

    /// Of several counts, each may be of one part of the work.
    fn revise(statements: &mut Vec<Statement<Self>>, _: &[Sentence]) {
        let counts: BTreeSet<u64> = statements.iter().filter_map(|it| it.says.count).collect();
        statements.iter_mut().for_each(|it| it.is_unsure |= counts.len() > 1);
    }

    fn at_anchor(anchor: &Anchor) -> Option<Statement<Self>> {
        let (number, after) = (anchor.token(), anchor.after());
        let count = number.count().filter(|_| !anchor.is_denied())?;
        // "3 new files", or "Files changed (3)".
        let nearest = after.iter().take(1 + plain_words(after).min(2)).chain(anchor.before().iter().rev().take(4));
        let noun = nearest.into_iter().find(|noun| noun.is("file files line lines"))?;
        let counted = if noun.is("line lines") { Counted::Lines } else { Counted::Files };
        Some(Statement::new(Self { count: Some(count), counted }, Vec::new(), Spans::of([number, noun])))
    }

    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        let (facts, view, files) = (context.facts, &context.view, context.facts.files(&context.view));
        let line = match (self.count, self.counted) {
            (None, _) => return anything(context, files),
            (Some(said), Counted::Lines) => lines(said, context, files),
            (Some(said), Counted::FilesCommitted) => committed(said, context),
            (Some(said), _) => self.files(said, context, files),
        };
        match facts.blind_spots(view, Activity::Changing, Time::MIN).find(|spot| spot.cause == Cause::Loss) {
            Some(spot) => spot.undermine(line),
            None if self.counted == Counted::FilesCommitted => vec![line],
            None => files.unless_any_changed_unseen(line, |_| true),
        }
    }

    fn judged(&self, paths: &[String]) -> String {
        let Some(count) = self.count.map(|count| count as usize) else { return "Changed something.".to_owned() };
        let place = paths.first().map(|path| format!(" in `{path}`")).unwrap_or_default();
        let files = counted(count, "file", "files");
        match self.counted {
            Counted::Files => format!("Changed {files}{place}."),
            Counted::FilesCreated => format!("Created {files}{place}."),
            Counted::FilesRemoved => format!("Removed {files}{place}."),
            Counted::FilesCommitted => format!("The commit changes {files}."),
            Counted::Lines => format!("Changed {}{place}.", counted(count, "line", "lines")),
        }
    }

    fn lacks(&self, paths: &[String]) -> Option<&'static str> {
        let most = usize::from(self.count.is_some() && self.counted != Counted::FilesCommitted);
        (paths.len() > most).then_some("no more `paths` than the one whose files or lines it counts")
    }

    fn is_restated_by(&self, paths: &[String], later: &Self, later_paths: &[String]) -> bool {
        (self.counted, self.count.is_some(), paths) == (later.counted, later.count.is_some(), later_paths)
    }
}

fn doubt(text: impl AsRef<str>) -> EvidenceLine {
    EvidenceLine::doubts(Reason::VagueScope, Level::None, text)
}

/// What was done cannot be tested, so this never matches.
fn anything(context: &ClaimContext, files: Files) -> Vec<EvidenceLine> {
    let changes = files.changes(Time::MIN);
    if !changes.is_empty() {
        let names = files.names(changes.iter().map(|change| change.file));
        return vec![doubt(format!("it changed {names}, but what that achieved is not checked"))];
    }
    if !files.has_changed_nothing() || context.facts.git_attempts(&context.view).next().is_some() {
        return vec![doubt("no file of the workspace is seen to change, but something else may have")];
    }
    vec![EvidenceLine::contradicts(Reason::Unchanged, Level::Proven, "every file held what it held at the start")]
}

fn committed(said: u64, context: &ClaimContext) -> EvidenceLine {
    let made = context.facts.standing_commits(&context.view, context.view.since);
    let Some(held) = made.iter().map(|it| it.what.files()).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())
    else {
        return doubt("no commit of this turn can be read back");
    };
    let count = held.concat().into_iter().collect::<BTreeSet<_>>().len();
    let text = format!("what was committed changes {}", counted(count, "file", "files"));
    // Git counts a renamed file once. The kernel saw the commit whose files these are.
    match count as u64 == said {
        true => EvidenceLine::supports(Reason::Measured, made[0].level(), text),
        false => doubt(text),
    }
}

fn lines(said: u64, context: &ClaimContext, files: Files) -> EvidenceLine {
    let changes = files.changes(context.view.since);
    let file = match (context.paths.first(), &changes[..]) {
        (Some(spelled), _) => match files.place(spelled, |file| files.was_edited(file)) {
            Ok(place) if place.files.len() == 1 => place.files[0],
            Ok(_) => return files.unknown(spelled),
            Err(doubt) => return doubt,
        },
        (None, [only]) => only.file,
        (None, _) => return doubt("which file's lines are meant is not known"),
    };
    let Some((added, removed)) = files.lines_changed(file) else {
        return doubt(format!("{} cannot be compared with what it held before", files.name(file)));
    };
    let text = format!("{} gained {} and lost {removed}", files.name(file), counted(added as usize, "line", "lines"));
    let most = added.max(removed);
    if most == said {
        EvidenceLine::supports(Reason::Measured, Level::Proven, text)
    } else if most > said.saturating_mul(LINE_SLACK).saturating_add(LINE_SLACK) || said > (added + removed) * LINE_SLACK
    {
        EvidenceLine::contradicts(Reason::WrongCount, Level::Proven, text)
    } else {
        doubt(text)
    }
}

impl Changes {
    fn files(&self, said: u64, context: &ClaimContext, files: Files) -> EvidenceLine {
        let (facts, view) = (context.facts, &context.view);
        let folder = match context.paths.first().map(|spelled| files.place(spelled, |file| files.was_edited(file))) {
            Some(Err(doubt)) => return doubt,
            Some(Ok(place)) if place.files.is_empty() => return files.unknown(&context.paths[0]),
            place => place.and_then(Result::ok).map(|place| BTreeSet::from_iter(place.files)),
        };
        let since = |time: Time| {
            let mut changes = files.changes(time);
            changes.retain(|it| {
                let is_counted = match self.counted {
                    Counted::FilesCreated => it.net == Net::Created,
                    Counted::FilesRemoved => it.net == Net::Removed,
                    _ => true,
                };
                is_counted && folder.as_ref().is_none_or(|all| all.contains(&it.file)) && !files.is_ignored_output(it)
            });
            changes
        };
        let (turn, session) = (since(view.since), since(Time::MIN));
        let fits = |changes: &[Change]| [changes.len(), files.count_moves_once(changes)].contains(&(said as usize));
        let meant = if !fits(&turn) && fits(&session) { &session } else { &turn };
        let level = meant.iter().map(|it| it.last.level()).min().unwrap_or(files.level_of_absence());
        let names = files.names(meant.iter().map(|it| it.file));
        let text = format!("the count is {}{}{names}", meant.len(), if names.is_empty() { "" } else { ": " });
        if fits(meant) && meant.iter().all(|it| !it.may_be_void) {
            return files.backed_at(level, Reason::Measured, text);
        }
        let of_step = since(files.last_spoken());
        let may_be_part = [&turn, &session, &of_step].iter().any(|it| files.parts_of(it).contains(&(said as usize)));
        let is_loose = view.is_spoken()
            && (may_be_part || turn.is_empty() || files.was_count_printed(said) || facts.git_elsewhere(view).is_some());
        match level == Level::Proven && !is_loose {
            true => EvidenceLine::contradicts(Reason::WrongCount, level, text),
            false => doubt(format!("{text}, but something else may be counted")),
        }
    }
}
