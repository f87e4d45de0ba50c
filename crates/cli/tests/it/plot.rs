//! `mixwell plot`, and the classic `plot` and `plot-points`.

use crate::support::Folder;

const QUICK: &str = "--seed 1 --chains 2 --draws 150";

/// Two runs of the model of groups, `a.run` and `b.run`.
fn two_runs() -> Folder {
    let folder = Folder::with_groups();
    folder.succeeds(&format!(
        "mixwell sample groups.mw groups.csv {QUICK} --out a.run
         sed 's/half_normal(2)/half_normal(5)/; $a extra = 2 * mu' groups.mw > wide.mw
         mixwell sample wide.mw groups.csv {QUICK} --out b.run"
    ));
    folder
}

#[track_caller]
fn shows(folder: &Folder, arguments: &str, present: &[&str], absent: &[&str]) {
    let picture = folder.succeeds(&format!("mixwell plot {arguments} --width 200"));
    for text in present {
        assert!(picture.contains(text), "{arguments} lacks {text:?}:\n{picture}");
    }
    for text in absent.iter().chain(&["\x1b"]) {
        assert!(!picture.contains(text), "{arguments} has {text:?}:\n{picture}");
    }
}

#[test]
fn variables_draws_and_runs_are_chosen() {
    let folder = two_runs();
    shows(&folder, "trace a.run", &["mu", "theta[D]", "chain 2", "draw"], &[]);
    shows(&folder, "trace a.run 'theta[*]'", &["theta[A]", "theta[D]"], &["tau"]);
    shows(&folder, "trace a.run mu --draws 101: --thin 2", &[" 140 ", "one draw in 2"], &[" 60 "]);
    shows(&folder, "trace a.run lp__ --chains 2", &["lp__", "Uses chain 2"], &["chain 1"]);
    shows(&folder, "rank a.run --most 2", &["the 2 of 6 quantities that mix worst"], &[]);
    shows(&folder, "rank a.run mu --chains 1", &["quarter"], &[]);
    shows(&folder, "autocorrelation a.run b.run tau --lags 50", &[" 50", "averaged"], &["chain 1"]);
    shows(
        &folder,
        "density a.run b.run tau --label narrow --label wide",
        &["narrow", "wide", "prior"],
        &[],
    );
    shows(&folder, "density a.run tau --no-prior", &["tau"], &["prior"]);
    shows(&folder, "forest a.run b.run mu extra", &["mu", "extra"], &["theta"]);
    shows(&folder, "pairs a.run b.run mu tau", &["↑ tau", "mu"], &[]);
    shows(&folder, "box a.run b.run", &["↑ site", "D╶"], &[]);
}

#[test]
fn a_numeric_response_is_checked() {
    let folder = two_runs();
    shows(&folder, "ppc a.run", &["observed", "simulated", "share below"], &[]);
    shows(&folder, "effect a.run b.run", &["↑ site", "D╶"], &[]);
    shows(&folder, "calibration a.run --rows 6", &["leave-one-out", "6 of 8 rows"], &[]);
    shows(&folder, "compare a.run b.run", &["elpd_loo", "a╶", "b╶"], &[]);
    folder.fails("mixwell plot confusion a.run", "needs a response of 2 to 50 classes");
    folder.fails("mixwell plot effect a.run y", "no predictor `y`; it has `site`");
}

#[test]
fn the_confusion_matrix_is_the_one_that_evaluate_prints() {
    let folder = Folder::new();
    let rows =
        (0..60).map(|row| format!("{},{}\n", row % 3 * 2 + row % 4, ["a", "b", "c"][row % 3]));
    folder.write("d.csv", "x,k\n".to_owned() + &rows.collect::<String>());
    folder.succeeds(&format!("mixwell fit 'k ~ x' d.csv {QUICK} --out k.run"));
    let counts = |text: String| -> Vec<String> {
        let rows = text.lines().filter(|line| {
            ["a ", "b ", "c ", "a╶", "b╶", "c╶"]
                .iter()
                .any(|start| line.trim_start().starts_with(start))
        });
        rows.flat_map(str::split_whitespace)
            .filter(|word| word.parse::<u32>().is_ok())
            .map(String::from)
            .collect()
    };
    let drawn = counts(folder.succeeds("mixwell plot confusion k.run --width 60"));
    assert_eq!((drawn.len(), &drawn), (18, &counts(folder.succeeds("mixwell evaluate k.run"))));
    shows(&folder, "box k.run", &["●╴ a ", "■╴ c", "sum to zero"], &[]);
    shows(&folder, "box k.run --contrasts", &["╴ b ", "╴ c"], &["╴ a ", "sum to zero"]);
    shows(&folder, "effect k.run", &["P(k)"], &[]);
    shows(&folder, "ppc k.run", &["↑ k", "rows"], &[]);
    shows(&folder, "calibration k.run", &["predicted probability"], &[]);
}

