//! Classes of words. Each is a string of words that spaces separate.

pub fn among(word: &str, words: &str) -> bool {
    !word.is_empty() && words.contains(word) && words.split(' ').any(|listed| listed == word)
}

pub const DETERMINERS: &str = "the a an this that these those my our its their your both all each every some any";
pub const PREPOSITIONS: &str = "in into inside within to from for of with without on onto at by as under over via \
    about after before against across through per than between around alongside except like";
/// Words that stand before a verb and change nothing about it.
pub const ADVERBS: &str = "also now just then already successfully still finally first next further again actually \
    previously earlier fully completely carefully manually automatically additionally simply quickly currently \
    consistently definitively indeed really properly correctly thoroughly initially originally intentionally \
    deliberately explicitly briefly locally slightly";
pub const AUXILIARIES: &str = "is are was were am be been being has have had do does did got";
pub const COPULAS: &str = "is are was were remain remains remained stay stays stayed";
pub const NEGATIONS: &str = "not never no nothing none neither nor without";
/// What separates a label from its description.
pub const SEPARATORS: &str = ": — |";
pub const EARLIER: &str = "already previously earlier originally initially yesterday formerly";
pub const FILE_NOUNS: &str = "file files script scripts module modules document doc docs template config workflow";

pub const CREATE_VERBS: &str = "created added introduced scaffolded drafted authored";
pub const SAVE_VERBS: &str = "saved wrote written generated regenerated recreated exported produced dumped rebuilt \
    overwrote overwritten copied stored recorded captured rendered formatted reformatted";
pub const EDIT_VERBS: &str = "updated edited modified changed fixed patched refactored rewrote rewritten revised \
    adjusted amended corrected extended expanded shortened trimmed simplified tweaked improved enhanced implemented \
    replaced appended inserted bumped cleaned restructured reorganized reworked tightened documented wired switched \
    converted migrated inlined consolidated reordered clarified filled hardened upgraded pinned touched reduced \
    extracted annotated reworded populated deduplicated modernized refreshed resolved addressed \
    threaded guarded hooked swapped wrapped exposed narrowed relaxed loosened normalized unified repaired tidied \
    polished ported raised lowered increased decreased capped commented uncommented prepended collapsed folded \
    enabled disabled reverted restored registered marked flipped tuned aligned retitled renumbered \
    redesigned reimplemented rewired centralized standardized generalized parameterized hoisted widened \
    strengthened softened condensed streamlined optimized emphasized pruned deduped backfilled stubbed declared \
    rearranged separated decoupled";
pub const DELETE_VERBS: &str = "deleted removed dropped stripped";
pub const MOVE_VERBS: &str = "renamed moved relocated";
pub const READ_VERBS: &str = "read re-read reread opened reviewed inspected examined viewed studied skimmed checked \
    looked consulted";
pub const RUN_VERBS: &str = "ran reran re-ran executed invoked";
pub const GIT_VERBS: &str = "committed pushed force-pushed merged tagged cherry-picked rebased squashed";
/// Past forms that are also commands.
pub const TENSELESS_VERBS: &str = "read re-read reread set put split run rerun re-run";

/// Verbs that open an instruction. Those that are as often nouns ("build", "test", "commit") are left out.
pub const IMPERATIVES: &str = "run rerun re-run add create update remove delete rename move make ensure verify confirm \
    try use keep see write edit modify replace open restart install implement consider note tell ask wait avoid do \
    leave revise extract apply execute copy paste click go start stop give provide fix check change treat continue \
    expect assert require drop bump look take say imagine suppose";

/// A verb in the past tense that a claim can hang on.
pub fn is_past_verb(word: &str) -> bool {
    let others =
        "left made applied built derived computed combined joined verified confirmed found kept staged used fetched";
    [CREATE_VERBS, SAVE_VERBS, EDIT_VERBS, DELETE_VERBS, MOVE_VERBS, READ_VERBS, RUN_VERBS, GIT_VERBS, others]
        .iter()
        .any(|verbs| among(word, verbs))
}
