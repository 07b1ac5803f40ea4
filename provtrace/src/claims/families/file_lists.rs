//! Claims about files that the layout makes: "Files changed", then "`a.py`: what changed".

use super::files::{EDITED, FileDeed, deed_of};
use super::moves::renamed;
use super::{Scene, claim};
use crate::claims::frame::Frame;
use crate::claims::prose::clause::Clause;
use crate::claims::prose::names::Name;
use crate::claims::prose::phrase::{PathList, ends_phrase, only_paths, path_list};
use crate::claims::prose::token::{Kind, Token, Tokens};
use crate::claims::prose::words::{MOVE_VERBS, PREPOSITIONS, among};
use crate::claims::{Claim, Restraint, Statement, WriteVerb};

/// What a file may do after an edit. "Passes" and "compiles" need none.
const BEHAVIOURS: &str = "uses calls imports exports includes documents describes handles supports accepts returns \
    checks validates defines declares explains mentions lists rejects skips retries sets reads points covers";

pub fn find(scene: &Scene) -> Vec<Claim> {
    // A table may number its rows.
    let skipped = usize::from(matches!(scene.clauses.first(), Some(Clause { tokens: [n], .. }) if n.count().is_some()));
    let [first, rest @ ..] = &scene.clauses[skipped..] else { return Vec::new() };
    if scene.is_aside || first.tokens.is_at(0, "only") || !first.tokens[0].is_asserted {
        return Vec::new();
    }
    // "In `a.py`, I replaced the loop."
    let description = rest.first().filter(|next| next.is_description || first.tokens.is_at(0, "in"));
    // "New file `a.py` with the parser."
    if first.tokens.is_at(0, "new")
        && first.tokens.is_at(1, "file files")
        && let Some(list) = path_list(first.tokens, 2).filter(|list| ends_phrase(first.tokens, list.end))
    {
        return FileDeed::Wrote(WriteVerb::Created).claims(list.names, true);
    }
    if let Some(list) = only_paths(first.tokens).filter(|_| first.deed().is_none()) {
        return entry(scene, scene.frame, list, first, description);
    }
    let arrows = arrows(scene, *scene.frame == Frame::Moved || Frame::named_by(first) == Some(Frame::Moved));
    if !arrows.is_empty() {
        return arrows;
    }
    // "Changed: `a.py`, `b.py`" is a lead-in and its list on one line.
    if let Some(next) = description
        && let Some(frame) = Frame::named_by(first)
        && let Some(list) = path_list(next.tokens, 0).or_else(|| counted_paths(next.tokens))
    {
        if frame == Frame::Moved {
            return renamed(&list, next.tokens.tail(list.end));
        }
        if (only_paths(next.tokens).is_some() || next.tokens[0].count().is_some())
            && matches!(frame, Frame::Files { .. } | Frame::Spared(_))
        {
            return entry(scene, &frame, list, next, rest.get(1).filter(|next| next.is_description));
        }
    }
    // "Fix (`a.py`): added a comma", "Tests added (`a_test.py`)".
    if let [words @ .., aside] = first.tokens
        && let Some(list) = only_paths(&aside.inner)
        && (scene.is_entry || description.is_some())
        && (description.is_some_and(edits_in_place)
            || matches!(scene.frame, Frame::Files { deed: FileDeed::Wrote(_), .. })
            || matches!(words, [_, verb] if verb.is("added updated")))
    {
        return EDITED.claims(list.names, true);
    }
    match scene.frame {
        Frame::About(names) if edits_in_place(first) => EDITED.claims(names, names.len() > 1 || !scene.is_entry),
        // "`a.py` now retries", among the changes.
        Frame::Files { deed: FileDeed::Wrote(_), .. } if scene.is_entry => path_list(first.tokens, 0)
            .filter(|list| first.tokens.is_at(list.end, "now with"))
            .map(|list| EDITED.claims(list.names, true))
            .unwrap_or_default(),
        // "`a.go` now uses the cache" tells of an edit, though not whose.
        _ => path_list(first.tokens, 0)
            .filter(|list| first.tokens.is_at(list.end, "now") && first.tokens.is_at(list.end + 1, BEHAVIOURS))
            .map(|list| EDITED.claims(list.names, true))
            .unwrap_or_default(),
    }
}

