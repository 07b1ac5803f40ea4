//! Places the graph's boxes and bends its arrows, by Sugiyama's layered method.

use std::collections::BTreeSet;

use rust_sugiyama::configure::Config;
use serde::Serialize;

type Point = (f64, f64);

const BOX: Point = (150.0, 44.0);
/// A box's height, with room for the arrows below it.
const LAYER: f64 = 80.0;
const SPACING: f64 = 16.0;
/// Unconnected parts are set side by side, up to this width.
const SHELF_WIDTH: f64 = 900.0;
/// Past this many bends, a long arrow runs straight.
const BENDS_LIMIT: usize = 150;

#[derive(Serialize)]
pub struct Layout {
    size: Point,
    centres: Vec<Point>,
    arrows: Vec<Arrow>,
}

#[derive(Serialize)]
struct Arrow {
    from: usize,
    to: usize,
    bends: Vec<Point>,
}

/// A box is placed above those of higher index that it is linked with, so cycles do no harm.
pub fn arrange(boxes: usize, arrows: &[(usize, usize)]) -> Layout {
    let downward = |&(from, to): &(usize, usize)| (from.min(to), from.max(to));
    let first = place(boxes, 0, &arrows.iter().map(downward).collect());
    // The library keeps its own bends to itself, so a second pass gives it ours as vertices.
    let (mut links, mut chains, mut next) = (BTreeSet::new(), Vec::new(), boxes);
    for (upper, lower) in arrows.iter().map(downward) {
        let layers = ((first[lower].1 - first[upper].1) / (LAYER + SPACING)).round() as usize;
        let wanted = layers.saturating_sub(1);
        let chain = next..next + if next - boxes + wanted <= BENDS_LIMIT { wanted } else { 0 };
        let stops: Vec<usize> = [upper].into_iter().chain(chain.clone()).chain([lower]).collect();
        links.extend(stops.windows(2).map(|pair| (pair[0], pair[1])));
        next = chain.end;
        chains.push(chain);
    }
    let mut centres = if next == boxes { first } else { place(boxes, next - boxes, &links) };
    let arrows = arrows.iter().zip(chains).map(|(&(from, to), chain)| {
        let mut bends = centres[chain].to_vec();
        if from > to {
            bends.reverse();
        }
        Arrow { from, to, bends }
    });
    let arrows = arrows.collect();
    centres.truncate(boxes);
    Layout { size: BOX, centres, arrows }
}

/// The centres of the boxes, then of the bends.
fn place(boxes: usize, bends: usize, links: &BTreeSet<(usize, usize)>) -> Vec<Point> {
    let size = |index: usize| (if index < boxes { BOX.0 } else { 0.0 }, LAYER);
    let vertices: Vec<_> = (0..boxes + bends).map(|index| (index as u32, size(index))).collect();
    let links: Vec<_> = links.iter().map(|&(from, to)| (from as u32, to as u32)).collect();
    let config = Config { vertex_spacing: SPACING, transpose: false, ..Config::default() };
    let mut centres = vec![(0.0, 0.0); vertices.len()];
    let (mut left, mut top, mut bottom) = (0.0, 0.0, 0.0_f64);
    for (part, ..) in rust_sugiyama::from_vertices_and_edges(&vertices, &links, &config) {
        let (width, height) = part.iter().fold((0.0, 0.0), |(x, y), (_, at)| (at.0.max(x), at.1.max(y)));
        if left > 0.0 && left + width + BOX.0 > SHELF_WIDTH {
            (left, top) = (0.0, bottom);
        }
        for (index, (x, y)) in part {
            centres[index] = (left + x, top + y);
        }
        left += width + BOX.0 + SPACING;
        bottom = bottom.max(top + height + LAYER);
    }
    centres
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boxes_never_overlap() {
        for seed in 0..60 {
            let mut random = fastrand::Rng::with_seed(seed);
            let boxes = random.usize(1..16);
            let pairs = (0..random.usize(..30)).map(|_| (random.usize(..boxes), random.usize(..boxes)));
            let arrows = Vec::from_iter(pairs.filter(|(from, to)| from != to).collect::<BTreeSet<_>>());
            let centres = arrange(boxes, &arrows).centres;
            for (index, one) in centres.iter().enumerate() {
                let is_clear = |other: &Point| (one.0 - other.0).abs() >= BOX.0 || (one.1 - other.1).abs() >= BOX.1;
                assert!(centres[..index].iter().all(is_clear), "seed {seed}: {centres:?}");
            }
        }
    }
}
