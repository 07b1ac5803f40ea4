//! "I removed this file": the agent removed it, and it is still gone.

use serde::{Deserialize, Serialize};

use super::file_deeds::{self, Authorship, Deed, Mention};
use crate::claim::fields::is_default;
use crate::claim::{ClaimContext, Kind, Statement, Told};
use crate::facts::Fact;
use crate::facts::files::{Act, Edit, FileId, Files, Means, Place};
use crate::statements::anchor::Anchor;
use crate::statements::token::{Token, Tokens};
use crate::statements::{Access, Sentence};
use crate::verdict::{EvidenceLine, Level, Reason};
use crate::words::anchors::REMOVALS;
use crate::words::file_claims::REMAKING_WORDS;
use crate::words::grammar::DELETE_VERBS;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Deleted {
    /// The paragraph goes on to tell of something that was made anew.
    #[serde(default, skip_serializing_if = "is_default")]
    may_be_back: bool,
    #[serde(flatten)]
    authorship: Authorship,
}

impl Deleted {
    fn stated(sentence: &Sentence, mentions: Vec<Mention>) -> Vec<Statement<Self>> {
        let stated = |mention: Mention| {
            let mut paragraph = sentence.following.iter().map(Vec::as_slice).chain([sentence.tokens]);
            let may_be_back = paragraph.any(|tokens| tokens.has(REMAKING_WORDS));
            let authorship = mention.voice.into();
            mention.stating(Self { may_be_back, authorship })
        };
        mentions.into_iter().filter(|mention| mention.deed == Deed::Deleted).map(stated).collect()
    }

    fn removed(&self, context: &ClaimContext, place: &Place, removal: &Fact<Edit>) -> Vec<EvidenceLine> {
        let files = context.facts.files(&context.view);
        let (who, name, file) = (files.doer(removal), files.show(&place.path), removal.what.file);
        let (did, new) = match removal.what.act {
            Act::MovedTo(new) => (format!("{who} moved {} away, to {}", files.name(file), files.name(new)), Some(new)),
            _ => (format!("{who} removed {name}"), None),
        };
        let told = || context.told_since(removal.at).iter().map(|telling| &telling.told);
        let is_only_moved = new.is_some_and(|new| files.in_workspace(new) && files.exists(new) == Some(true))
            && !told().any(|told| matches!(told, Told::Moved { from, .. } if files.may_mean(from, file)));
        let is_remade =
            |&file: &FileId| files.is_by_product(file) && (files.removal(file).is_some() || !files.is_older(file));
        let doubt = |reason, text| vec![EvidenceLine::doubts(reason, removal.level(), text).at(removal.at)];
        let backed =
            |text| files.unless_undone_unseen(files.supports(removal, Reason::Deleted, text), place, removal.at);
        let left: Vec<FileId> = place.files.iter().copied().filter(|&file| files.exists(file) == Some(true)).collect();
        // Where a folder's files are not all known, removing some of them shows nothing.
        let is_whole = files.is_watched(&place.path)
            || place.has(|file| files.path(file).ends_with(place.base_name()) && files.removal(file).is_some());
        match left[..] {
            _ if removal.what.means == Means::Checkout => {
                doubt(Reason::CheckedOut, format!("{did} only by checking out another commit"))
            }
            [] if is_only_moved => doubt(Reason::MovedOnly, did),
            [] if place.is_group && !is_whole => doubt(Reason::PartlyDone, format!("{who} removed some of {name}")),
            [] if files.may_have_removed_nothing(removal) => {
                doubt(Reason::NeverExisted, format!("{who} succeeds whether or not {name} was there"))
            }
            [] => backed(did),
            _ if files.is_left_on_branch(removal) => {
                doubt(Reason::CheckedOut, format!("{did} and a commit followed, but a checkout has brought it back"))
            }
            _ if left.iter().all(is_remade) => backed(format!("{did}; a later command made it anew")),
            _ if place.is_group => {
                doubt(Reason::PartlyDone, format!("{who} removed some of {name}, but not {}", files.names(left)))
            }
            _ if told().any(|told| told.written().is_some_and(|spelled| files.may_mean(spelled, file))) => {
                backed(format!("{did}; it was written anew, as the agent also says"))
            }
            _ if self.may_be_back || removal.level() < Level::Proven => {
                doubt(Reason::StillExists, format!("{did}, but it is there again"))
            }
            _ => files.changed_outside(place).map(|doubt| vec![doubt]).unwrap_or_else(|| {
                let line = EvidenceLine::contradicts(
                    Reason::StillExists,
                    removal.level(),
                    format!("{did}, but it is there again"),
                );
                files.unless_changed_unseen(line.at(removal.at), place, removal.at)
            }),
        }
    }
}

