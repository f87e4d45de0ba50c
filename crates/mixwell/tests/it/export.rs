//! Exported files. The Python tests open them with ArviZ and PyArrow.

use std::fs;

use mixwell::export::{Cells, Extras, groups};
use mixwell::prelude::*;
use mixwell::{Chain, Dimension, Fit, Output, Specification, Table, Variable};

/// Two chains, of 3 and 2 draws, of a scalar and of a square matrix with awkward labels.
fn fit() -> Fit {
    let side = Dimension { name: "g".into(), labels: vec!["a,b".into(), "größe".into()] };
    let variable =
        |name: &str, dimensions| Variable { name: name.into(), dimensions, parameter: true };
    let variables = vec![variable("=g/h", vec![]), variable("m", vec![side.clone(), side])];
    let specification = Specification {
        variables,
        statistics: vec!["divergent__".into()],
        ..Specification::default()
    };
    let chain = |(number, draws): (usize, usize)| {
        let mut chain = Chain::new(number, 6);
        chain.reserve(draws).unwrap();
        for draw in 0..draws {
            let base = (100 * number + 10 * draw) as f64;
            chain.push(
                &[1.7e9 + 1.0 / base, base, base + 1.0, base + 2.0, 3e-7 / base],
                &[(draw == 1).into()],
            );
        }
        chain
    };
    Fit::from_draws(specification, None, [(3, 3), (4, 2)].map(chain).into())
}

#[test]
fn tables_hold_every_draw_bit_for_bit() {
    let (fit, folder) = (fit(), tempfile::tempdir().unwrap());
    for name in ["draws.csv", "draws.PARQUET"] {
        let path = folder.path().join(name);
        fit.export(&path, Extras::default(), false).unwrap();
        let table = Table::read(&path).unwrap();
        let column = |name: &str| table.column(name).unwrap().numbers().unwrap().to_vec();
        assert_eq!(column(".chain"), [3.0, 3.0, 3.0, 4.0, 4.0]);
        assert_eq!(column(".iteration"), [1.0, 2.0, 3.0, 1.0, 2.0]);
        assert_eq!(column(".draw"), [1.0, 2.0, 3.0, 4.0, 5.0]);
        for place in 0..6 {
            let draws: Vec<f64> =
                fit.chains().iter().flat_map(|chain| chain.column(place)).copied().collect();
            assert_eq!(column(fit.column_name(place)), draws);
        }
    }
}

#[test]
fn groups_name_each_dimension_once_and_cut_chains_to_the_shortest() {
    let [posterior, statistics] = &groups(&fit(), Extras::default()).unwrap()[..] else {
        panic!("two groups")
    };
    let [scalar, matrix] = &posterior.arrays[..] else { panic!("two variables") };
    assert_eq!(scalar.name, "=g_h");
    assert_eq!(matrix.dimensions, ["chain", "draw", "g", "g_2"].map(|name| (name.to_owned(), 2)));
    let Cells::Numbers(values) = &matrix.cells else { panic!("numbers") };
    assert_eq!([values[1], values[4], values[10]], [301.0, 310.0, 402.0]);
    assert_eq!(statistics.arrays[0].cells, Cells::Flags(vec![false, true, false, true]));
}

#[test]
fn only_a_store_is_replaced_and_only_under_force() {
    let folder = tempfile::tempdir().unwrap();
    let (mut fit, store) = (fit(), folder.path().join("a.zarr"));
    let refusal =
        |fit: &Fit, force| fit.export(&store, Extras::default(), force).unwrap_err().to_string();
    fs::create_dir(&store).unwrap();
    assert!(refusal(&fit, true).contains("not a Zarr store"));
    fs::remove_dir(&store).unwrap();

    fit.export(&store, Extras::default(), false).unwrap();
    assert!(refusal(&fit, false).contains("already exists"));
    fit.export(&store, Extras::default(), true).unwrap();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);

    fit.save(Output::unused(store.join("inside.run"))).unwrap();
    assert!(refusal(&fit, true).contains("holds the run itself"));
}

#[test]
fn a_format_that_cannot_do_what_is_asked_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = |name, extras| {
        fit().export(&folder.path().join(name), extras, false).unwrap_err().to_string()
    };
    assert!(refusal("draws.nc", Extras::default()).contains(".csv, .parquet or .zarr"));
    assert!(
        refusal("draws.csv", Extras { predictions: true, ..Extras::default() })
            .contains("only to .zarr")
    );
}
