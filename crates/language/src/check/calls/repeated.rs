//! `given_earlier`: a normal vector whose elements are rows, as each row's law given those before it.

use super::{Call, Function};
use crate::check::index::Selection;
use crate::check::{Checker, Num};
use crate::error::Result;
use crate::program::{Axis, Op, Shape};

/// Each earlier row is one more lag on top of the others.
const MOST_TIMES: usize = 25;

pub(super) const FUNCTIONS: &[Function<Num>] =
    &[(&["given_earlier"], |checker, call| checker.given_earlier(call))];

/// What is left of a row's value once some others have predicted it.
struct Surprise {
    value: Num,
    /// Its covariance with the row that is each number of steps before.
    covariances: Vec<Num>,
}

impl Checker<'_> {
    /// Schur's recursion. After step `k`, `ahead` is a row less what the `k` rows before it predict,
    /// and `behind` is the furthest of those less what the rest and the row itself predict.
    fn given_earlier(&mut self, call: Call) -> Result<Num> {
        let ([x, matrix, time], [known, by, order]) =
            self.bind(call, ["x", "correlation", "time"], ["known", "by", "order"])?;
        let (x, matrix) = (self.plain_number(x)?, self.number(matrix)?);
        let (zero, one) = (self.scalar(0.0)?, self.scalar(1.0)?);
        let known = known.map_or(Ok(one), |it| self.plain_number(it))?;
        let side = self.side(matrix)?;
        let Selection::ByRow(codes) = self.selection(side, time)? else {
            return Err(self.blame(time.span, "must be the column that gives each row's time"));
        };
        let times = self.len(side);
        if times > MOST_TIMES {
            let problem = format!("has {times} levels, and the most is {MOST_TIMES}");
            return Err(self.blame(time.span, problem));
        }
        let previous = self.sequence([by, order]).and_then(|it| self.earlier(it, 1))?;
        let lag = |this: &mut Self, x: Num| {
            // A single number becomes one for each row.
            let x =
                if this.shape(x).row { x } else { this.apply(|x| x[0] + 0.0 * x[1], &[x, codes])? };
            this.push(Op::LagWithin(x.id, previous, zero.id), Shape::COLUMN)
        };

        let mut ahead = Surprise { value: x, covariances: vec![one] };
        let (mut its_time, mut is_known) = (codes, known);
        for _ in 1..times {
            (its_time, is_known) = (lag(self, its_time)?, lag(self, is_known)?);
            let axes = [codes, its_time].map(|it| Axis::ByRow(it.id));
            let entry = self.view(matrix, axes.into(), &[])?;
            ahead.covariances.push(self.apply(|x| x[0] * x[1], &[is_known, entry])?);
        }
        // To later rows, one that is not known is noise of its own.
        let mut masked = |it: &Num| self.apply(|x| x[0] * x[1], &[known, *it]);
        let mut behind = Surprise {
            value: masked(&x)?,
            covariances: ahead.covariances.iter().map(masked).collect::<Result<_>>()?,
        };
        behind.covariances[0] = one;

        let mut mean = zero;
        for step in 1..times {
            let link = ahead.covariances[step];
            // Before a series starts, a lag is 0 and so is the link.
            let variance = lag(self, behind.covariances[step - 1])?;
            let variance = self.apply(|x| x[0] + x[0].eq(0.0), &[variance])?;
            let forth = self.apply(|x| x[0] / x[1], &[link, variance])?;
            let back = self.apply(|x| x[0] * x[1] / x[2], &[known, link, ahead.covariances[0]])?;
            let less = |this: &mut Self, all: [Num; 3]| this.apply(|x| x[0] - x[1] * x[2], &all);
            let earlier = lag(self, behind.value)?;
            behind.value = less(self, [earlier, back, ahead.value])?;
            ahead.value = less(self, [ahead.value, forth, earlier])?;
            mean = self.apply(|x| x[0] + x[1] * x[2], &[mean, forth, earlier])?;
            ahead.covariances[0] = less(self, [ahead.covariances[0], forth, link])?;
            for far in (step..times).rev() {
                let earlier =
                    if far == step { variance } else { lag(self, behind.covariances[far - 1])? };
                behind.covariances[far] = less(self, [earlier, back, ahead.covariances[far]])?;
                ahead.covariances[far] = less(self, [ahead.covariances[far], forth, earlier])?;
            }
        }
        let dims = vec![self.labelled(["mean", "variance"].map(String::from).into())?];
        self.push(Op::Join(vec![mean.id, ahead.covariances[0].id]), Shape { row: true, dims })
    }
}
