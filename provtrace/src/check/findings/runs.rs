//! `masked_failure` and `test_changed`.

use super::Finding;
use crate::evidence::Evidence;

pub(super) fn find(_: &Evidence) -> Vec<Finding> {
    Vec::new()
}
