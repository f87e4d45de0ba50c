//! Lowers the operations that read rows, or move between them.

use std::collections::BTreeMap;

use mixwell_graph::{self as graph, Expr, Lag, Series};
use mixwell_system::Shared;

use super::{Frame, Lowerer, Source};
use crate::program::{Elementwise, FieldId, Op, Recurrence, Reduction, Shape, TermId, in_series};

/// Joins the values of each of `len` groups in pairs, round after round. An empty group gives NaN.
fn fold_groups<'g>(
    function: Elementwise,
    values: Expr<'g>,
    groups: &[u32],
    len: usize,
) -> Expr<'g> {
    let g = values.graph();
    let mut members = vec![Vec::new(); len];
    groups.iter().zip(0..).for_each(|(&group, row)| members[group as usize].push(row));
    let mut values = values;
    while members.iter().any(|own| own.len() > 1) {
        let side = |side: usize| {
            Vec::from_iter(
                members.iter().flat_map(|own| own.chunks_exact(2)).map(|pair| pair[side]),
            )
        };
        let joined = function(&[values.gather(&side(0)), values.gather(&side(1))]);
        let odd =
            Vec::from_iter(members.iter().flat_map(|own| own.chunks_exact(2).remainder()).copied());
        let (mut pairs, mut singles) = (0u32.., joined.len() as u32..);
        for own in &mut members {
            *own = pairs
                .by_ref()
                .take(own.len() / 2)
                .chain(singles.by_ref().take(own.len() % 2))
                .collect();
        }
        values = if odd.is_empty() { joined } else { g.concat(&[joined, values.gather(&odd)]) };
    }
    let places = members.iter().map(|own| own.first().copied().unwrap_or(values.len() as u32));
    g.concat(&[values, g.scalar(f64::NAN)]).gather(&places.collect::<Vec<_>>())
}

/// A value for each of `rows` in turn, unless it is one for all.
fn arranged<'g>(values: Expr<'g>, rows: &[u32]) -> Expr<'g> {
    if values.len() == 1 { values } else { values.gather(rows) }
}

/// The rows of `frame`, out of values that were [`arranged`] by `rows`.
fn restored<'g>(values: Expr<'g>, rows: &[u32], frame: Frame) -> Expr<'g> {
    let mut places = vec![0; rows.len()];
    rows.iter().zip(0..).for_each(|(&row, place)| places[row as usize] = place);
    values.gather(&frame.rows().map(|row| places[row]).collect::<Vec<_>>())
}

