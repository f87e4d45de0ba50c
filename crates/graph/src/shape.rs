//! Operations that change a vector's length: sums, slices, gathers and matrix products.

use std::sync::Arc;

use crate::expr::Expr;
use crate::graph::Graph;
use crate::op::Op;
use crate::routine::Routine;
use crate::shared::{Index, Matrix};

#[derive(Debug)]
struct Largest;

impl Routine for Largest {
    fn run(&self, args: &[&[f64]], record: &mut [f64]) {
        let mut most = [f64::NEG_INFINITY; 8];
        for values in args[0].chunks(most.len()) {
            most.iter_mut()
                .zip(values)
                .for_each(|(most, &it)| *most = if it > *most { it } else { *most });
        }
        record[0] = most.into_iter().fold(f64::NEG_INFINITY, f64::max);
    }

    fn pull_back(&self, _: &[&[f64]], _: &[f64], _: &[f64], _: &mut [&mut [f64]]) {}

    fn cost(&self) -> usize {
        500
    }
}

impl<'g> Expr<'g> {
    /// The sum of the elements.
    pub fn sum(self) -> Self {
        match self.node().op {
            _ if self.len() == 1 => self,
            Op::Broadcast => self.arg(0) * self.len() as f64,
            _ => self.linear(|x| x.graph().push(Op::Sum, &[x], 1)),
        }
    }

    /// The exponential of each element over that of the largest, and the largest. That has no gradient.
    pub fn relative_exps(self) -> (Self, Self) {
        let largest = self.graph().record(Arc::new(Largest), &[self], 1);
        ((self - largest).exp(), largest)
    }

    /// A scalar repeated `len` times. A vector of that length stays as it is.
    pub fn broadcast(self, len: usize) -> Self {
        if self.len() == len {
            return self;
        }
        assert_eq!(self.len(), 1, "only a scalar can be repeated");
        self.graph().push(Op::Broadcast, &[self], len)
    }

    /// The one number that this repeats, if its form or its data show that it does, and otherwise itself.
    pub fn unrepeated(self) -> Self {
        self.repeated().unwrap_or(self)
    }

    /// One element.
    pub fn at(self, position: usize) -> Self {
        self.slice(position, 1)
    }

    /// `len` elements from `start` on.
    pub fn slice(self, start: usize, len: usize) -> Self {
        assert!(start + len <= self.len(), "{start} + {len} is outside {self:?}");
        let graph = self.graph();
        let plain = |x: Self| graph.push(Op::Slice { start }, &[x], len);
        match &self.node().op {
            _ if len == self.len() => self,
            Op::Input { offset } => graph.push(Op::Input { offset: offset + start }, &[], len),
            Op::Slice { start: outer } => self.arg(0).slice(outer + start, len),
            Op::Broadcast => self.arg(0).broadcast(len),
            Op::Gather(index) => self.arg(0).gather(&index[start..start + len]),
            Op::Concat => {
                let (mut pieces, mut end) = (Vec::new(), 0);
                for piece in self.args() {
                    let begin = end;
                    end += piece.len();
                    let (from, to) = (start.max(begin), end.min(start + len));
                    if from < to {
                        pieces.push(piece.slice(from - begin, to - from));
                    }
                }
                graph.concat(&pieces)
            }
            _ => plain(self),
        }
    }

    /// The elements at `positions`, in that order.
    pub fn gather(self, positions: &[u32]) -> Self {
        self.gather_by(&Index::new(positions, self.len()))
    }

    pub(crate) fn gather_by(self, index: &Index) -> Self {
        let len = index.len();
        let first = index.first().map_or(0, |&i| i as usize);
        let steps_by = |step| index.windows(2).all(|pair| pair[1] == pair[0] + step);
        match &self.node().op {
            _ if steps_by(1) => self.slice(first, len),
            _ if steps_by(0) => self.at(first).broadcast(len),
            Op::Broadcast => self.arg(0).broadcast(len),
            Op::Gather(inner) => {
                self.arg(0).gather(&index.iter().map(|&i| inner[i as usize]).collect::<Vec<_>>())
            }
            Op::Concat if let Some(picked) = self.gather_one_piece(index) => picked,
            _ => self.graph().push(Op::Gather(index.clone()), &[self], len),
        }
    }

    /// Gathers from a concatenation without building it, if one piece holds all that is wanted.
    fn gather_one_piece(self, index: &Index) -> Option<Self> {
        let mut begin = 0;
        for piece in self.args() {
            let range = begin..begin + piece.len() as u32;
            if index.iter().all(|i| range.contains(i)) {
                return Some(piece.gather(&index.iter().map(|i| i - begin).collect::<Vec<_>>()));
            }
            begin = range.end;
        }
        None
    }

    /// A vector of `len` sums: each element is added at its own entry of `positions`.
    pub fn scatter(self, positions: &[u32], len: usize) -> Self {
        self.scatter_by(&Index::new(positions, len))
    }

    pub(crate) fn scatter_by(self, index: &Index) -> Self {
        let rows = self.broadcast(index.len());
        if index.bins == 1 {
            rows.sum()
        } else if index.covers && index.bins == index.len() {
            let mut inverse = vec![0; index.bins];
            index.iter().zip(0..).for_each(|(&bin, row)| inverse[bin as usize] = row);
            rows.gather(&inverse)
        } else {
            rows.linear(|x| x.graph().push(Op::Scatter(index.clone()), &[x], index.bins))
        }
    }
}

impl Graph {
    /// The pieces end to end.
    pub fn concat<'g>(&'g self, pieces: &[Expr<'g>]) -> Expr<'g> {
        let flat = |piece: &Expr<'g>| match piece.node().op {
            _ if piece.is_empty() => Vec::new(),
            Op::Concat => piece.args(),
            _ => vec![*piece],
        };
        match &pieces.iter().flat_map(flat).collect::<Vec<_>>()[..] {
            [only] => *only,
            pieces => self.push(Op::Concat, pieces, pieces.iter().map(|p| p.len()).sum()),
        }
    }

    /// A matrix of data times a vector with an element for each column.
    pub fn matvec<'g>(&'g self, matrix: &Matrix, vector: Expr<'g>) -> Expr<'g> {
        let vector = vector.broadcast(matrix.columns().len());
        let columns = || matrix.columns().map(|column| self.data(column.clone()));
        match (matrix.rows(), vector.len()) {
            (_, 1) => self.concat(&columns().collect::<Vec<_>>()) * vector,
            (1, _) => (self.concat(&columns().collect::<Vec<_>>()) * vector).sum(),
            (rows, _) => self.push(Op::MatVec(matrix.clone()), &[vector], rows),
        }
    }
}
