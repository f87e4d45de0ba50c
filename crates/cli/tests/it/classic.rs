//! The classic commands, run as the programs that `mixwell classic install` makes.

use crate::support::Folder;

/// A folder with the programs, and `line`: 40 cases of one input and one target.
struct Session(Folder);

const ON_PATH: &str = "PATH=$PWD/bin:$PATH\n";

impl Session {
    fn new() -> Self {
        let folder = Folder::new();
        folder.succeeds("mixwell classic install bin");
        folder.write("line", line().map(|(i, t)| format!("{i} {t}\n")).collect::<String>());
        Self(folder)
    }

    #[track_caller]
    fn run(&self, script: &str) -> String {
        self.0.succeeds(&format!("{ON_PATH}{script}"))
    }

    /// Each word of the output that is a number.
    #[track_caller]
    fn numbers(&self, script: &str) -> Vec<f64> {
        self.run(script).split([' ', '\n', ')', ',']).filter_map(|word| word.parse().ok()).collect()
    }

    #[track_caller]
    fn fails(&self, script: &str, words: &str) {
        self.0.fails(&format!("{ON_PATH}{script}"), words);
    }
}

fn line() -> impl Iterator<Item = (f64, f64)> {
    (0..40).map(|row| f64::from(row) / 20.0 - 1.0).map(|i| (i, 2.0 * i + (37.0 * i).sin()))
}

const LINE_MODEL: &str =
    "dist-spec log 'w~Normal(0,9)' 't~Normal(w i,1)'; data-spec log 1 1 / line .\n";

/// The posterior mean and variance of `w` in [`LINE_MODEL`], and its log evidence.
fn line_truth() -> [f64; 3] {
    let sum = |term: fn((f64, f64)) -> f64| line().map(term).sum::<f64>();
    let (precision, pull) = (1.0 / 9.0 + sum(|(i, _)| i * i), sum(|(i, t)| i * t));
    let twice_energy =
        40.0 * std::f64::consts::TAU.ln() + (9.0 * precision).ln() + sum(|(_, t)| t * t)
            - pull * pull / precision;
    [pull / precision, precision.recip(), -twice_energy / 2.0]
}

#[test]
fn every_program_has_help_and_is_the_same_through_mixwell() {
    let session = Session::new();
    let script = "
        for p in $(ls bin); do
            $p --help > a; mixwell classic $p --help | cmp - a; grep -q \"^Usage: $p\" a
        done";
    assert!(session.numbers(&format!("{script}; ls bin | wc -l"))[0] >= 24.0);
    assert_eq!(
        session.run("mixwell classic calc -2^2; mixwell classic install bin > /dev/null"),
        "-4\n"
    );
    session.fails("mixwell classic dist-nothing", "dist-spec");
    session.fails(
        "mkdir theirs; echo > theirs/series; mixwell classic install theirs",
        "is not mixwell's",
    );
}

#[test]
fn a_posterior_is_found_with_an_honest_standard_error() {
    let session = Session::new();
    let found = session.numbers(&format!(
        "{LINE_MODEL}mc-spec log metropolis 0.1; dist-mc log 21000; dist-est w log 1001:"
    ));
    let ([points, mean, error, sd], [truth, variance, _]) =
        (found[..].try_into().unwrap(), line_truth());
    assert_eq!(points, 20_000.0);
    assert!((mean - truth).abs() < 4.0 * error && (sd * sd / variance - 1.0).abs() < 0.2);
    // Such short steps need about 40 iterations for each independent draw.
    assert!((4.0..9.0).contains(&(error / (sd / points.sqrt()))));
    assert!(
        session
            .run("dist-est w log")
            .contains("NOTE: The standard error allows for autocorrelation")
    );
}

#[test]
fn annealing_and_evidence_agree_with_the_closed_form() {
    let session = Session::new();
    session.run(&format!("{LINE_MODEL}cp log ais; mc-spec log nuts"));
    session.run("mc-temp-sched ais 0.01:9; mc-spec ais AIS slice-1 2");
    let annealed = session.numbers("dist-mc ais 10000; dist-est w ais | grep 'Log of mean'");
    let chosen = session.numbers("dist-mc log 300; mixwell evidence log --format csv");
    for found in [annealed, chosen] {
        assert!(
            found[1] < 0.05 && (found[0] - line_truth()[2]).abs() < 4.0 * found[1],
            "{found:?}"
        );
    }
    assert!((session.numbers("mc-ais IM ais | tail -1")[1] - line_truth()[2]).abs() < 0.2);
    session.fails("mixwell summary ais", "importance weights");
    session.fails(
        "dist-spec log x^2 x; mc-spec log met; dist-mc log 9; mixwell evidence log",
        "proper",
    );
}

