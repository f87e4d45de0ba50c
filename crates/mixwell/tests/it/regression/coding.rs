//! Responses, levels and names mean what they say, however they are spelt.

use super::*;

#[test]
fn successes_in_any_spelling_and_order() {
    for (success, failure) in [("1", "0"), ("yes", "no"), ("TRUE", "FALSE")] {
        for first in [0, 9] {
            let rows: Vec<&str> =
                (0..20).map(|row| if row % 10 == first { failure } else { success }).collect();
            let table = csv(&format!("y / {}", rows.join(" / ")));
            let description =
                Regression::new("y ~ 1", &table, &Choices::default()).unwrap().description();
            assert!(
                description.contains("bernoulli")
                    && description.contains(&format!("y = `{success}`"))
            );
            let fit = fit("y ~ 1", &table);
            let predicted = Predictor::new(&fit, None).predict().unwrap();
            assert_near(numbers(&predicted, &format!("p[{success}]"))[0], 0.89, 0.02);
            let evaluation = Predictor::new(&fit, None).evaluate().unwrap();
            let confusion = evaluation.confusion(&evaluation.scores[0]);
            assert_eq!(
                [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| confusion.count(i, j)),
                [0.0, 2.0, 0.0, 18.0]
            );
        }
    }
}

#[test]
fn scores_are_in_numeric_order_and_words_in_a_stated_one() {
    let ordinal = choices("ordinal", &[]);
    let classes = |fit: &Fit| Predictor::new(fit, None).classes().unwrap().unwrap();
    let scores =
        fit_with("y ~ x", &csv("x,y / 5,10 / 1,-2 / 4,2 / 2,-1 / 3,0 / 3,2 / 2,0"), &ordinal);
    assert_eq!(classes(&scores), ["-2", "-1", "0", "2", "10"]);

    let words = csv("x,y / 1,low / 2,low / 3,mid / 4,low / 5,mid / 6,high / 7,mid / 8,high");
    assert_refused(
        Regression::new("y ~ x", &words, &ordinal),
        &["order is not known", "factor(y, levels = c("],
    );
    let stated = fit("ordered(y, levels = c('low', 'mid', 'high')) ~ x", &words);
    assert_eq!(classes(&stated), ["low", "mid", "high"]);
    assert_eq!(texts(&predict(&stated, "x / 0 / 9"), "predicted"), ["low", "high"]);
}

#[test]
fn awkward_names_survive() {
    let mut rng = mixwell_mcmc::chain_rng(2, 0);
    let mut text = String::from("body mass (g),2nd dose,sigma,größe,X,b,class");
    for class in ["a b", "a_b", "\"a,b\""].repeat(20) {
        text += &format!(" / {},{class}", [(); 6].map(|()| normal(&mut rng).to_string()).join(","));
    }
    let table = csv(&text);
    let classes = reloaded(&fit("class ~ .", &table));
    let dimensions = &classes.variable("b").unwrap().0.dimensions;
    assert_eq!(dimensions[0].labels, ["body mass (g)", "2nd dose", "sigma", "größe", "X", "b"]);
    assert_eq!(dimensions[1].labels, ["a_b", "a,b"]);
    let mut written = Vec::new();
    Predictor::new(&classes, None)
        .predict()
        .unwrap()
        .write(&mut written, mixwell::Format::Csv)
        .unwrap();
    let names: Vec<String> =
        Table::parse(&written, "p.csv").unwrap().names().map(String::from).collect();
    assert_eq!(names[..4], ["predicted", "p[a b]", "p[a_b]", "p[a,b]"]);

    for formula in ["b ~ sigma + X", "sigma ~ b + offset(`2nd dose` / 100)"] {
        assert_near(summary(&fit(formula, &table), "sigma").mean, 1.0, 0.35);
    }
}

#[test]
fn a_missing_cell_is_an_error_or_is_counted() {
    let table = csv("x,empty,y / 1,,1.2 / 2,,1.9 / NA,,3.3 / 4,,3.8 / 5,, / 6,,6.2");
    assert_refused(
        Regression::new("y ~ x", &table, &Choices::default()),
        &["row 3", "column `x`", "--drop-missing"],
    );
    for formula in ["y ~ x", "y ~ ."] {
        let dropping = Choices { drop_missing: true, ..Choices::default() };
        let model = Regression::new(formula, &table, &dropping).unwrap().model().unwrap();
        assert_eq!(model.kept_rows(), Some(&[0, 1, 3, 5][..]));
        assert!(model.description().contains("2 of 6 rows"), "{}", model.description());
    }
}

#[test]
fn renaming_a_class_changes_no_prediction() {
    let rows = "x,y / 1,a / 2,a / 3,b / 2.5,b / 5,c / 4,b / 4.5,c";
    let probabilities = |rows: &str, class| {
        let (fit, new) = (fit("y ~ x", &csv(rows)), csv("x / 2.2"));
        let draws = Predictor::new(&fit, Some(&new)).expected(Some(class)).unwrap().concat();
        mixwell_stats::Summariser::new().summarise(&Vec::from_iter(draws.chunks(draws.len() / 4)))
    };
    let (first, last) = (probabilities(rows, 0), probabilities(&rows.replace(",a", ",z"), 2));
    assert_near(first.mean, last.mean, 4.0 * first.mcse_mean.hypot(last.mcse_mean));
}

#[test]
fn centred_coefficients_sum_to_zero_and_keep_their_differences() {
    let table = csv("x,y / 1,a / 2,a / 3,b / 2.5,b / 5,c / 4,b / 4.5,c");
    let fit = fit_with("y ~ x", &table, &choices("", &["b ~ normal(0, 1)"]));
    let centred = fit.centred_by_class().unwrap();
    let [a, b, c] = ["b[x,a]", "b[x,b]", "b[x,c]"].map(|name| draws(&centred, name)[17]);
    assert_near(a + b + c, 0.0, 1e-12);
    assert_near(b - a, draws(&fit, "b[x,b]")[17], 1e-12);
    assert_near(c - a, draws(&fit, "b[x,c]")[17], 1e-12);
    assert!(centred.variable("intercept").is_some());
}
