//! Declaring, indexing and combining dimensions.

use super::{all_close, at, close, evaluate, model, normal};

const GROUPS: &str = "y,x,g,h,u / 1,0.5,b,10,7 / 2,1.5,a,9,3 / 4,-1,b,9,7 / 3,2,c,10,5";

#[test]
fn draws_carry_labels_in_sorted_order() {
    let model = model(
        "X = columns(x, u); b[X, drop_first(g)] ~ normal(0, 1); e[h] ~ normal(0, 1)
         total = sum(e); local twice = 2 * e; each = e[h]
         g ~ categorical_logit(X @ b + each)",
        GROUPS,
    );
    assert_eq!(model.names(), ["b[x,b]", "b[x,c]", "b[u,b]", "b[u,c]", "e[9]", "e[10]", "total"]);
    let dimensions: Vec<_> = model.variables()[0].dimensions.iter().map(|it| &it.name).collect();
    assert_eq!(dimensions, ["X", "g"]);
    assert_eq!((model.parameter_len(), model.dim()), (6, 6));
}

#[test]
fn indices_pick_by_label() {
    let model = model("b[g, 1:2] ~ normal(0, 1); y ~ normal(b[g, 1], 1)", GROUPS);
    let b = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    let cases: [(&str, &[f64]); 10] = [
        ("b[g, 2]", &[4.0, 2.0, 4.0, 6.0]),
        ("b[\"c\"]", &[5.0, 6.0]),
        ("b[c, 1]", &[5.0]),
        ("b[:, 2]", &[2.0, 4.0, 6.0]),
        ("b[, 1]", &[1.0, 3.0, 5.0]),
        ("b[[\"c\", \"a\"], [2, 1]]", &[6.0, 5.0, 2.0, 1.0]),
        ("b[drop_first(g), 1] - b[\"a\", 1]", &[2.0, 4.0]),
        ("b[\"a\", 1 + (y > 2)]", &[1.0, 1.0, 2.0, 2.0]),
        ("b[g][1 + (y > 2)]", &[3.0, 1.0, 4.0, 6.0]),
        ("y[3] + b[g, 1][2]", &[5.0]),
    ];
    for (expression, expected) in cases {
        assert_eq!(evaluate(&model, expression, &b), expected, "{expression}");
    }
}

#[test]
fn a_vector_of_data_indexes_by_its_values() {
    let text = "order[1:3] = [3, 1, 2]; of[g] = u; b[1:7] ~ flat(); y ~ normal(b[1], 1)";
    let (model, b) = (model(text, GROUPS), [10.0, 20.0, 30.0, 40.0, 50.0, 60.0, 70.0]);
    assert_eq!(evaluate(&model, "b[order]", &b), [30.0, 10.0, 20.0]);
    assert_eq!(evaluate(&model, "b[of][g]", &b), [70.0, 30.0, 70.0, 50.0]);
}

#[test]
fn the_dropped_level_has_no_effect() {
    let model = model("b[drop_first(g)] ~ normal(0, 1); y ~ normal(b[g], 1)", GROUPS);
    assert_eq!(evaluate(&model, "b[g]", &[2.0, 3.0]), [2.0, 0.0, 2.0, 3.0]);
}

#[test]
fn dimensions_meet_by_name_whatever_their_order() {
    let model = model(
        "p[g, h] ~ normal(0, 1); q[h, g] ~ normal(0, 1); r[h] ~ normal(0, 1); y ~ normal(p[g, h], 1)",
        GROUPS,
    );
    let values: Vec<f64> = (1..=14).map(f64::from).collect();
    assert_eq!(evaluate(&model, "p + q", &values), [8.0, 12.0, 11.0, 15.0, 14.0, 18.0]);
    assert_eq!(evaluate(&model, "p * [1, -1]", &values), [1.0, -2.0, 3.0, -4.0, 5.0, -6.0]);
    assert_eq!(evaluate(&model, "p @ r", &values), [41.0, 95.0, 149.0]);
    assert_eq!(evaluate(&model, "r @ p", &values), [41.0, 95.0, 149.0]);
    assert_eq!(evaluate(&model, "p @ q", &values)[..3], [27.0, 30.0, 33.0]);
    assert_eq!(evaluate(&model, "p[g, h]", &values), [4.0, 1.0, 3.0, 6.0]);
    assert_eq!(evaluate(&model, "sum(p, over = g)", &values), [9.0, 12.0]);
}

#[test]
fn slopes_by_group_contract_with_a_design() {
    let model = model("Z = design(1 + x); v[g, Z] ~ normal(0, 1); y ~ normal(Z @ v[g], 1)", GROUPS);
    let v = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    assert_eq!(evaluate(&model, "Z @ v[g]", &v), [5.0, 4.0, -1.0, 17.0]);
    assert_eq!(evaluate(&model, "v[a, Intercept]", &v), [1.0]);
}

#[test]
fn a_column_that_is_constant_in_groups_predicts_them() {
    for mean in ["c * u", "c * u[g]", "m"] {
        let text = format!("c ~ flat(); m = c * u; a[g] ~ normal({mean}, 2); y ~ normal(a[g], 1)");
        let found = at(&model(&text, GROUPS), &[0.5, 1.0, 2.0, 3.0]).log_prior;
        close(found, normal(1.0, 1.5, 2.0) + normal(2.0, 3.5, 2.0) + normal(3.0, 2.5, 2.0));
    }
}