#[test]
fn divergences_are_marked() {
    let folder = Folder::new();
    folder.write("funnel.mw", "v ~ normal(0, 3)\nx ~ normal(0, exp(v))\n");
    folder.succeeds(
        "mixwell sample funnel.mw --sampler 'nuts 1' --warmup 0 --draws 200 --seed 1 -o f.run",
    );
    let flags =
        folder.succeeds("mixwell summary f.run divergent__ --format csv | tail -1 | cut -d, -f2");
    let count = (flags.trim().parse::<f64>().unwrap() * 800.0).round();
    assert!(count > 0.0);
    shows(&folder, "pairs f.run", &[&format!("divergence ({count})")], &[]);
    shows(&folder, "trace f.run", &["divergence"], &[]);
}

#[test]
fn files_are_svg_or_png_and_replace_nothing_unasked() {
    let folder = Folder::new();
    let plot =
        "mixwell plot distribution 'laplace(0, 1)' 'laplace(0, 2)' 'laplace(0, 4)' --range -10:10";
    folder.succeeds(&format!(
        "{plot} -o a.svg; {plot} -o a.PNG; {plot} -o a.svg --force --title '<b>'"
    ));
    let svg = folder.read("a.svg");
    assert!(svg.starts_with("<svg") && svg.contains("laplace(0, 4)") && svg.contains("&lt;b&gt;"));
    assert!(std::fs::read(folder.path("a.PNG")).unwrap().starts_with(b"\x89PNG"));
    folder.fails(&format!("{plot} -o a.svg"), "already exists");
    folder.fails(&format!("{plot} -o a.pdf"), "must end in .svg or .png");
    assert_eq!(folder.names(), ["a.PNG", "a.svg"]);
}

#[test]
fn mistakes_are_named() {
    let folder = two_runs();
    for (arguments, words) in [
        ("trace a.run sigma", "no variable `sigma`"),
        ("trace a.run c.run", "cannot read c.run"),
        ("trace a.run --draws 151:", "there is no draw 151"),
        ("trace a.run --thin 0", "--thin must be at least 1"),
        ("trace a.run --chains 3", "no chain 3"),
        ("trace a.run --lags 3", "`trace` takes no --lags"),
        ("trace a.run b.run --label one", "once for each of the 2"),
        ("pairs a.run mu", "two or more variables"),
        ("distribution 'laplace(0, -1)'", "positive"),
        ("distribution 'flat()'", "give --range"),
        ("distribution 'normal(0, 1)' --range 1:1", "from a lower number to a higher"),
    ] {
        folder.fails(&format!("mixwell plot {arguments}"), words);
    }
}

#[test]
fn classic_pipelines_and_logs_are_drawn() {
    let folder = Folder::new();
    let lines = folder.succeeds(
        "mixwell classic install bin > /dev/null; PATH=$PWD/bin:$PATH
         dist-spec log 'x^2/2 + y^2/2'; mc-spec log metropolis 1; dist-mc log 200
         dist-plt x y log 50: | plot-points --x first --y second --out points.svg
         dist-plt t xy log | plot --label across",
    );
    assert!(lines.contains("across") && lines.contains("series 2") && lines.contains(" 200"));
    assert!(folder.read("points.svg").contains(">second<"));
    shows(&folder, "trace log --draws 100:", &["x", "y", " 200"], &[]);
    folder.fails("printf '1 2\\n3\\n' | mixwell classic plot", "line 2 should be two numbers");
    folder.fails("mixwell classic plot-points < /dev/null", "no points");
    folder.succeeds("mixwell report log");
    assert!(folder.read("log.html").contains("mc-spec log metropolis 1"));
}
