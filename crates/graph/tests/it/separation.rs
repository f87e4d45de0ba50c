//! A separated log density changes by what the whole one does, and only one of that form separates.

use mixwell_graph::{Expr, Graph, Matrix, Separated, plain};

use crate::{assert_close, noise};

const COUNT: usize = 20;

/// The inputs are a common scale, then a local scale and a score for each element. `extra` is given
/// those three and the product.
fn density<'g>(graph: &'g Graph, extra: impl Fn([Expr<'g>; 4]) -> Expr<'g>) -> Expr<'g> {
    let [common, local, score] = [1, COUNT, COUNT].map(|len| graph.input(len));
    let matrix = Matrix::new((0..COUNT).map(|seed| noise(30, seed).into()).collect());
    let effect = score * (common + local).exp() * graph.data(noise(COUNT, 40));
    let product = graph.matvec(&matrix, effect);
    let prior = common.exp() * local.softplus().sum() + (score * graph.knob(COUNT)).square().sum();
    let likelihood = (product * graph.data(noise(30, 41)) - (product + common).softplus()).sum();
    likelihood - prior + extra([common, local, score, product])
}

#[test]
fn the_parts_give_the_change_that_a_move_of_one_element_makes() {
    let graph = Graph::new();
    let whole = density(&graph, |[.., product]| product.square().sum().ln());
    let parts = graph.separate(whole).unwrap();
    assert_eq!(parts.offsets, [1, 1 + COUNT]);
    let (x, knobs) = (noise(graph.input_len(), 50), noise(COUNT, 51));
    let value = |x: &[f64]| plain::evaluate(&graph, &[whole], x, &knobs)[0][0];

    let [mut context, mut slots, mut rest] =
        [&parts.context, &parts.slots, &parts.rest].map(|plan| plan.evaluator());
    context.set_knobs(&knobs);
    context.run(&x);
    rest.set_knobs(context.output(3));
    slots.set_knobs(context.output(4));
    for j in [0, 7, COUNT - 1] {
        let (mut moved, new) = (x.clone(), [1.5, -0.8]);
        (moved[1 + j], moved[1 + COUNT + j]) = (new[0], new[1]);
        let inputs = new.into_iter().chain(context.outputs().skip(5).map(|vector| vector[j]));
        slots.run(&inputs.flat_map(|input| [input; Separated::SLOTS]).collect::<Vec<_>>());
        let mut rest_after = |step: f64| {
            let rows = context.output(2).iter().zip(parts.matrix.column(j));
            rest.run(&rows.map(|(old, x)| old + step * x).collect::<Vec<_>>());
            rest.output(0)[0]
        };
        let [own, step] = [0, 1].map(|output| slots.output(output)[9] - context.output(output)[j]);
        let change = own + rest_after(step) - rest_after(0.0);
        assert_close(&[change], &[value(&moved) - value(&x)], 1e-11, "change");
    }
}

#[test]
fn elements_that_act_on_each_other_are_not_separated() {
    let ties: [for<'g> fn([Expr<'g>; 4]) -> Expr<'g>; 4] = [
        |[_, local, ..]| local.sum().square(),
        |[_, local, score, _]| local.at(0) * score.at(1),
        |[_, local, score, _]| (local.slice(1, COUNT - 1) * score.slice(0, COUNT - 1)).sum(),
        |[_, local, _, product]| local.sum() * product.square().sum(),
    ];
    for tie in ties {
        let graph = Graph::new();
        assert!(graph.separate(density(&graph, tie)).is_none());
    }
}
