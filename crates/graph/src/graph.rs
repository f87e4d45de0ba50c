//! The arena of nodes. Equal nodes are stored once, and data-only nodes become constants.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;
use mixwell_system::Shared;

use crate::expr::Expr;
use crate::op::Op;
use crate::plain;
use crate::shared::Values;

/// A node's place in its graph. Operands always come before their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub op: Op,
    pub args: Vec<NodeId>,
    pub len: usize,
}

/// A set of expressions over one vector of inputs. It only grows.
#[derive(Default)]
pub struct Graph {
    nodes: RefCell<Vec<Rc<Node>>>,
    known: RefCell<HashMap<Rc<Node>, NodeId>>,
    inputs: Cell<usize>,
    knobs: Cell<usize>,
}

impl Graph {
    /// An empty graph.
    pub fn new() -> Self {
        Self::default()
    }

    /// The next `len` elements of the input vector.
    pub fn input(&self, len: usize) -> Expr<'_> {
        let offset = self.inputs.replace(self.inputs.get() + len);
        self.push(Op::Input { offset }, &[], len)
    }

    /// The next `len` knobs: values that are set between evaluations and have no gradient.
    pub fn knob(&self, len: usize) -> Expr<'_> {
        let offset = self.knobs.replace(self.knobs.get() + len);
        self.push(Op::Knob { offset }, &[], len)
    }

    /// The whole input vector so far.
    pub fn inputs(&self) -> Expr<'_> {
        self.push(Op::Input { offset: 0 }, &[], self.inputs.get())
    }

    /// The length of the input vector so far.
    pub fn input_len(&self) -> usize {
        self.inputs.get()
    }

    /// The number of knobs so far.
    pub fn knob_len(&self) -> usize {
        self.knobs.get()
    }

    /// A constant number.
    pub fn scalar(&self, value: f64) -> Expr<'_> {
        self.data([value])
    }

    /// A constant vector.
    pub fn data(&self, values: impl Into<Shared<f64>>) -> Expr<'_> {
        let values = values.into();
        let len = values.len();
        self.intern(Node { op: Op::Constant(Values(values)), args: Vec::new(), len })
    }

    /// The expression that [`Expr::id`] named.
    pub fn expr(&self, id: NodeId) -> Expr<'_> {
        Expr::new(self, id, self.nodes.borrow()[id.index()].len)
    }

    pub(crate) fn node(&self, id: NodeId) -> Rc<Node> {
        Rc::clone(&self.nodes.borrow()[id.index()])
    }

    /// A vector that is no input, and must be [substituted](Self::substitute) before evaluation.
    pub fn placeholder(&self, len: usize) -> Expr<'_> {
        let serial = self.nodes.borrow().len();
        self.push(Op::Placeholder { serial }, &[], len)
    }

    /// Adds a node as it stands, or its value if that is already known.
    pub(crate) fn push<'g>(&'g self, op: Op, args: &[Expr<'g>], len: usize) -> Expr<'g> {
        let constants: Option<Vec<_>> = args.iter().map(|arg| arg.constant()).collect();
        match constants {
            _ if len == 0 => self.data([]),
            Some(values) if !args.is_empty() => {
                let values: Vec<&[f64]> = values.iter().map(|v| &**v).collect();
                self.data(plain::compute(&op, &values, len))
            }
            _ => self.intern(Node { op, args: args.iter().map(|arg| arg.id()).collect(), len }),
        }
    }

    fn intern(&self, node: Node) -> Expr<'_> {
        let len = node.len;
        let mut known = self.known.borrow_mut();
        let id = *known.entry(Rc::new(node)).or_insert_with_key(|node| {
            let mut nodes = self.nodes.borrow_mut();
            nodes.push(Rc::clone(node));
            NodeId(nodes.len() as u32 - 1)
        });
        Expr::new(self, id, len)
    }

    /// The nodes that `outputs` need, operands first. The search ends at nodes that `enter` refuses,
    /// which are listed but not entered.
    pub(crate) fn reach<'g>(
        &'g self,
        outputs: &[Expr<'g>],
        enter: impl Fn(&Node) -> bool,
    ) -> Vec<Expr<'g>> {
        let nodes = self.nodes.borrow();
        let mut pending: Vec<NodeId> = outputs.iter().map(|output| output.id()).collect();
        let mut seen = foldhash::HashSet::default();
        let mut found = Vec::new();
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                let node = &nodes[id.index()];
                found.push(Expr::new(self, id, node.len));
                if enter(node) {
                    pending.extend(&node.args);
                }
            }
        }
        found.sort_unstable_by_key(|expr| expr.id());
        found
    }

    /// Rebuilds `outputs` from the leaves up. `rule` sees each old node with its new operands, and
    /// may give its replacement.
    pub(crate) fn rewrite<'g>(
        &'g self,
        outputs: &[Expr<'g>],
        mut rule: impl FnMut(Expr<'g>, &[Expr<'g>]) -> Option<Expr<'g>>,
    ) -> Vec<Expr<'g>> {
        let mut new: HashMap<NodeId, Expr<'g>> = HashMap::default();
        for old in self.reach(outputs, |_| true) {
            let node = old.node();
            let args: Vec<_> = node.args.iter().map(|id| new[id]).collect();
            let unchanged = args.iter().map(|arg| arg.id()).eq(node.args.iter().copied());
            let replacement = rule(old, &args).unwrap_or_else(|| match unchanged {
                true => old,
                false => self.rebuild(&node.op, &args, node.len),
            });
            new.insert(old.id(), replacement);
        }
        outputs.iter().map(|output| new[&output.id()]).collect()
    }

    /// `outputs` with the second of each pair in place of the first.
    pub fn substitute<'g>(
        &'g self,
        outputs: &[Expr<'g>],
        pairs: &[(Expr<'g>, Expr<'g>)],
    ) -> Vec<Expr<'g>> {
        self.rewrite(outputs, |old, _| {
            pairs.iter().find(|pair| pair.0.id() == old.id()).map(|pair| pair.1)
        })
    }

    /// Adds a node by way of its operation's simplifications.
    pub(crate) fn rebuild<'g>(&'g self, op: &Op, args: &[Expr<'g>], len: usize) -> Expr<'g> {
        match op {
            _ if op.is_elementwise() => self.elementwise(op.clone(), args).broadcast(len),
            Op::Broadcast => args[0].broadcast(len),
            Op::Slice { start } => args[0].slice(*start, len),
            Op::Concat => self.concat(args),
            _ => self.push(op.clone(), args, len),
        }
    }
}