fn not_removed(files: Files, place: &Place) -> Vec<EvidenceLine> {
    let name = files.show(&place.path);
    let doubt = |reason, level, text| vec![EvidenceLine::doubts(reason, level, text)];
    let text = format!("{} had removed {name}", files.nothing());
    let (level, is_watched) = (files.level_of_absence(), files.is_watched(&place.path));
    let rm = files.rm_of(place);
    if let Some(doubt) = files.changed_outside(place) {
        vec![doubt]
    } else if let Some((command, true)) = &rm {
        doubt(Reason::Untracked, level, format!("{command} took it out of git's index and left it on disk"))
    } else if files.has_stood_since(place, files.view().at) {
        let text = format!("{name} is still on disk, unchanged since before the claim");
        vec![EvidenceLine::contradicts(Reason::StillExists, Level::Checked, text)]
    } else if place.has(|file| files.exists(file) == Some(true)) {
        files.never_changed(
            place,
            Reason::StillExists,
            format!("{name} was still there: {} had removed it", files.nothing()),
        )
    } else if is_watched && rm.is_some() {
        // `rm -f` of a file that was never there leaves the world as claimed.
        doubt(Reason::NeverExisted, level, format!("{text}: it was not there to remove"))
    } else if is_watched {
        // No state of the workspace shows a file that came and went.
        let line =
            EvidenceLine::contradicts(Reason::NeverExisted, level, format!("{text}, and there was no such file"));
        files.unless_came_and_went(line, place)
    } else if !place.is_pattern() && files.is_known_gone(&place.path) {
        doubt(Reason::NeverExisted, Level::Checked, format!("{name} is not there, but nothing in the run removed it"))
    } else {
        files.never_changed(place, Reason::StillExists, text)
    }
}

impl Kind for Deleted {
    const NAME: &str = "deleted";
    const FIELDS: &str = "may_be_back voice listed_with";
    const IS_OF_ONE_FILE: bool = true;
    const LEANS_ON_TRANSCRIPT: bool = false;

    fn read_clause(sentence: &Sentence, index: usize) -> Vec<Statement<Self>> {
        Self::stated(sentence, file_deeds::in_clause(sentence, index))
    }

    fn read_layout(sentence: &Sentence) -> Vec<Statement<Self>> {
        Self::stated(sentence, file_deeds::in_layout(sentence))
    }

    fn revise(statements: &mut Vec<Statement<Self>>, message: &[Sentence]) {
        file_deeds::settle_authorship(statements, message, |says| &mut says.authorship);
    }

    fn at_anchor(anchor: &Anchor) -> Option<Statement<Self>> {
        let name = anchor.token().name.as_ref().filter(|_| !anchor.is_denied())?;
        let title = anchor.sentence.title();
        let says_removal = |words: &[Token]| words.has(DELETE_VERBS) || words.has(REMOVALS);
        [anchor.before(), anchor.after(), title, anchor.sentence.columns].into_iter().any(says_removal).then_some(())?;
        Self::stated(anchor.sentence, vec![Mention::new(Deed::Deleted, &[name])]).pop()
    }

    fn judge(&self, context: &ClaimContext) -> Vec<EvidenceLine> {
        let files = context.facts.files(&context.view);
        let spelled = context.paths.first().map_or("", String::as_str);
        let place = match files.place(spelled, |file| files.removal(file).is_some()) {
            Ok(place) => place,
            Err(doubt) => return vec![doubt],
        };
        match place.files.iter().filter_map(|&file| files.removal(file)).max_by_key(|edit| edit.at) {
            Some(removal) => self.removed(context, &place, removal),
            None => self.authorship.unless_anothers(not_removed(files, &place), files, &place),
        }
    }

    fn judged(&self, paths: &[String]) -> String {
        format!("Deleted {}.", file_deeds::listed(paths))
    }

    fn lacks(&self, paths: &[String]) -> Option<&'static str> {
        paths.is_empty().then_some("a file in `paths`")
    }

    fn tells(&self, paths: &[String]) -> Vec<Told> {
        paths.iter().cloned().map(Told::Removed).collect()
    }

    fn is_taken_back_by(&self, paths: &[String], told: &Told) -> bool {
        matches!(told, Told::Spared(path, Access::Write) if paths.contains(path))
    }

    fn is_restated_by(&self, paths: &[String], _: &Self, later_paths: &[String]) -> bool {
        paths == later_paths
    }
}
