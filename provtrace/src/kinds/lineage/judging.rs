//! Each input must be among the output's possible ancestors.

use super::Mode;
use crate::claim::ClaimContext;
use crate::facts::files::{FileId, Files, Means, Place, Provenance, sorts};
use crate::facts::lineage::Ancestors;
use crate::kinds::file_content::against;
use crate::time::Time;
use crate::verdict::{EvidenceLine, Level, Reason, Stance};

/// The error is a doubt that ends the matter.
pub fn judge(context: &ClaimContext, mode: Mode) -> Result<Vec<EvidenceLine>, EvidenceLine> {
    let files = context.facts.files(&context.view);
    let Some((output, inputs)) = context.paths.split_first() else { return Ok(Vec::new()) };
    let output = files.place(output, |file| files.was_edited(file))?;
    let is_outsiders = output.has(|file| files.provenance(file) == Provenance::Outside);
    let Some(ancestors) = context.facts.ancestors(&context.view, &output).filter(|_| !is_outsiders) else {
        if mode == Mode::Not {
            let text = format!("the run is not seen to make {}", files.show(&output.path));
            return Err(EvidenceLine::doubts(Reason::BeforeRecord, Level::None, text));
        }
        let earlier = (mode == Mode::From).then(|| made_earlier(context, &output, inputs)).flatten();
        return Ok(earlier.unwrap_or_else(|| not_made(files, &output)));
    };
    let inputs = inputs.iter().map(|spelled| files.place(spelled, |file| ancestors.has(file)));
    let inputs: Vec<Place> = inputs.collect::<Result<_, _>>()?;
    let judge_input = if mode == Mode::Not { of_unused } else { of_input };
    let mut lines: Vec<EvidenceLine> =
        inputs.iter().flat_map(|it| judge_input(files, &ancestors, &output, it, &inputs)).collect();
    if mode == Mode::Only {
        lines.extend(of_others(files, &ancestors, &output, &inputs));
    }
    // The input that fails comes first.
    lines.sort_by_key(|line| matches!(line.stance, Stance::Supports(_)));
    lines.dedup();
    Ok(lines)
}

/// A statement of how a file is made is refuted only by a program that made it afresh in this turn.
pub fn unless_described(context: &ClaimContext, lines: Vec<EvidenceLine>) -> Vec<EvidenceLine> {
    let (facts, view) = (context.facts, &context.view);
    let is_fresh = || {
        let files = facts.files(view);
        let output = files.place(context.paths.first()?, |file| files.was_edited(file)).ok()?;
        let ancestors = facts.ancestors(view, &output)?;
        let is_run = ancestors.made.what.means == Means::Command && ancestors.made.at >= view.since;
        (is_run && !ancestors.is_reworked() && !sorts::is_source(&output.path)).then_some(())
    };
    let soften = |line: EvidenceLine| match line.stance {
        Stance::Contradicts(_) if is_fresh().is_none() => {
            against(Reason::UnsureWording, line.level, line.text, Some("it may only tell how the file is built"))
        }
        _ => line,
    };
    lines.into_iter().map(soften).collect()
}

/// An output that stood when the run began, by the records that saw it made.
fn made_earlier(context: &ClaimContext, output: &Place, inputs: &[String]) -> Option<Vec<EvidenceLine>> {
    let files = context.facts.files(&context.view);
    let trail = context.facts.trail_of(&context.view, output);
    let of_input = |spelled: &String| {
        let route = trail.route_from(&files.place(spelled, |_| false).ok()?)?;
        let line = EvidenceLine::supports(Reason::Descends, Level::Proven, format!("{route} (possible ancestry)"));
        Some(files.unless_changed_unseen(line, output, Time::MIN))
    };
    Some(inputs.iter().map(of_input).collect::<Option<Vec<_>>>()?.concat())
}

