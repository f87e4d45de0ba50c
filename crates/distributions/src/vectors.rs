//! Helpers for vectors: many of one size laid end to end, or one expression for each component.

use mixwell_graph::{Expr, Graph};

/// Up to this size, adding every earlier element outright beats a scan of each vector.
const SMALL: usize = 16;

/// `position(i)` for each `i` below `len`, to gather or scatter by.
pub(crate) fn positions(len: usize, position: impl Fn(usize) -> usize) -> Vec<u32> {
    (0..len).map(|i| position(i) as u32).collect()
}

/// `value(i)` for each `i` below `len`, as data.
pub(crate) fn tabulate(graph: &Graph, len: usize, value: impl Fn(usize) -> f64) -> Expr<'_> {
    graph.data((0..len).map(value).collect::<Vec<_>>())
}

/// One vector repeated to fill `len` elements. A scalar, or `len` elements, stay as they are.
pub(crate) fn tile(x: Expr<'_>, len: usize) -> Expr<'_> {
    if [1, len].contains(&x.len()) { x } else { x.gather(&positions(len, |i| i % x.len())) }
}

/// The sum of each vector of `size` elements.
pub(crate) fn sum_each(x: Expr<'_>, size: usize) -> Expr<'_> {
    x.scatter(&positions(x.len(), |i| i / size), x.len() / size)
}

/// For each vector of `size` flags, 1 if all are.
pub(crate) fn all_each(flags: Expr<'_>, size: usize) -> Expr<'_> {
    sum_each(flags, size).eq(size as f64)
}

/// The cumulative sums within each vector of `size` elements.
pub(crate) fn running_sums(x: Expr<'_>, size: usize) -> Expr<'_> {
    if size > SMALL {
        let sums = (0..x.len()).step_by(size).map(|start| x.slice(start, size).cumulative_sum());
        return x.graph().concat(&sums.collect::<Vec<_>>());
    }
    let pairs = (0..x.len()).flat_map(|to| (to - to % size..=to).map(move |from| (from, to)));
    let (from, to): (Vec<u32>, Vec<u32>) = pairs.map(|(a, b)| (a as u32, b as u32)).unzip();
    x.gather(&from).scatter(&to, x.len())
}

/// For each element, the component that its `class` names. Components must be finite.
pub(crate) fn pick<'g>(class: Expr<'g>, components: &[Expr<'g>]) -> Expr<'g> {
    let graph = class.graph();
    match class.constant() {
        Some(codes) if components.iter().all(|component| component.len() == 1) => {
            // A code that is out of range is given no probability by the caller.
            let code = |i: usize| (codes[i] as usize).min(components.len() - 1);
            graph.concat(components).gather(&positions(codes.len(), code))
        }
        _ => (components.iter().zip(0..).filter(|(component, _)| component.number() != Some(0.0)))
            .fold(graph.scalar(0.0), |sum, (&part, code)| {
                // A class that cannot occur has a logit of minus infinity.
                let is_own = class.eq(f64::from(code));
                sum + if part.reads_infinity() { is_own.mul_or_zero(part) } else { is_own * part }
            }),
    }
}

/// The same, but where the classes are many and known, each component is computed only in its own rows.
pub(crate) fn pick_sparsely<'g>(class: Expr<'g>, components: &[Expr<'g>]) -> Expr<'g> {
    const MANY: usize = 8;
    let is_worthwhile = components.len() >= MANY && components.iter().any(|it| it.len() > 1);
    let Some(codes) = class.constant().filter(|codes| is_worthwhile && codes.len() > 1) else {
        return pick(class, components);
    };
    let mut rows = vec![Vec::new(); components.len()];
    for (&code, row) in codes.iter().zip(0..) {
        rows[(code as usize).min(components.len() - 1)].push(row);
    }
    let own = components.iter().zip(&rows).filter(|(_, rows)| !rows.is_empty());
    let parts = Vec::from_iter(own.map(|(component, rows)| component.rows(rows)));
    class.graph().concat(&parts).scatter(&rows.concat(), codes.len())
}

/// Element `i` of an argument, which repeats if it is shorter than the outcomes.
pub(crate) fn element(argument: &[f64], i: usize) -> f64 {
    argument[i % argument.len()]
}

/// Each component of some vectors of `size` elements, across those vectors. A scalar stands for all.
/// Where the vectors are rows that were laid end to end, this gives back their columns.
pub(crate) fn components(x: Expr<'_>, size: usize) -> Vec<Expr<'_>> {
    let component = |k: usize| x.gather(&positions(x.len() / size, |i| i * size + k));
    (0..size).map(|k| if x.len() == 1 { x } else { component(k) }).collect()
}

/// Whether there are so many short vectors that they are best taken a component at a time.
pub(crate) fn are_many(x: Expr, size: usize) -> bool {
    size <= SMALL && x.len() > size * size
}

/// The inverse of [`components`].
pub(crate) fn interleave<'g>(components: &[Expr<'g>]) -> Expr<'g> {
    let count = components.iter().map(|it| it.len()).filter(|&len| len != 1).max().unwrap_or(1);
    let full: Vec<_> = components.iter().map(|it| it.broadcast(count)).collect();
    full[0].graph().concat(&full).transpose(full.len(), count)
}

/// The sum of some terms, of which there is at least one.
pub(crate) fn total<'g>(terms: impl IntoIterator<Item = Expr<'g>>) -> Expr<'g> {
    terms.into_iter().reduce(|sum, term| sum + term).expect("a vector has a component")
}
