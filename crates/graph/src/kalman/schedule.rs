//! The order in which the filter makes unknowns and sees residuals, and the slot that holds each unknown.

use super::Block;
use super::filter::{Filter, MOST_SLOTS, Slope, Step, Target, Term};
use crate::expr::Expr;
use crate::links::NONE;

/// An unknown or a residual. They are numbered through all the blocks, the unknowns first.
#[derive(Clone, Copy)]
struct Row {
    number: usize,
    block: usize,
    place: usize,
}

pub(super) struct Schedule {
    order: Vec<Row>,
    slot_of: Vec<u8>,
    pub slots: usize,
}

/// The link and the unknown of each term of a row.
fn terms<'a>(blocks: &'a [&Block], row: Row) -> impl Iterator<Item = (usize, usize)> + 'a {
    let read = blocks[row.block].links.iter().map(move |link| link.unknowns[row.place]);
    read.enumerate().filter(|it| it.1 != NONE).map(|(link, unknown)| (link, unknown as usize))
}

impl Schedule {
    /// There is none if it would need too many slots. The first blocks of `unknowns` are the `shocks`.
    pub fn new(unknowns: &[Block], residuals: &[Block], shocks: usize) -> Option<Self> {
        let blocks = Vec::from_iter(unknowns.iter().chain(residuals));
        let places =
            blocks.iter().enumerate().flat_map(|(at, it)| (0..it.len).map(move |i| (at, i)));
        let rows = places.enumerate().map(|(number, (block, place))| Row { number, block, place });
        let (rows, count) = (Vec::from_iter(rows), unknowns.iter().map(|it| it.len).sum());

        // A residual is seen as soon as the recurrences have come as far as it reads.
        let time = |&row: &Row| {
            let read = terms(&blocks, row).map(|it| rows[it.1]).filter(|it| it.block >= shocks);
            read.map(|it| (it.place + 1) as f64 / blocks[it.block].len as f64).fold(0.0, f64::max)
        };
        let mut pending = rows[count..].to_vec();
        pending.sort_by_cached_key(|row| time(row).to_bits());
        pending.reverse();
        let (mut order, mut last_read) = (Vec::new(), vec![None; rows.len()]);
        while let Some(&row) = pending.last() {
            match terms(&blocks, row).find(|it| last_read[it.1].is_none()) {
                Some((_, unmade)) => pending.push(rows[unmade]),
                None => {
                    let read = terms(&blocks, row).map(|it| it.1).chain([row.number]);
                    read.for_each(|unknown| last_read[unknown] = Some(order.len()));
                    order.extend(pending.pop());
                }
            }
        }

        let (mut slot_of, mut taken, mut slots) = (vec![0; count], 0u64, 1);
        for (step, &row) in order.iter().enumerate() {
            let finished = terms(&blocks, row).filter(|it| last_read[it.1] == Some(step));
            finished.for_each(|(_, unknown)| taken &= !(1 << slot_of[unknown]));
            if row.number < count {
                let slot = Some(taken.trailing_ones() as usize).filter(|&it| it < MOST_SLOTS)?;
                (slot_of[row.number], slots) = (slot as u8, slots.max(slot + 1));
                taken |= 1 << slot;
            }
        }
        Some(Self { order, slot_of, slots })
    }

    /// The place of each residual among them all, in the order in which they are seen.
    pub fn residuals(&self) -> impl Iterator<Item = usize> {
        self.order.iter().filter_map(|row| row.number.checked_sub(self.slot_of.len()))
    }

    /// The filter and its one operand. Each block has a pair: its offset, and its variance or precision.
    pub fn filter<'g>(&self, blocks: &[&Block<'g>], pairs: &[[Expr<'g>; 2]]) -> (Filter, Expr<'g>) {
        let (mut operands, mut len) = (Vec::<(Expr, usize)>::new(), 0);
        let mut place = |values: Expr<'g>, row: usize| {
            let known = operands.iter().find(|it| it.0.id() == values.id()).map(|it| it.1);
            let start = known.unwrap_or_else(|| {
                operands.push((values, len));
                len += values.len();
                len - values.len()
            });
            (start + row.min(values.len() - 1)) as u32
        };
        let pairs = Vec::from_iter(pairs.iter().map(|pair| pair.map(Expr::unrepeated)));
        let (mut steps, mut all) = (Vec::new(), Vec::new());
        for &row in &self.order {
            let before = all.len();
            for (link, unknown) in terms(blocks, row) {
                let slopes = blocks[row.block].links[link].slope;
                let slope = match slopes.constant() {
                    Some(known) => Slope::Known(known[row.place.min(known.len() - 1)]),
                    None => Slope::At(place(slopes, row.place)),
                };
                all.push(Term { slot: self.slot_of[unknown], slope });
            }
            let target = match row.number.checked_sub(self.slot_of.len()) {
                None => Target::Slot(self.slot_of[row.number]),
                Some(residual) => Target::Residual(residual as u32),
            };
            let [offset, spread] = pairs[row.block].map(|values| place(values, row.place));
            steps.push(Step { target, terms: (all.len() - before) as u32, offset, spread });
        }
        let operands = Vec::from_iter(operands.into_iter().map(|it| it.0));
        let filter =
            Filter { steps, terms: all, slots: self.slots, residuals: self.residuals().count() };
        (filter, operands[0].graph().concat(&operands))
    }
}