#[test]
fn the_library_reads_a_log() {
    let session = Session::new();
    session.run(&format!(
        "{LINE_MODEL}mc-spec log heatbath hybrid 2 auto:-0.3 slice-1 on w; dist-mc log 2000"
    ));
    let summary = session.run("mixwell summary log");
    assert!(
        summary.contains("hybrid 2 auto:-0.3") && summary.contains("slice-1 on w"),
        "{summary}"
    );
    let exported = session.numbers("mixwell export log - | cut -d, -f4");
    let tabled = session.numbers("dist-tbl w log");
    assert!(
        exported.len() == 2_000
            && exported.iter().zip(tabled).all(|(a, b)| (a - b).abs() < 1e-8 * a.abs())
    );
    session.fails("mixwell resume log", "dist-mc");
}

#[test]
fn a_run_in_parts_or_from_a_copy_is_the_run_at_once() {
    let session = Session::new();
    let script = "
        dist-spec whole 'x^4+(y-x)^2'; mc-temp-sched whole 0.5; rand-seed whole 9
        mc-spec whole slevel 0.1 heatbath 0.9 hybrid -a 3:2 0.3 negate \
            met auto slice-1 1 -3 sim-temp neg-dir / opt2 sym
        cp whole parts; dist-mc whole 300 3; for n in 3 150 300; do dist-mc parts $n 3; done
        log-copy whole 0:99 copy; dist-mc copy 300 3
        for log in whole parts copy; do dist-tbl 'txyp0p1sIjre^f' $log > $log.txt; done
        cmp whole.txt parts.txt; cmp whole.txt copy.txt; wc -l < whole.txt";
    assert_eq!(session.numbers(script), [100.0]);
}

#[test]
fn logs_can_be_thinned_joined_and_filtered() {
    let session = Session::new();
    session.run("dist-spec log x^2; mc-temp-sched log 0.3; mc-spec log met rand-dir sim-temp; dist-mc log 60");
    assert_eq!(
        session.numbers("log-copy log 11:45%15 thin 2%5; dist-tbl t thin"),
        [2.0, 7.0, 12.0]
    );
    assert_eq!(session.numbers("dist-tbl x thin"), session.numbers("dist-tbl x log 11:45%15"));
    let start = session.numbers("dist-spec new x^4; log-append -b log new; dist-tbl x new 0");
    assert_eq!(start, session.numbers("dist-tbl x log 60"));
    let cold = session.numbers("mc-temp-filter log cold; dist-tbl x cold");
    assert!(
        cold.len() > 10 && cold == session.numbers("dist-tbl ix log | awk '$1 == 1 { print $2 }'")
    );
    session.fails("dist-spec two x+y; log-append log two", "different numbers of state variables");
    session.fails("log-copy log 1: log", "would replace the input");
}

#[test]
fn coupled_chains_meet_and_the_rest_is_copied() {
    let session = Session::new();
    let script = "
        for log in a b; do dist-spec $log x^2; done; dist-initial b x=4
        for log in a b; do mc-spec $log rgrid-met 1; done
        dist-mc a 300; dist-mc -c a b 300
        dist-tbl x a 300 b 300; dist-tbl k b 1:1 b 300";
    let found = session.numbers(script);
    assert!(found[0] == found[1] && found[2] >= 0.0 && found[3] == -1e-4, "{found:?}");
}

#[test]
fn quantities_follow_from_the_state() {
    let session = Session::new();
    session.0.write("two", "1 3\n100 5\n");
    let script = "
        dist-spec log c=2 'x^2/c' '(t-x i)^2'
        data-spec log 1 1 / two . / L+@x@ / -1x0.5; dist-initial log x=3
        dist-tbl 'i0@t0@1PElE0E1l@' log 0
        dist-grad-test log 0 | tail -1; dist-hist 'xt0@' 0 4 -2 log 0";
    let expected = [
        -1.0, 1.0, 2.0, -4.5, 21.5, 8.5, 4.5, 17.0, 16.0, 1.0, 0.0, 3.0, 13.0, 1.0, 0.333333, 3.0,
        0.666667,
    ];
    assert_eq!(session.numbers(script), expected);
    let script = "
        dist-spec log x^2/2; mc-spec log set-momentum 1 repeat 2 dynamic 1 1 plot
        dist-mc log 1 xp0";
    assert_eq!(session.numbers(script), [1.0, 0.5, 1.0, -0.5]);
}

#[test]
fn zero_times_anything_is_zero_in_a_chain_too() {
    let script = "
        dist-spec log 'x^2 + Theta(x)Sqrt(x)'; mc-spec log heatbath hybrid 3 0.3
        dist-initial log x=-1; dist-mc log 200; dist-tbl xE log";
    let rows = Session::new().numbers(script);
    assert!(
        rows.chunks(2)
            .filter(|row| row[0] < 0.0 && (row[1] / (row[0] * row[0]) - 1.0).abs() < 1e-7)
            .count()
            > 80
    );
}

