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
    folder.fails(&format!("{plot} -o a.gif"), "must end in .svg");
    assert_eq!(folder.names(), ["a.PNG", "a.svg"]);
    folder.succeeds(&format!("{plot} -o a.pdf --size 6x4in"));
    let pdf = String::from_utf8_lossy(&std::fs::read(folder.path("a.pdf")).unwrap())
        .replace("Box [", "Box[");
    assert!(
        pdf.starts_with("%PDF")
            && pdf.contains("/MediaBox[0 0 432 288]")
            && pdf.contains("/FontFile")
    );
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

/// The cells of some columns of a CSV, in the lines that hold `word`.
fn cells(text: &str, word: &str, names: &[&str]) -> Vec<Vec<f64>> {
    let header: Vec<&str> = text.lines().next().unwrap().split(',').collect();
    let place = |name: &&str| header.iter().position(|own| own == name).unwrap();
    let line = |line: &str| {
        names
            .iter()
            .map(|name| line.split(',').nth(place(name)).unwrap().parse().unwrap())
            .collect()
    };
    text.lines().skip(1).filter(|line| line.contains(word)).map(line).collect()
}

#[test]
fn a_curve_follows_every_cycle() {
    let folder = Folder::new();
    let row = |row: u32| {
        format!(
            "{},{}\n",
            f64::from(row) / 12.0,
            (f64::from(row) * std::f64::consts::TAU / 12.0).sin()
        )
    };
    folder.write("d.csv", "t,y\n".to_owned() + &(0..=384).map(row).collect::<String>());
    folder.write("m.mw", "a ~ normal(0, 5)\ny ~ normal(a * sin(6.283185307 * t), 0.01)\n");
    folder.succeeds(&format!(
        "mixwell sample m.mw d.csv {QUICK} -o m.run; mixwell plot effect m.run -o m.csv"
    ));
    let curve = cells(&folder.read("m.csv"), ",line,", &["x", "y"]);
    for pair in curve.windows(2) {
        let [x, y] = [0, 1].map(|side| pair[0][side].midpoint(pair[1][side]));
        assert!((y - (std::f64::consts::TAU * x).sin()).abs() < 0.02, "{pair:?}");
    }
}

#[test]
fn effects_and_checks_suit_the_model() {
    let folder = Folder::new();
    let row = |row: usize| {
        let (dose, n) = ([1, 2, 5][row % 3], 2 + row % 5);
        format!(
            "{dose},{},{},{n},{},{}\n",
            row % 7,
            row * 5 % 11,
            (row * 7 % 4 * dose % 3).min(n),
            row % 4 / 3
        )
    };
    folder.write("d.csv", "dose,x,z,n,k,c\n".to_owned() + &(0..90).map(row).collect::<String>());
    folder.succeeds(&format!(
        "mixwell fit 'k | trials(n) ~ factor(dose) + x * z' d.csv {QUICK} -o b.run
         mixwell fit 'k ~ x + offset(log(n)) + (1 | dose)' d.csv --family poisson {QUICK} -o p.run
         mixwell fit 'n | cens(c) ~ factor(dose)' d.csv --family weibull {QUICK} -o s.run
         mixwell fit 'bf(z ~ me(x, n), sigma ~ c)' d.csv {QUICK} -o e.run
         mixwell plot rootogram p.run -o p.csv; mixwell plot effect b.run dose -o b.csv"
    ));
    shows(&folder, "effect b.run", &["↑ dose", "5╶", "k per trial"], &[" n\n"]);
    shows(&folder, "effect b.run x:dose", &["dose = 1", "dose = 5"], &[]);
    shows(&folder, "effect b.run x:z", &["surface", "↑ z"], &[]);
    shows(&folder, "effect p.run", &["typical group", "offsets"], &[" n\n", "↑ dose"]);
    shows(&folder, "effect e.run", &[" x\n"], &[" n\n", "↑ c"]);
    shows(&folder, "effect e.run --parameter sigma", &["↑ c"], &[]);
    shows(&folder, "rootogram p.run --by dose", &["dose = 5"], &[]);
    shows(&folder, "effect s.run", &["↑ survival", "dose = 2", "Kaplan"], &[]);
    shows(&folder, "residuals p.run dose", &["normal quantile", "expected k", "↑ dose"], &[]);
    shows(&folder, "ppc p.run --stat zeros,q90 --by dose", &["zeros of k", "q90 of k"], &[]);
    shows(
        &folder,
        "forest p.run b --exp --no-caption --x-label ratio",
        &["exp(b[x])", "ratio"],
        &["Medians"],
    );

    let printed = folder.succeeds("mixwell effects b.run dose --format csv");
    let drawn = cells(&folder.read("b.csv"), ",range,", &["lower", "x", "upper"]).concat();
    let computed = cells(&printed, "", &["q5", "median", "q95"]).concat();
    assert!(drawn.len() == 9 && drawn.iter().zip(computed).all(|(a, b)| (a - b).abs() < 1e-12));
    let zeros = cells(&folder.read("d.csv"), "", &["k"]).iter().filter(|row| row[0] == 0.0).count();
    let first = &cells(&folder.read("p.csv"), ",bar,", &["x", "value"])[0];
    assert!(first[0] == 0.0 && (first[1].powi(2) - zeros as f64).abs() < 1e-9);

    folder.fails("mixwell plot rootogram s.run", "needs a model of counts");
    folder.fails("mixwell plot ppc s.run --stat mean", "censored data have no statistics");
    folder.fails("mixwell plot forest b.run --log y", "cannot be logarithmic");
    let estimated =
        folder.succeeds("mixwell estimate b.run 'b[factor(dose)5] - b[x:z]' --format csv");
    let each = cells(
        &folder.succeeds("mixwell summary b.run 'b[*5]' 'b[x:z]' --format csv"),
        "",
        &["mean"],
    );
    assert!((cells(&estimated, "", &["mean"])[0][0] - (each[0][0] - each[1][0])).abs() < 1e-12);
}
