//! Lowers the operations that rearrange, reduce and contract dimensions.

use mixwell_data::number_label;
use mixwell_graph::{Expr, Matrix};

use super::discrete::places;
use super::{Frame, Lowerer};
use crate::program::{Axis, BASELINE, DimId, Elementwise, Reduction, Shape, TermId, offsets};

/// An index that differs by row: its codes, its dimension's length, and that one's stride.
type Pick<'g> = (Expr<'g>, usize, u32);

fn total<'g>(terms: impl Iterator<Item = Expr<'g>>) -> Expr<'g> {
    terms.reduce(|sum, term| sum + term).expect("a dimension is never empty")
}

impl<'g> Lowerer<'_, 'g> {
    pub(super) fn view(
        &mut self,
        frame: Frame,
        source: TermId,
        axes: &[Axis],
        shape: &Shape,
    ) -> Vec<Expr<'g>> {
        let from = self.program.shape(source);
        let values = self.parts(frame, source);
        if !from.row && from.dims.is_empty() {
            return vec![values[0].broadcast(self.size(&shape.dims))];
        }
        let mut steps: Vec<Vec<u32>> =
            shape.dims.iter().map(|&dim| vec![0; self.len(dim)]).collect();
        let (mut stride, mut fixed, mut picks) = (1, 0, Vec::new());
        for (axis, &dim) in axes.iter().zip(&from.dims).rev() {
            match axis {
                Axis::Keep(to) => {
                    steps[*to].iter_mut().zip(0..).for_each(|(s, i)| *s += i * stride)
                }
                Axis::Subset(to, places) => {
                    steps[*to].iter_mut().zip(places.iter()).for_each(|(s, i)| *s += i * stride);
                }
                Axis::At(place) => fixed += *place as u32 * stride,
                Axis::ByRow(codes) => {
                    picks.push((self.parts(frame, *codes)[0], self.len(dim), stride))
                }
            }
            stride *= self.len(dim) as u32;
        }
        steps.push(vec![fixed]);
        let cells = offsets(&steps);
        if from.row {
            cells.iter().map(|&cell| self.choose(&values, cell, &picks)).collect()
        } else if picks.is_empty() {
            vec![values[0].gather(&cells)]
        } else if picks.iter().any(|pick| pick.0.constant().is_none()) {
            let elements = self.elements(frame, source);
            cells.iter().map(|&cell| self.choose(&elements, cell, &picks)).collect()
        } else {
            self.pick(frame, values[0], &cells, &picks)
        }
    }

    /// Each row's own elements of a value that has no `row`.
    fn pick(&self, frame: Frame, values: Expr<'g>, cells: &[u32], picks: &[Pick]) -> Vec<Expr<'g>> {
        // The baseline reads a zero past the end, and a number that is no label reads a NaN.
        let end = values.len() as u32;
        let mut starts = vec![0; frame.len];
        for &(codes, _, stride) in picks {
            let codes = codes.broadcast(frame.len).constant().expect("an index is data");
            for (start, &code) in starts.iter_mut().zip(codes.iter()) {
                *start = match code {
                    _ if code.is_nan() => end + 1,
                    _ if *start >= end => *start,
                    BASELINE => end,
                    _ => *start + code as u32 * stride,
                };
            }
        }
        let values = match starts.iter().max().and_then(|last| last.checked_sub(end)) {
            Some(past) => self.g.concat(&[values, self.g.data(&[0.0, f64::NAN][..=past as usize])]),
            None => values,
        };
        let places =
            |cell: u32| starts.iter().map(move |&at| if at < end { at + cell } else { at });
        cells.iter().map(|&cell| values.gather(&places(cell).collect::<Vec<_>>())).collect()
    }

    /// Each row's own choice among values that already differ by row.
    fn choose(&self, parts: &[Expr<'g>], cell: u32, picks: &[Pick<'g>]) -> Expr<'g> {
        let Some((&(codes, len, stride), rest)) = picks.split_first() else {
            return parts[cell as usize];
        };
        (0..len as u32).fold(codes * 0.0, |others, k| {
            codes.eq(f64::from(k)).select(self.choose(parts, cell + k * stride, rest), others)
        })
    }

    pub(super) fn position(&mut self, frame: Frame, number: TermId, dim: DimId) -> Expr<'g> {
        let numbers = self.parts(frame, number)[0];
        if self.program.term(number).discrete {
            // An unknown counts from 1 along labels that are words.
            let dim = self.program.dim(dim);
            let counted = || (1..=dim.len).map(|place| place as f64).collect();
            return places(numbers.unrepeated(), &dim.numbers().unwrap_or_else(counted));
        }
        let numbers = numbers.constant().expect("an index is data");
        let labels: Vec<String> = numbers.iter().copied().map(number_label).collect();
        let places = self.program.dim(dim).find_all(&labels);
        self.g.data(places.iter().map(|it| it.map_or(f64::NAN, f64::from)).collect::<Vec<_>>())
    }

    pub(super) fn reduce(
        &mut self,
        frame: Frame,
        how: Reduction,
        source: TermId,
        shape: &Shape,
    ) -> Vec<Expr<'g>> {
        let (parts, kept) = (self.parts(frame, source), self.size(&shape.dims));
        if shape.row {
            let combine = |a, b| match how {
                Reduction::Sum => a + b,
                Reduction::Fold(function) => function(&[a, b]),
            };
            let run = |run: &[Expr<'g>]| run.iter().copied().reduce(combine);
            return parts.chunks(parts.len() / kept).filter_map(run).collect();
        }
        let (all, run) = (parts[0], parts[0].len() / kept);
        vec![match how {
            Reduction::Sum if kept == 1 => all.sum(),
            Reduction::Sum => {
                all.scatter(&(0..all.len()).map(|i| (i / run) as u32).collect::<Vec<_>>(), kept)
            }
            Reduction::Fold(function) => self.fold(function, all.transpose(kept, run), kept),
        }]
    }

    /// Combines the runs of `len` elements by halves, so the number of nodes is logarithmic.
    fn fold(&self, function: Elementwise, mut runs: Expr<'g>, len: usize) -> Expr<'g> {
        while runs.len() > len {
            let half = runs.len() / len / 2 * len;
            let paired = function(&[runs.slice(0, half), runs.slice(half, half)]);
            runs = self.g.concat(&[paired, runs.slice(2 * half, runs.len() - 2 * half)]);
        }
        runs
    }

    pub(super) fn contract(&mut self, frame: Frame, left: TermId, right: TermId) -> Vec<Expr<'g>> {
        let right_shape = self.program.shape(right);
        let (inner, outer) = (self.len(right_shape.dims[0]), self.size(&right_shape.dims[1..]));
        let (a, b) = (self.parts(frame, left), self.parts(frame, right));
        if !self.program.shape(left).row {
            return vec![match a[0].len() / inner {
                1 if outer == 1 => (a[0] * b[0]).sum(),
                rows => a[0].matmul(b[0], rows, inner, outer),
            }];
        }
        let mut products = Vec::new();
        for run in a.chunks(inner) {
            let data = |part: &Expr| part.broadcast(frame.len).constant();
            let columns = (!right_shape.row).then(|| run.iter().map(data).collect()).flatten();
            let matrix = columns.map(Matrix::new);
            for j in 0..outer {
                let places = (0..inner).map(|k| k * outer + j);
                products.push(match &matrix {
                    Some(matrix) => self.g.matvec(
                        matrix,
                        b[0].gather(&places.map(|at| at as u32).collect::<Vec<_>>()),
                    ),
                    None if right_shape.row => {
                        total(run.iter().zip(places).map(|(&x, at)| x * b[at]))
                    }
                    None => total(run.iter().zip(places).map(|(&x, at)| x * b[0].at(at))),
                });
            }
        }
        products
    }
}