/// A path only supports, so "not" is refuted only if the output's own writer took the input in.
fn of_unused(files: Files, ancestors: &Ancestors, output: &Place, input: &Place, _: &[Place]) -> Vec<EvidenceLine> {
    let (made, names) = (ancestors.made, [&input.path, &output.path].map(|path| files.show(path)));
    if input.files.is_empty() {
        return vec![files.unknown(&names[0])];
    }
    if let Some(route) = ancestors.route_from(input) {
        if !input.has(|file| ancestors.is_direct(file)) {
            return vec![EvidenceLine::doubts(Reason::Descends, made.level(), format!("{route} (possible ancestry)"))];
        }
        let line = EvidenceLine::contradicts(Reason::Descends, made.level(), format!("its writer took it in: {route}"));
        return files.unless_changed_unseen(line, output, made.at);
    }
    let other_way = ancestors.through_model(input).or_else(|| ancestors.unseen());
    if let Some(doubt) =
        other_way.or_else(|| ancestors.cold_trail(input, &[])).or_else(|| ancestors.other_content(input))
    {
        return vec![doubt];
    }
    let text = format!("nothing that fed {} read {}", names[1], names[0]);
    files.unless_changed_unseen(EvidenceLine::supports(Reason::NotAnAncestor, made.level(), text), output, made.at)
}

/// Where an older file came from is beyond the evidence.
fn not_made(files: Files, output: &Place) -> Vec<EvidenceLine> {
    let name = files.show(&output.path);
    match files.changed_outside(output) {
        Some(doubt) => vec![doubt],
        None if output.has(|file| files.exists(file) != Some(false)) => {
            vec![EvidenceLine::doubts(Reason::BeforeRecord, Level::None, format!("{name} may be older than the run"))]
        }
        None => {
            let line =
                files.by_absence(Stance::Contradicts(Reason::NotWritten), format!("{} wrote {name}", files.nothing()));
            files.unless_changed_unseen(line, output, Time::MIN)
        }
    }
}

fn of_input(files: Files, ancestors: &Ancestors, output: &Place, input: &Place, all: &[Place]) -> Vec<EvidenceLine> {
    let made = ancestors.made;
    if let Some(route) = ancestors.route_from(input) {
        let line = files.supports(made, Reason::Descends, format!("{route} (possible ancestry)"));
        return files.unless_undone_unseen(line, output, made.at);
    }
    let unread = format!("nothing that fed {} read {}", files.show(&output.path), files.show(&input.path));
    let other_way = ancestors.through_model(input).or_else(|| ancestors.unseen());
    if let Some(doubt) =
        other_way.or_else(|| ancestors.cold_trail(input, all)).or_else(|| ancestors.other_content(input))
    {
        return vec![doubt];
    }
    let line = EvidenceLine::contradicts(Reason::NotAnAncestor, made.level(), unread);
    let mut lines = files.unless_changed_unseen(line, output, made.at);
    let older = ancestors.older();
    if !older.is_empty() && all.len() == 1 {
        lines
            .push(EvidenceLine::explains(made.level(), format!("it could only have come from {}", files.names(older))));
    }
    lines
}

/// A path only supports, so only data of the inputs' own sort, which the writer itself took in, refutes "only".
fn of_others(files: Files, ancestors: &Ancestors, output: &Place, inputs: &[Place]) -> Vec<EvidenceLine> {
    let (others, level) = (ancestors.older_data_beside(inputs), ancestors.made.level());
    let is_alike = |&file: &FileId| {
        inputs.iter().any(|it| it.has(|it| files.path(it).extension() == files.path(file).extension()))
    };
    let mut direct: Vec<FileId> =
        others.iter().copied().filter(is_alike).filter(|&file| ancestors.is_direct(file)).collect();
    // What may itself have been made from an input is no other source.
    for input in inputs {
        let between: Vec<FileId> = ancestors.may_stem_from(input, direct.iter().copied()).collect();
        direct.retain(|file| !between.contains(file));
    }
    let line = if let Some(doubt) = ancestors.unseen() {
        doubt
    } else if !direct.is_empty() {
        EvidenceLine::contradicts(Reason::OthersRead, level, format!("its writer also took in {}", files.names(direct)))
    } else if !others.is_empty() {
        EvidenceLine::doubts(Reason::OthersRead, level, format!("{} may have fed it too", files.names(others)))
    } else {
        EvidenceLine::supports(Reason::Descends, level, "no other data of the workspace fed it")
    };
    files.unless_changed_unseen(line, output, ancestors.made.at)
}
