use mixwell_stats::{Confusion, coverage, log_mean_exp, r_squared, rmse, sum_with_error};

use crate::assert_close;

#[test]
fn a_class_that_is_never_predicted_keeps_its_place() {
    let confusion = Confusion::new(3, [(0, 0, 2.0), (0, 1, 1.0), (1, 1, 1.0), (2, 1, 1.0)]);
    assert_eq!(
        (confusion.count(2, 1), confusion.count(2, 2), confusion.accuracy()),
        (1.0, 0.0, 0.6)
    );
    assert_eq!([0, 1, 2].map(|class| confusion.sensitivity(class)), [2.0 / 3.0, 1.0, 0.0]);
    assert_eq!([0, 1, 2].map(|class| confusion.specificity(class)), [1.0, 0.5, 1.0]);
}

#[test]
fn regression_scores() {
    let (observed, predicted) = ([1.0, 2.0, 3.0, 6.0], [1.0, 3.0, 2.0, 5.0]);
    assert_close(&[rmse(&observed, &predicted, &[1.0; 4])], &[0.75f64.sqrt()]);
    assert_close(&[r_squared(&observed, &predicted, &[1.0; 4])], &[11.0 / 14.0]);
    assert_eq!(coverage(&observed, &predicted, &[1.0, 4.0, 4.0, 5.5]), 0.5);
}

#[test]
fn sums() {
    assert_close(
        &<[f64; 2]>::from(sum_with_error(&[1.0, 2.0, 3.0, 6.0])),
        &[12.0, (56.0f64 / 3.0).sqrt()],
    );
    assert_close(&[log_mean_exp(&[1000.0, f64::NEG_INFINITY])], &[1000.0 - 2f64.ln()]);
}