#[test]
fn alternating_draws_of_data_and_updates_give_back_the_prior() {
    let session = Session::new();
    session.0.write("inputs", "0.5\n-1\n");
    let script = "
        dist-spec log 'w~Normal(3,1)' 't~Normal(w i,4)'; data-spec log 1 1 -n / inputs targets
        dist-gen log; mc-spec log gaussian-gibbs
        for n in $(seq 80); do dist-dgen log / targets; dist-mc log $n; done; dist-est w log";
    let [_, mean, error, sd] = session.numbers(script)[..] else { panic!("four figures") };
    assert!(
        (mean - 3.0).abs() < 4.0 * error && (sd - 1.0).abs() < 0.35,
        "{mean} ± {error}, sd {sd}"
    );
    let script =
        "dist-spec log x^4 0 -read-prior; printf '1 2\\n3' | dist-gen log 2; dist-tbl x log 0";
    assert_eq!(session.numbers(script), [1.0, 2.0, 3.0]);
}

#[test]
fn series_and_mean_give_the_textbook_figures() {
    let session = Session::new();
    assert_eq!(
        session.numbers("printf '0\\n2\\n\\n4 x\\n6' | series mvac 1"),
        [2.0, 4.0, 3.0, 2.0, 2e12_f64.sqrt().round() / 1e6, 5.0, 1.0, 0.6, 2.2]
    );
    let found = session.numbers("printf '1 2\\n3 6\\n' | mean -W -b");
    assert!((found[0] - 5.0).abs() < 1e-12 && (found[1] - 18.0_f64.sqrt() / 4.0).abs() < 1e-12);
    session.fails("printf '1\\n2,5\\n' | series m", "line 2");
    session.fails("printf '1 2\\n3\\n' | mean", "line 2");
}

#[test]
fn a_listed_specification_reads_back_as_itself() {
    let session = Session::new();
    let script = "
        dist-spec log x+y
        mc-spec log dynamic -r5 -a 3 repeat 2 tempered-hybrid 1.1 4:2:2 -0.2:-1 0:1 \
            slice-1 -r -s -3/2 1 0 1 end \
            slice-over 0 0 1 -3 nuts 1 on y met-1 auto slevel 0.1 hybrid 6/2:3 ^ \
            / gen2 rev firstq 0.3
        mc-spec log > first
        mc-spec log $(sed -n 's/^Method.*/\\//p; /^ /p' first); mc-spec log | cmp - first; cat first";
    let listing = session.run(script);
    assert!(
        listing.contains(
            "\n    slice-1 -r -s -3/2.000000 1.0000 0 1\n  end\n  slice-over 0 0.00000 1.0000 -3\n"
        ),
        "{listing}"
    );
}

#[test]
fn nothing_of_value_is_replaced_and_nothing_is_executed() {
    let session = Session::new();
    session.run(
        "dist-spec log x^2; mc-spec log met; dist-mc log 7; dist-spec log y^2; dist-spec log z^2",
    );
    assert_eq!(
        session.run("log-last log log~"),
        "log: Index of last record is -1\nlog~: Index of last record is 7\n"
    );
    session.fails("dist-spec line x^2", "left as it is");
    session.fails("log-copy log - line", "left as it is");
    session.fails("cp log~ other; cp line other~; dist-spec other x^2", "left as it is");
    assert_eq!(session.numbers("cat line other~ | wc -l"), [80.0]);

    session.0.write("theirs", [0x1a, 0xf4, b'd', 0].repeat(9));
    for command in
        ["dist-spec theirs x^2", "dist-mc theirs 5", "dist-tbl x theirs", "mixwell summary theirs"]
    {
        session.fails(command, "written by FBM itself");
    }
    session
        .fails("dist-spec log x^2 'x t'; data-spec log 0 1 -n / '%touch ran' .", "shell command");
    session.fails("dist-spec log 'Mine(x)'", "external programs");
    assert!(!session.0.path("ran").exists());
}

#[test]
fn mistakes_are_named() {
    let session = Session::new();
    session.run(LINE_MODEL);
    for (command, words) in [
        ("dist-mc log 5", "run mc-spec"),
        ("mc-spec log metropolis 0.1 hybird 3", "did you mean `hybrid`"),
        ("mc-spec log sim-temp; dist-mc log 5", "run mc-temp-sched"),
        ("data-spec log 0 1 / line .", "there is no `i`"),
        ("data-spec log 1 1 2 / line .", "line, line 1: the target"),
        ("dist-initial log x=1", "no state variable `x`"),
        ("dist-tbl w9 log", "no quantity `w9`"),
        ("dist-tbl w log 9:3", "not a range"),
        ("mc-spec log met; dist-mc log 5; dist-mc log 5", "already goes up to iteration 5"),
        ("dist-initial log w=1", "already holds iterations"),
        ("dist-mc log", "Usage: dist-mc"),
    ] {
        session.fails(command, words);
    }
    session.run("dist-mc log 20000; dist-tbl w log | head -1");
    let stuck = "dist-spec log 'Log(x-90)'; mc-spec log met; dist-mc log 9 2>&1";
    assert!(session.run(stuck).contains("energy is infinite or undefined"));
}