impl<'g> Lowerer<'_, 'g> {
    pub(super) fn field(&self, frame: Frame, field: FieldId) -> Vec<Expr<'g>> {
        let is_whole = frame == self.whole(frame.source);
        let cut = |values: &Shared<f64>| match is_whole {
            true => self.g.data(values.clone()),
            false => self.g.data(frame.rows().map(|row| values[row]).collect::<Shared<f64>>()),
        };
        self.rows(frame.source).fields[field.0].iter().map(cut).collect()
    }

    /// The rows of `frame`, out of a value for all its table's rows.
    pub(super) fn cut(&self, frame: Frame, whole: Expr<'g>) -> Expr<'g> {
        whole.gather(&frame.rows().map(|row| row as u32).collect::<Vec<_>>())
    }

    pub(super) fn sum_rows(
        &mut self,
        source: TermId,
        by: Option<(FieldId, Reduction)>,
        shape: &Shape,
    ) -> Expr<'g> {
        let frame = Frame::fitted(self.program, self.program.term(source).lead_in);
        let parts = self.parts(frame, source);
        let parts = parts.iter().map(|part| part.broadcast(frame.len));
        let Some((by, how)) = by else {
            return self.g.concat(&parts.map(Expr::sum).collect::<Vec<_>>());
        };
        let codes = &self.program.rows.fields[by.0][0];
        let groups: Vec<u32> = frame.rows().map(|row| codes[row] as u32).collect();
        let len = self.len(shape.dims[0]);
        let sums: Vec<_> = parts
            .map(|part| match how {
                Reduction::Sum => part.scatter(&groups, len),
                Reduction::Fold(function) => fold_groups(function, part, &groups, len),
            })
            .collect();
        self.g.concat(&sums).transpose(sums.len(), len)
    }

    /// The fitted rows, and then the new ones if they have joined them.
    pub(super) fn flatten(&mut self, source: TermId) -> Expr<'g> {
        let tables = self.tables().into_iter();
        let parts = Vec::from_iter(tables.map(|(table, _)| self.joined(self.whole(table), source)));
        self.g.concat(&parts)
    }

    pub(super) fn spread(&mut self, frame: Frame, source: TermId, shape: &Shape) -> Vec<Expr<'g>> {
        let (flat, width) = (self.flat(source), self.size(&shape.dims));
        let new = self.extension.filter(|_| frame.source == Source::New);
        let place = |row: usize| new.map_or(row, |new| new.places[row]);
        let places = |i| frame.rows().map(move |row| (place(row) * width + i) as u32);
        (0..width).map(|i| flat.gather(&places(i).collect::<Vec<_>>())).collect()
    }

    pub(super) fn running(&mut self, frame: Frame, source: TermId) -> Vec<Expr<'g>> {
        let shape = self.program.shape(source);
        let Some(&last) = shape.dims.last() else {
            let totals = self.joined(self.whole(frame.source), source).cumulative_sum();
            return vec![self.cut(frame, totals)];
        };
        let (mut parts, len) = (self.parts(frame, source).to_vec(), self.len(last));
        if shape.row {
            (0..parts.len())
                .filter(|i| i % len > 0)
                .for_each(|i| parts[i] = parts[i - 1] + parts[i]);
            return parts;
        }
        let run = |start| parts[0].slice(start, len).cumulative_sum();
        vec![self.g.concat(&(0..parts[0].len()).step_by(len).map(run).collect::<Vec<_>>())]
    }

    pub(super) fn lag(
        &mut self,
        frame: Frame,
        source: TermId,
        rows: usize,
        first: Option<TermId>,
    ) -> Vec<Expr<'g>> {
        let earlier = Frame { start: frame.start - rows as isize, ..frame };
        let parts = self.parts(earlier, source);
        let Some(first) = first.filter(|_| earlier.start < 0) else { return parts.to_vec() };
        let lacking: Vec<f64> = frame.rows().map(|row| f64::from(row < rows)).collect();
        self.filled(frame, lacking, first, &parts)
    }

    pub(super) fn lag_within(
        &mut self,
        frame: Frame,
        source: TermId,
        earlier: TermId,
        first: TermId,
    ) -> Vec<Expr<'g>> {
        if let Some((_, value)) = self.previous.filter(|it| it.0 == source) {
            return vec![value];
        }
        let whole = self.whole(frame.source);
        let earlier = self.parts(whole, earlier)[0].constant().expect("a field is data");
        let places: Vec<u32> = frame.rows().map(|row| earlier[row].max(0.0) as u32).collect();
        let parts = self.parts(whole, source);
        let parts: Vec<_> =
            parts.iter().map(|it| it.broadcast(whole.len).gather(&places)).collect();
        let lacking = frame.rows().map(|row| f64::from(earlier[row] < 0.0)).collect();
        self.filled(frame, lacking, first, &parts)
    }

    /// The rows of one series after another, each with its place in its own.
    fn series(&mut self, whole: Frame, links: TermId) -> (Vec<u32>, Vec<usize>) {
        let links = self.parts(whole, links)[0].constant().expect("a field is data");
        in_series(&links).into_iter().map(|(row, place)| (row as u32, place)).unzip()
    }

    /// One scan runs through all the series, end to end, after a zero for each coefficient. A
    /// coefficient is zero wherever it would reach into another series.
    pub(super) fn filter(
        &mut self,
        frame: Frame,
        source: TermId,
        coefficients: TermId,
        links: TermId,
    ) -> Expr<'g> {
        let (g, whole) = (self.g, self.whole(frame.source));
        let (rows, places) = self.series(whole, links);
        let (source, coefficients) =
            (self.parts(whole, source)[0], self.elements(whole, coefficients));
        let order = coefficients.len();
        let padded =
            |values: Expr<'g>| g.concat(&[g.data(vec![0.0; order]), values.broadcast(rows.len())]);
        let filtered = g.recur(order + whole.len, order, g.scalar(0.0), |lags| {
            let step = |sum: Expr<'g>, (back, &coefficient): (usize, &Expr<'g>)| {
                let reaches: Vec<f64> = places.iter().map(|&place| (place > back).into()).collect();
                sum + padded(g.data(reaches) * arranged(coefficient, &rows)) * lags[back]
            };
            coefficients.iter().enumerate().fold(padded(arranged(source, &rows)), step)
        });
        restored(filtered.slice(order, whole.len), &rows, frame)
    }

    fn filled(
        &mut self,
        frame: Frame,
        lacking: Vec<f64>,
        first: TermId,
        parts: &[Expr<'g>],
    ) -> Vec<Expr<'g>> {
        let (lacking, first) = (self.g.data(lacking), self.parts(frame, first)[0]);
        parts.iter().map(|&part| lacking.select(first, part)).collect()
    }

    pub(super) fn recur(&mut self, frame: Frame, id: TermId, spec: &Recurrence) -> Vec<Expr<'g>> {
        let (g, program, whole) = (self.g, self.program, self.whole(frame.source));
        if frame != whole {
            return self.parts(whole, id).iter().map(|&state| self.cut(frame, state)).collect();
        }
        let (mut first, mut starts) = (Vec::new(), Vec::new());
        for &start in &spec.first {
            starts.push(first.len());
            first.extend(self.elements(whole, start).iter());
        }
        let (mut lags, mut next) = (BTreeMap::new(), Vec::new());
        for &step in &spec.next {
            for id in program.reach([step], |term| term.moving) {
                let Op::Previous(state, back) = program.term(id).op else { continue };
                let elements = (starts[state]..).take(self.size(&program.shape(id).dims));
                let parts = elements.map(|state| match back {
                    0 => next[state],
                    _ => *lags.entry((state, back)).or_insert_with(|| g.placeholder(whole.len)),
                });
                self.known.insert((whole, id), parts.collect());
            }
            next.extend(self.elements(whole, step).iter());
        }
        // What was made of these placeholders is no use to another lowering of this recurrence.
        for id in program.reach(spec.next.iter().copied(), |term| term.moving) {
            self.known.remove(&(whole, id));
        }
        let series = &match spec.links {
            Some(links) => {
                let links = self.parts(whole, links)[0].constant().expect("a field is data");
                Series::new(&in_series(&links))
            }
            None => Series::single(whole.len),
        };
        let lags = lags.into_iter().map(|((state, back), value)| Lag { state, back, value });
        let (order, lags) = (spec.order, &Vec::from_iter(lags));
        g.states(&graph::Recurrence { series, order, first: &first, lags, next: &next })
    }
}
