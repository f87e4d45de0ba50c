//! Finding the elements of a regression's coefficients that can be moved one at a time, cheaply.
//!
//! Under a shrinkage prior a log density has the form `Σ own[j] + rest(X effect)`, where `own[j]` and
//! `effect[j]` depend on a few coordinates of element `j` and on none of any other element's. Moving
//! one element then takes one column of `X`, where a gradient takes them all twice.

use foldhash::HashMap;
use mixwell_system::Shared;

use crate::expr::Expr;
use crate::graph::{Graph, Node, NodeId};
use crate::op::{Binary, Op, Unary};
use crate::plan::Plan;
use crate::shared::Matrix;

/// With fewer columns than this, one costs little less than all.
const MIN_COLUMNS: usize = 16;

/// A log density taken apart. What the elements do not change is worked out once, as context.
#[derive(Clone)]
pub struct Separated {
    /// Coordinate `k` of element `j` is input `offsets[k] + j`.
    pub offsets: Vec<usize>,
    /// `X`.
    pub matrix: Matrix,
    /// The length of each of its columns.
    pub norms: Shared<f64>,
    /// From the density's own inputs and knobs: `own`, `effect`, `X effect`, the knobs of `rest`, the
    /// knobs of `slots`, and then each vector of context that `slots` takes.
    pub context: Plan,
    /// `own` and `effect` for [`SLOTS`](Self::SLOTS) elements. Its inputs are a vector for each
    /// coordinate, and then those of context.
    pub slots: Plan,
    /// `rest`, from `X effect`.
    pub rest: Plan,
}

impl Separated {
    /// How many elements [`slots`](Self::slots) takes at once.
    pub const SLOTS: usize = 256;
}

/// How a node depends on the elements' coordinates. One that does not has no role.
#[derive(Clone, Copy)]
enum Role<'g> {
    /// Element by element.
    Local,
    /// Through the product alone.
    Product,
    /// As `Σ own + rest`.
    Split { own: Expr<'g>, rest: Expr<'g> },
}

impl Graph {
    /// Takes a log density apart, if it has that form and its prior may hold an element in either of
    /// two places. A normal or Laplace prior cannot.
    pub fn separate<'g>(&'g self, log_density: Expr<'g>) -> Option<Separated> {
        let width = |x: &Expr| if let Op::MatVec(_) = x.node().op { x.arg(0).len() } else { 0 };
        let product = self.reach(&[log_density], |_| true).into_iter().max_by_key(width)?;
        let Op::MatVec(matrix) = product.node().op.clone() else { return None };
        let effect = Some(product.arg(0)).filter(|effect| effect.len() >= MIN_COLUMNS)?;
        let is_local = |node: &Node| node.len == effect.len() && keeps_elements(&node.op);
        let (offsets, coordinates): (Vec<usize>, Vec<Expr>) = (self.reach(&[effect], is_local))
            .into_iter()
            .filter_map(|x| Some((offset_of(x).filter(|_| x.len() == effect.len())?, x)))
            .unzip();

        let whole = roles(log_density, product, &coordinates)?;
        let Role::Split { own, rest } = *whole.get(&log_density.id())? else { return None };
        let is_curved = |(&id, role): (&NodeId, &Role)| match (role, &self.node(id).op) {
            (Role::Local, Op::Unary(function)) => !matches!(function, Unary::Square | Unary::Abs),
            _ => false,
        };
        whole.iter().any(is_curved).then_some(())?;

        let (by_slot, by_row) = (Graph::new(), Graph::new());
        let inputs = coordinates.iter().map(|&x| (x, by_slot.input(Separated::SLOTS))).collect();
        let (mut scalars, mut vectors, mut for_rest) = (Vec::new(), Vec::new(), Vec::new());
        let slots = transplant(
            &[own, effect],
            inputs,
            |_| Separated::SLOTS,
            |x| match x.number() {
                Some(number) => by_slot.scalar(number),
                None if x.len() == 1 => by_slot.knob(scalars.push_mut(x).len()),
                None => {
                    vectors.push(x);
                    by_slot.input(Separated::SLOTS)
                }
            },
        );
        let inputs = vec![(product, by_row.input(product.len()))];
        let rest = transplant(&[rest], inputs, Expr::len, |x| match x.constant() {
            Some(values) => by_row.data(values),
            None => by_row.knob(for_rest.push_mut(x).len()),
        });
        let context = [own, effect, product, self.concat(&for_rest), self.concat(&scalars)];
        Some(Separated {
            offsets,
            norms: matrix.columns().map(|x| x.iter().map(|x| x * x).sum::<f64>().sqrt()).collect(),
            matrix,
            context: Plan::new(self, &[&context[..], &vectors].concat()),
            slots: Plan::new(&by_slot, &slots),
            rest: Plan::new(&by_row, &rest),
        })
    }
}

