//! `sample`, `summary`, `estimate` and `merge`, as they look from a shell.

use crate::support::{Folder, GROUPS_DATA, GROUPS_MODEL, stderr, stdout};

const SAMPLE: &str = "mixwell sample groups.mw groups.csv --seed 1 --draws 50";
const HEADER: &str = "variable,mean,sd,q5,median,q95,mcse_mean,ess_bulk,ess_tail,rhat";

#[test]
fn a_default_run_says_what_it_did_and_takes_a_new_name() {
    let folder = Folder::with_groups();
    for name in ["groups.run", "groups-2.run"] {
        let output = folder.shell("mixwell sample groups.mw groups.csv --seed 3");
        let (table, said) = (stdout(&output), stderr(&output));
        assert!(
            output.status.success() && table.contains("theta[D]") && table.contains("Converged")
        );
        assert!(said.starts_with("observed: y") && said.contains("seed: 3") && said.contains(name));
        assert_eq!(table, folder.succeeds(&format!("mixwell summary {name}")));
    }
    assert_eq!(folder.names(), ["groups-2.run", "groups.csv", "groups.mw", "groups.run"]);
}

#[test]
fn csv_and_json_carry_nothing_but_the_table() {
    let folder = Folder::with_groups();
    let csv = folder.succeeds(&format!("{SAMPLE} --out run --format csv"));
    assert_eq!((csv.lines().next(), csv.lines().count()), (Some(HEADER), 7));
    let json = folder.succeeds("mixwell summary run tau --format json");
    let mean = csv.lines().nth(2).unwrap().split(',').nth(1).unwrap();
    assert!(
        json.starts_with(&format!("[\n  {{\"variable\": \"tau\", \"mean\": {mean}, ")),
        "{json}"
    );
    assert!(json.ends_with("}\n]\n") && mean.len() > 12);
    let estimates = folder.succeeds("mixwell estimate run tau 'mu > 100' --format csv");
    assert_eq!(
        estimates.lines().take(2).collect::<Vec<_>>(),
        [HEADER, csv.lines().nth(2).unwrap()]
    );
    assert!(estimates.contains("\nmu > 100,0,0,"), "{estimates}");
    folder.fails("mixwell summary run 'theta[E]'", "it has `theta[A]`");
}

#[test]
fn slips_in_the_arguments_are_named() {
    let folder = Folder::with_groups();
    folder.fails("mixwell sample groups.csv groups.mw", "the model comes first");
    folder.fails("mixwell sample 'y ~ site' groups.csv", "mixwell fit 'y ~ site'");
    folder.fails(&format!("{SAMPLE} --out . --force"), "is a folder");
    folder.fails(&format!("{SAMPLE} --out -"), "needs a file");
    let output = folder.shell(&format!("{SAMPLE} --out run; mixwell estimate run 'log(mu - 1)'"));
    assert!(output.status.success() && stderr(&output).contains("infinite or undefined"));
}

#[test]
fn a_model_s_file_may_be_saved_as_any_editor_does() {
    let folder = Folder::with_groups();
    let text = GROUPS_MODEL.replace("mu", "größe").replace('\n', "\r\n");
    let marked = format!("\u{feff}{text}");
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin: Vec<u8> = text.chars().map(|c| c as u8).collect();
    let clean = folder.succeeds(&format!("{SAMPLE} --format csv")).replace("mu,", "größe,");
    for bytes in [marked.into_bytes(), utf16, latin] {
        folder.write("groups.mw", bytes);
        assert_eq!(folder.succeeds(&format!("{SAMPLE} --format csv")), clean);
    }
}

#[test]
fn only_a_run_that_judges_itself_exits_on_its_verdict() {
    let folder = Folder::with_groups();
    let hopeless = "mixwell sample groups.mw groups.csv --seed 1 --sampler 'metropolis 0.001'";
    let output = folder.shell(&format!("{hopeless} --out run"));
    assert_eq!(output.status.code(), Some(3));
    assert!(stderr(&output).contains("the cap of 16000 draws"));
    let summary = folder.succeeds("mixwell summary run");
    assert!(summary.contains("Not converged") && summary.contains("acceptance"), "{summary}");
    assert!(folder.succeeds(&format!("{hopeless} --draws 100")).contains("Not converged"));
}