#[test]
fn groups_nest() {
    let model = model(
        "m[state] ~ flat(); a[county] ~ normal(m[state], 1); y ~ normal(a[county], 1)",
        "y,county,state / 1,p,S / 2,q,N / 3,r,S / 4,p,S",
    );
    let expected = normal(1.0, 20.0, 1.0) + normal(2.0, 10.0, 1.0) + normal(3.0, 20.0, 1.0);
    close(at(&model, &[10.0, 20.0, 1.0, 2.0, 3.0]).log_prior, expected);
}

#[test]
fn a_table_of_cells_takes_both_its_margins() {
    let model = model(
        "r[g] ~ flat(); c[h] ~ flat(); cell[g, h] = r[g] + c[h]; y ~ normal(cell[g, h], 1)",
        GROUPS,
    );
    all_close(
        &at(&model, &[1.0, 2.0, 3.0, 10.0, 20.0]).draw[5..],
        &[11.0, 21.0, 12.0, 22.0, 13.0, 23.0],
    );
}

#[test]
fn interactions_have_the_combinations_that_occur() {
    for cell in ["g:h", "interaction(g, h)"] {
        let model = model(&format!("e[{cell}] ~ flat(); y ~ normal(e[{cell}], 1)"), GROUPS);
        assert_eq!(model.names(), ["e[a:9]", "e[b:9]", "e[b:10]", "e[c:10]"]);
        assert_eq!(evaluate(&model, "e[g:h]", &[1.0, 2.0, 3.0, 4.0]), [3.0, 1.0, 2.0, 4.0]);
    }
}

#[test]
fn two_columns_share_their_levels() {
    let model = model(
        "team = levels(home, away); s[team] ~ flat(); d ~ normal(s[home] - s[away], 1)",
        "d,home,away / 1,B,A / 2,B,C",
    );
    assert_eq!(model.names(), ["s[A]", "s[B]", "s[C]"]);
    assert_eq!(evaluate(&model, "s[home] - s[away]", &[1.0, 5.0, 3.0]), [4.0, 2.0]);
}

#[test]
fn an_element_takes_a_prior_and_a_support_of_its_own() {
    let model = model(
        "X = columns(x, u, h); b[X] ~ normal(0, [1, 2, 3]); s ~ flat(); b[\"u\"] ~ exponential(s)
         y ~ normal(X @ b, 1)",
        GROUPS,
    );
    let point = at(&model, &[-1.0, 0.5, 2.0, 4.0]);
    all_close(&point.draw, &[-1.0, 0.5, 2.0, 4.0]);
    let exponential = 4f64.ln() - 4.0 * 0.5 + 0.5f64.ln();
    close(point.log_prior, normal(-1.0, 0.0, 1.0) + exponential + normal(2.0, 0.0, 3.0));
}

#[test]
fn a_subset_takes_a_prior_over_its_own_labels() {
    let model = model(
        "X = columns(x, u, h); b[X] ~ normal(0, 1); some = [\"h\", \"x\"]; m[some] ~ flat()
         b[some] ~ normal(m, 2); y ~ normal(X @ b, 1)",
        GROUPS,
    );
    let expected = normal(1.0, 20.0, 2.0) + normal(2.0, 0.0, 1.0) + normal(3.0, 10.0, 2.0);
    close(at(&model, &[1.0, 2.0, 3.0, 10.0, 20.0]).log_prior, expected);
}

#[test]
fn a_parameter_may_share_a_name_with_a_column() {
    let model = model("param u ~ flat(); column(u) ~ normal(u + x, 1)", GROUPS);
    let expected =
        [(7.0, 0.5), (3.0, 1.5), (7.0, -1.0), (5.0, 2.0)].map(|(u, x)| normal(u, 4.0 + x, 1.0));
    close(at(&model, &[4.0]).log_likelihood, expected.iter().sum());
}

#[test]
fn the_used_columns_give_the_same_model() {
    let text = "X = columns(x:u); b[X] ~ normal(0, 1); y ~ normal(X @ b, 1)";
    let model = model(text, "note,x,w,u,y,blank / a,1,2,3,4, / b,5,6,7,8,");
    let source = model.source_table().unwrap();
    assert!(source.names().eq(["x", "w", "u", "y"]));
    let again = mixwell_language::Model::new(text, Some(source), model.options()).unwrap();
    assert_eq!(again.variables(), model.variables());
}

#[test]
fn stated_dimensions_make_outer_products() {
    let text = "a[g] ~ flat(); b[1:3] ~ flat(); m[1:3, g] = a * b + 1; n[row, 1:3] = y * b; y ~ normal(m[1, g], 1)";
    let (model, draw) = (model(text, "y,g / 1,p / 2,q"), [1.0, 10.0, 2.0, 3.0, 4.0]);
    assert_eq!(evaluate(&model, "m", &draw), [3.0, 21.0, 4.0, 31.0, 5.0, 41.0]);
    assert_eq!(evaluate(&model, "n", &draw), [2.0, 3.0, 4.0, 4.0, 6.0, 8.0]);
    assert_eq!(evaluate(&model, "outer(a, a + 1)", &draw), [2.0, 11.0, 20.0, 110.0]);
    assert_eq!(evaluate(&model, "outer(y, b)", &draw), evaluate(&model, "n", &draw));
    assert_eq!(evaluate(&model, "outer(b, y)", &draw), evaluate(&model, "n", &draw));
    let unstated = super::try_model(
        &text.replace("m[1:3, g]", "m[g]"),
        "y,g / 1,p / 2,q",
        &Default::default(),
    );
    assert!(unstated.unwrap_err().contains("`a` varies over `g`, but `b` over `1:3`"));
}
