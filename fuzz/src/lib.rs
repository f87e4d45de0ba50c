//! What the fuzz targets share. Any input may be refused; none may cause a panic.

use std::sync::LazyLock;

use mixwell::mcmc::LogDensity;
use mixwell::model::Coordinates;
use mixwell::target::Posterior;
use mixwell::{Model, Table};
use mixwell_graph::Graph;

const ROWS: &str = "\
y,x,n,k,g,h,u,gap,body mass
0.5,1,1,3,a,1,2,1,7
0.25,2,0,0,b,2,3,,8
0.75,4,1,5,a,2,2,3,7
0.1,3,1,2,c,1,1,4,9
0.9,7,0,1,c,3,1,5,6
0.3,5,0,4,b,3,3,6,5";

/// A small table with a column of each kind.
pub static TABLE: LazyLock<Table> =
    LazyLock::new(|| Table::parse(ROWS.as_bytes(), "data.csv").unwrap());

static NEW: LazyLock<Table> = LazyLock::new(|| {
    Table::parse(ROWS.replace(",c,", ",new,").replace("0.25,2", ",").as_bytes(), "new.csv").unwrap()
});

/// Plans a model, takes a gradient, and lowers it for new rows.
pub fn exercise(model: &Model) {
    // A large model is only slow.
    if model.variables().iter().map(|variable| variable.len()).sum::<usize>() > 500 {
        return;
    }
    let (x, mut gradient) = (vec![0.1; model.dim()], vec![0.0; model.dim()]);
    let mut target = Posterior::new(model, Coordinates::Adaptive).target();
    if !target.value_and_gradient(&x, &mut gradient).is_finite() {
        model.explain(&x).map(|error| error.to_string());
    }
    assert_eq!(target.saved(&x).len(), model.names().len());
    model.description();
    if let Ok(cases) = model.cases(Some(&NEW)) {
        cases.lower(&Graph::new(), 1..4);
    }
}
