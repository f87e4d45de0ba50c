//! Further tables, as matrices and as columns.

use mixwell_data::Reader;
use mixwell_language::Model;

use super::new_data::{means, refusal};
use super::{evaluate, table};

fn with(text: &str, further: &str) -> Result<Model, String> {
    let reader = Reader::default().of_companions();
    let further = reader.parse(further.replace(" / ", "\n").as_bytes(), "A.csv").unwrap();
    let table = table("y,g,n / 1,b,2 / 2,a,1").with_companion("unused", further.clone()).unwrap();
    let table = table.with_companion("A", further).unwrap();
    Model::new(text, Some(&table), &Default::default()).map_err(|error| error.to_string())
}

#[test]
fn a_matrix_has_the_labels_of_its_rows_or_of_its_header() {
    for (further, labels) in [
        (",a,b / a,1,2 / b,3,4", ["a", "b"]),
        (r#""","a","b" / "b",2,1 / "a",4,3"#, ["b", "a"]),
        ("a,b / 1,2 / 3,4", ["a", "b"]),
        ("area,a,b / a,1,2 / b,3,4", ["a", "b"]),
        (",a,b / 0,1,2 / 1,3,4", ["a", "b"]),
        (",a.x,b.x / a x,1,2 / b x,3,4", ["a x", "b x"]),
        (",7,9 / 7,1,2 / 9,3,4", ["7", "9"]),
        ("7,9 / 1,2 / 3,4", ["7", "9"]),
        (",V1,V2 / 1,1,2 / 2,3,4", ["1", "2"]),
        ("V1,V2 / 1,2 / 3,4", ["1", "2"]),
    ] {
        let model = with("u[levels(A)] ~ normal(0, 1); y ~ normal(sum(u), 1)", further).unwrap();
        assert_eq!(model.names(), labels.map(|label| format!("u[{label}]")), "{further}");
        assert_eq!(evaluate(&model, "A", &[0.0; 2]), [1.0, 2.0, 3.0, 4.0], "{further}");
    }
}

#[test]
fn the_levels_of_a_matrix_are_all_that_can_be_predicted() {
    let text = "u[levels(A)] ~ multi_normal(0, A); y ~ normal(u[g], 1)";
    let model = with(text, ",c,b,a / c,1,0,0 / b,0,1,0.5 / a,0,0.5,1").unwrap();
    assert_eq!(means(&model, "g / a / c", &[1.0, 2.0, 3.0], 0), [3.0, 1.0]);
    assert!(refusal(&model, "g / d").contains("`d` is not a level of `levels(A)`"));
    assert_eq!(Vec::from_iter(model.source_table().unwrap().companions().map(|it| it.0)), ["A"]);
    for (further, problem) in [
        (",a,c / a,1,0 / c,0,1", "row 1, column `g`: `b` is not a level"),
        (",a,b / a,1,0", "no square matrix"),
        (",a,b / a,1,NA / b,0,1", "A.csv, row 1, column `b`: the cell is blank"),
        (",a,b / a,1,0 / a,0,1", "two rows are called `a`"),
    ] {
        assert!(with(text, further).unwrap_err().contains(problem), "{further}");
    }
    assert!(table("A / 1").with_companion("A", table("x / 1")).is_err());
}

#[test]
fn a_further_table_s_columns_are_vectors_and_indices() {
    let text =
        "u[g] ~ flat(); v[n] ~ flat(); d = A.weight * (u[A.from] - v[A.to]); y ~ normal(u[g], 1)";
    let model = with(text, "from,to,weight / a,2,1 / b,1,2 / a,1,3").unwrap();
    assert_eq!(evaluate(&model, "d", &[10.0, 20.0, 1.0, 2.0]), [8.0, 38.0, 27.0]);
    assert!(with(text, "from,to / a,1").unwrap_err().contains("A.csv has no column `weight`"));
}
