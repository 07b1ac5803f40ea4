//! What the readers make of damaged, huge and resaved input.

#[path = "../../../fuzz/src/framing.rs"]
mod framing;
mod fuzzed;
mod limits;
mod resaved;
#[path = "../../../fuzz/src/seeds.rs"]
mod seeds;
#[path = "../../../fuzz/src/targets.rs"]
mod targets;
