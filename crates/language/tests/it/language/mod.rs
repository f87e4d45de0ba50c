//! The model language, held to densities and values that are worked out by hand.

mod blanks;
mod bounds;
mod companions;
mod coordinates;
mod definitions;
mod dimensions;
mod discrete;
mod draws;
mod equations;
mod forecasts;
mod functions;
mod integrated;
mod joint_priors;
mod limits;
mod mistakes;
mod new_data;
mod observations;
mod printing;
mod properties;
mod recurrences;
mod series;
mod structures;
mod text;

use mixwell_data::Table;
use mixwell_graph::{Graph, Plan, plain};
use mixwell_language::{Coordinates, Model, ModelOptions};

/// Rows are separated by `/`.
fn table(rows: &str) -> Table {
    let lines: Vec<&str> = rows.split('/').map(str::trim).collect();
    Table::parse(lines.join("\n").as_bytes(), "data.csv").unwrap()
}

fn try_model(text: &str, rows: &str, options: &ModelOptions) -> Result<Model, String> {
    let table = (!rows.is_empty()).then(|| table(rows));
    Model::new(text, table.as_ref(), options).map_err(|error| error.to_string())
}

fn model(text: &str, rows: &str) -> Model {
    try_model(text, rows, &ModelOptions::default()).unwrap_or_else(|error| panic!("{error}"))
}

/// What a model gives at one point.
struct Point {
    log_prior: f64,
    log_likelihood: f64,
    draw: Vec<f64>,
}

fn at_coordinates(model: &Model, coordinates: Coordinates, x: &[f64]) -> Point {
    let graph = Graph::new();
    let lowered = model.lower(&graph, coordinates);
    let outputs = [lowered.log_prior, lowered.log_likelihood, lowered.saved];
    let mut values = plain::evaluate(&graph, &outputs, x, &vec![0.0; graph.knob_len()]);
    Point { log_prior: values[0][0], log_likelihood: values[1][0], draw: values.remove(2) }
}

/// The model where its parameters, end to end, have these values.
fn at(model: &Model, parameters: &[f64]) -> Point {
    assert_eq!(parameters.len(), model.parameter_len(), "{:?}", model.names());
    let named: Vec<_> = model.names().into_iter().zip(parameters.iter().copied()).collect();
    let x: Vec<f64> = model.initial_point(&named).unwrap().into_iter().flatten().collect();
    at_coordinates(model, Coordinates::Plain, &x)
}

fn evaluate(model: &Model, expression: &str, parameters: &[f64]) -> Vec<f64> {
    let graph = Graph::new();
    let (_, value) = model.lower_expression(&graph, expression).unwrap_or_else(|e| panic!("{e}"));
    plain::evaluate(&graph, &[value], parameters, &[]).remove(0)
}

/// Holds the planned gradient of the likelihood to central differences.
#[track_caller]
fn gradient_is_right(model: &Model, x: &[f64], tolerance: f64) {
    let graph = Graph::new();
    let value = graph.reduce(&[model.lower(&graph, Coordinates::Plain).log_likelihood])[0];
    let mut evaluator = Plan::new(&graph, &[graph.gradient(value)]).evaluator();
    evaluator.run(x);
    for (at, &slope) in evaluator.output(0).iter().enumerate() {
        let [behind, ahead] = [-1e-4, 1e-4].map(|step| {
            let mut x = x.to_vec();
            x[at] += step;
            at_coordinates(model, Coordinates::Plain, &x).log_likelihood
        });
        let expected = (ahead - behind) / 2e-4;
        assert!(
            (slope - expected).abs() <= tolerance * (1.0 + slope.abs()),
            "{slope}, not {expected}"
        );
    }
}

fn normal(y: f64, mean: f64, sd: f64) -> f64 {
    -0.5 * ((y - mean) / sd).powi(2) - sd.ln() - 0.5 * std::f64::consts::TAU.ln()
}

#[track_caller]
fn close(found: f64, expected: f64) {
    assert!(
        (found - expected).abs() <= 1e-11 * (1.0 + expected.abs()),
        "{found} is not {expected}"
    );
}

#[track_caller]
fn all_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len(), "{found:?}");
    let near = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-11 * (1.0 + b.abs());
    assert!(found.iter().zip(expected).all(near), "{found:?} is not {expected:?}");
}