fn keeps_elements(op: &Op) -> bool {
    op.is_elementwise() || *op == Op::Mark
}

fn offset_of(x: Expr) -> Option<usize> {
    if let Op::Input { offset } = x.node().op { Some(offset) } else { None }
}

/// The role of each node under `output`, unless one depends on `coordinates` in some other way.
fn roles<'g>(
    output: Expr<'g>,
    product: Expr<'g>,
    coordinates: &[Expr<'g>],
) -> Option<HashMap<NodeId, Role<'g>>> {
    let (graph, count) = (output.graph(), product.arg(0).len());
    let zero = graph.scalar(0.0);
    let mut roles: HashMap<_, _> = coordinates.iter().map(|x| (x.id(), Role::Local)).collect();
    for x in graph.reach(&[output], |_| true) {
        if let Some(start) = offset_of(x) {
            let overlaps = |other: &Expr| {
                let first = offset_of(*other).unwrap_or_default();
                other.id() != x.id() && start < first + count && first < start + x.len()
            };
            (!coordinates.iter().any(overlaps)).then_some(())?;
        }
        let (node, args) = (x.node(), x.args());
        let of = |position: usize| roles.get(&args[position].id()).copied();
        let all: Vec<Role> = (0..args.len()).filter_map(of).collect();
        let parts = |position: usize| match of(position) {
            Some(Role::Split { own, rest }) => (own, rest),
            Some(_) => (zero, args[position]),
            None => (zero, zero),
        };
        let is_local = all.iter().all(|role| matches!(role, Role::Local));
        let role = match node.op {
            _ if all.is_empty() => continue,
            _ if x.id() == product.id() && is_local => Role::Product,
            _ if all.iter().all(|role| matches!(role, Role::Product)) => Role::Product,
            _ if is_local && keeps_elements(&node.op) => Role::Local,
            Op::Sum if is_local => Role::Split { own: args[0], rest: zero },
            Op::Binary(function @ (Binary::Add | Binary::Sub)) if x.len() == 1 => {
                let (left, right) = (parts(0), parts(1));
                let join = |a: Expr<'g>, b| a.binary(function, b);
                Role::Split { own: join(left.0, right.0), rest: join(left.1, right.1) }
            }
            Op::Binary(Binary::Mul) if x.len() == 1 && all.len() == 1 => {
                let varying = usize::from(of(0).is_none());
                let ((own, rest), factor) = (parts(varying), args[1 - varying]);
                Role::Split { own: factor * own, rest: factor * rest }
            }
            _ => return None,
        };
        roles.insert(x.id(), role);
    }
    Some(roles)
}

/// Copies into another graph as much of `outputs` as depends on the first of each pair in `roots`,
/// with the second in its place. `context` stands in for each other operand.
fn transplant<'g, 'n>(
    outputs: &[Expr<'g>],
    roots: Vec<(Expr<'g>, Expr<'n>)>,
    len: impl Fn(Expr<'g>) -> usize,
    mut context: impl FnMut(Expr<'g>) -> Expr<'n>,
) -> Vec<Expr<'n>> {
    let (from, to) = (roots[0].0.graph(), roots[0].1.graph());
    let mut copies: HashMap<_, _> = roots.into_iter().map(|(old, new)| (old.id(), new)).collect();
    let mut others = HashMap::default();
    let mut copy_of = |x: Expr<'g>, copies: &HashMap<NodeId, Expr<'n>>| match copies.get(&x.id()) {
        Some(&copy) => copy,
        None => *others.entry(x.id()).or_insert_with(|| context(x)),
    };
    for x in from.reach(outputs, |_| true) {
        if !copies.contains_key(&x.id()) && x.node().args.iter().any(|id| copies.contains_key(id)) {
            let args: Vec<_> = x.args().into_iter().map(|arg| copy_of(arg, &copies)).collect();
            copies.insert(x.id(), to.rebuild(&x.node().op, &args, len(x)));
        }
    }
    outputs.iter().map(|&x| copy_of(x, &copies).broadcast(len(x))).collect()
}