/// "`old.py` → `new.py`". Unless the list is one of moves, an arrow may also show a flow of data or of calls.
fn arrows(scene: &Scene, is_about_moves: bool) -> Vec<Claim> {
    let tokens = scene.tokens;
    let kind = |name: &Name| name.path.rsplit_once('.').filter(|_| name.is_file).map(|(_, kind)| kind.to_owned());
    let pair = |arrow: usize| {
        let (old, new) = (tokens[arrow - 1].name.as_ref()?, tokens.get(arrow + 1)?.name.as_ref()?);
        let is_alone = !tokens.is_at(arrow + 2, "→") && (arrow == 1 || tokens.is_at(arrow - 2, ": , and —"));
        let is_data = kind(old).is_some_and(|kind| among(&kind, "csv tsv json jsonl parquet txt"));
        let is_move = is_about_moves || (kind(old) == kind(new) && !is_data && !new.is_unsure);
        let claims = renamed(&PathList { names: vec![old], end: 0 }, tokens.get(arrow..arrow + 2)?);
        let unsure = |claim: Claim| Claim { unsure: claim.unsure || !is_about_moves, ..claim };
        claims.into_iter().next().filter(|_| is_alone && is_move).map(unsure)
    };
    (1..tokens.len()).filter(|&at| tokens[at].is("→") && tokens[at].is_asserted).filter_map(pair).collect()
}

/// "2 (`a.py`, `b.py`)".
fn counted_paths(tokens: &[Token]) -> Option<PathList<'_>> {
    tokens.first()?.count()?;
    only_paths(&tokens.get(tokens.past(1, "file files"))?.inner)
}

/// A line that is labelled with paths. What it says of them outranks what its list says.
fn entry(scene: &Scene, frame: &Frame, list: PathList, label: &Clause, description: Option<&Clause>) -> Vec<Claim> {
    let aside = label.tokens.iter().find(|token| token.kind == Kind::Aside).map(|aside| aside.inner.as_slice());
    let remarks = || aside.into_iter().chain(description.map(|clause| clause.tokens));
    if remarks().any(denies_change) {
        return Vec::new();
    }
    if let Some(clause) = description.filter(|clause| clause.tokens.is_at(0, MOVE_VERBS)) {
        let claims = renamed(&list, clause.tokens.tail(1));
        if clause.tokens.is_at(1, "to from") {
            return claims;
        }
    }
    if let Some(deed) = remarks().find_map(status) {
        // Outside a report of changes, "(new)" may belong to a design, and "(modified)" to `git status`.
        return deed.claims(list.names, !matches!(frame, Frame::Files { is_unsure: false, .. }));
    }
    let is_edit = description.is_some_and(edits_in_place);
    match *frame {
        Frame::Files { deed: FileDeed::Deleted, is_unsure: true } if is_edit => EDITED.claims(list.names, true),
        Frame::Files { deed, is_unsure } if scene.is_entry || description.is_some() || label.is_description => {
            deed.claims(list.names, is_unsure && !is_edit)
        }
        Frame::Spared(access) => {
            let spared = |name: &&Name| {
                let statement = Statement::Untouched(Restraint { access, ..Restraint::default() });
                claim(statement, vec![name.path.clone()], name.is_unsure || description.is_some())
            };
            list.names.iter().map(spared).collect()
        }
        _ if is_edit => EDITED.claims(list.names, false),
        _ => Vec::new(),
    }
}

fn denies_change(remark: &[Token]) -> bool {
    remark.is_at(0, "unchanged untouched not left skipped pending todo")
        || (remark.is_at(0, "no") && remark.is_at(1, "change changes edits"))
}

/// A remark that is a verb with no object: "new", "deleted", "modified", "new file".
fn status(remark: &[Token]) -> Option<FileDeed> {
    let remark = remark.tail(remark.past(0, "✓"));
    let word = remark.first().filter(|word| word.is_asserted)?;
    let after = remark.past(1, "file entirely");
    if !remark.get(after).is_none_or(|next| matches!(next.kind, Kind::Mark | Kind::Aside)) {
        return None;
    }
    let deed = if word.is("new") { Some(FileDeed::Wrote(WriteVerb::Created)) } else { deed_of(word) };
    deed.filter(|_| !word.is("generated checked reviewed pinned documented implemented stored recorded captured"))
}

/// "Removed the import": a change to whichever file the line stands under.
fn edits_in_place(clause: &Clause) -> bool {
    clause.deed().is_some_and(|(verb, object)| {
        let is_change = !matches!(deed_of(verb), None | Some(FileDeed::Read | FileDeed::Wrote(WriteVerb::Saved)));
        let names_other_file = object.windows(2).any(|pair| pair[0].is("in to from") && pair[1].is_file());
        (is_change || verb.is(MOVE_VERBS) || verb.is("made"))
            && !object.is_empty()
            && (!object.is_at(0, PREPOSITIONS) || object.is_at(0, "to with") && verb.is("updated switched rewritten"))
            && !names_other_file
    })
}