#[test]
fn a_long_table_is_abridged_only_for_people() {
    let folder = Folder::new();
    folder.write("wide.mw", "x[1:500] ~ normal(0, 1)\nlast ~ normal(0, 1)");
    let table = folder.succeeds("mixwell sample wide.mw --draws 20 --out run");
    assert!(
        table.lines().count() < 30 && table.contains("\nlast") && table.contains("all 501 rows")
    );
    assert_eq!(folder.succeeds("mixwell summary run --format csv").lines().count(), 502);
}

#[test]
fn no_output_replaces_an_input() {
    let folder = Folder::with_groups();
    folder.succeeds(&format!("ln -s groups.csv soft; ln groups.mw hard; {SAMPLE} --out run"));
    for out in ["groups.csv", "./groups.mw", "soft", "hard"] {
        folder.fails(&format!("{SAMPLE} --force --out {out}"), "would replace the input");
    }
    folder.fails(
        "mixwell sample groups.mw - --force --out soft < groups.csv",
        "would replace the input",
    );
    folder.fails("mixwell merge run --force --out run", "would replace the input");
    folder.fails("mixwell resume groups.csv", "not a mixwell run file");
    assert_eq!(
        (&*folder.read("groups.mw"), &*folder.read("groups.csv")),
        (GROUPS_MODEL, GROUPS_DATA)
    );
}

#[test]
fn a_file_is_replaced_only_by_force_and_by_a_run_that_starts() {
    let folder = Folder::with_groups();
    folder.write("old", "precious");
    folder.write("impossible.mw", "x ~ normal(0, 1)\ntarget += log(-1 - x^2)");
    folder.fails(&format!("{SAMPLE} --out old"), "use --force");
    folder.fails("mixwell sample impossible.mw --out old --force", "target += log");
    folder.fails(&format!("{SAMPLE} --out missing/run"), "cannot write missing/run");
    assert_eq!(folder.read("old"), "precious");
    assert_eq!(folder.names(), ["groups.csv", "groups.mw", "impossible.mw", "old"]);
    folder.succeeds(&format!(
        "ln -s old link; {SAMPLE} --out link --force; test -L link; mixwell summary old"
    ));
}

#[test]
fn requests_past_the_limits_are_refused_in_little_memory() {
    let folder = Folder::with_groups();
    for (options, words) in [
        ("--draws 0", "--draws must be from 1"),
        ("--draws 18446744073709551615", "--draws must be from 1"),
        ("--draws 1000000000", "numbers that a run can keep"),
        ("--draws 50000000", "not enough memory"),
        ("--chains 1000000000000", "--chains must be from 1 to 1000"),
        ("--first-chain 18446744073709551615", "--first-chain must be"),
        ("--thin 0", "--thin must be"),
        ("--target-accept 80", "between 0 and 1"),
    ] {
        folder.fails(
            &format!("ulimit -v 1000000; mixwell sample groups.mw groups.csv {options}"),
            words,
        );
    }
    assert_eq!(folder.names(), ["groups.csv", "groups.mw"]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::with_groups();
    for args in [
        &["sample", "groups.mw", "groups.csv", "--draws", "20", "--out", "run"][..],
        &["summary", "run"],
        &["summary", "run", "--format", "csv"],
        &["completions", "bash"],
        &["--help"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status =
            folder.command(args).stdout(writer.try_clone().unwrap()).stderr(writer).status();
        assert!(status.unwrap().success(), "{args:?}");
    }
}

#[test]
fn a_job_array_merges_into_the_run_of_one_process() {
    let folder = Folder::with_groups();
    folder.succeeds(&format!(
        "for job in 1 3; do {SAMPLE} --chains 2 --first-chain $job --out $job.run; done
         mixwell merge 3.run 1.run --out all.run; {SAMPLE} --out one.run
         for run in all one; do mixwell resume $run.run --draws 80; mixwell export $run.run $run.csv; done
         cmp all.csv one.csv"
    ));
    folder.fails("mixwell merge all.run 3.run --out twice.run", "both hold chain 3 of seed 1");
}

#[test]
fn completions_know_each_command_s_options() {
    let folder = Folder::new();
    assert!(
        folder
            .succeeds("mixwell completions bash | tee script; bash -n script")
            .contains("--first-chain")
    );
}
