//! No lost work: signals, full disks, lack of memory, and other processes at the same file.
#![cfg(unix)]

use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use mixwell::{Fit, Sampler};
use rand::RngExt;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::support::{Folder, stderr};

const NEVER: &str = "1000000000";

/// Starts a run that will not end by itself, and waits for its file.
fn start(folder: &Folder, out: &str, options: &[&str]) -> Child {
    let mut command =
        folder.command(&["sample", "groups.mw", "groups.csv", "--seed", "1", "--out", out]);
    let mut child =
        command.args(options).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    while !folder.path(out).exists() {
        assert!(
            child.try_wait().unwrap().is_none(),
            "{}",
            stderr(&child.wait_with_output().unwrap())
        );
        sleep(Duration::from_millis(2));
    }
    child
}

/// Resumes the run to a little past its longest chain, and compares it with one that never stopped.
fn assert_resumes_exactly(folder: &Folder, name: &str) {
    let stopped = Fit::open(folder.path(name)).unwrap();
    assert!(stopped.is_partial());
    let draws = Some(stopped.chains().iter().map(|chain| chain.len()).max().unwrap_or(0) + 10);
    let unbroken = Sampler::new(stopped.model().unwrap().clone(), stopped.options().clone());
    let unbroken = unbroken.run_to(draws).unwrap();
    Sampler::resume_file(folder.path(name)).unwrap().run_to(draws).unwrap();
    let resumed = Fit::open(folder.path(name)).unwrap();
    assert!((0..resumed.specification().width()).all(|at| resumed.draws(at) == unbroken.draws(at)));
}

const ENDLESS: [&str; 6] = ["--draws", "1000000", "--thin", "100", "--threads", "1"];

/// `KILLS=200` is the full test.
#[test]
fn a_run_killed_at_a_random_moment_resumes_exactly() {
    let kills = std::env::var("KILLS").map_or(6, |kills| kills.parse().unwrap());
    let folder = Folder::with_groups();
    mixwell::parallel::map(6, 0..kills, |kill: usize| {
        let name = format!("{kill}.run");
        let mut child = start(
            &folder,
            &name,
            &[&ENDLESS[..4], &["--warmup", ["100", "20000"][kill % 2]]].concat(),
        );
        sleep(Duration::from_millis(mixwell::mcmc::chain_rng(1, kill).random_range(0..1300)));
        child.kill().unwrap();
        child.wait().unwrap();
        assert_resumes_exactly(&folder, &name);
    });
}

#[test]
fn a_run_can_be_read_but_not_written_as_it_goes_and_ctrl_c_keeps_its_draws() {
    let folder = Folder::with_groups();
    let child = start(&folder, "run", &ENDLESS);
    let (draws, started) =
        (|| Fit::open(folder.path("run")).unwrap().total_draws(), Instant::now());
    while draws() == 0 && started.elapsed().as_secs() < 60 {
        sleep(Duration::from_millis(50));
    }
    let summary = folder.shell("mixwell summary run");
    let refusals = ["mixwell resume run", "mixwell sample groups.mw groups.csv --force --out run"];
    let refusals = refusals.map(|script| stderr(&folder.shell(script)));
    let seen = draws();
    folder.succeeds(&format!("kill -INT {}", child.id()));
    let output = child.wait_with_output().unwrap();

    assert!(
        summary.status.success() && crate::support::stdout(&summary).contains("The run is partial")
    );
    assert!(
        refusals.iter().all(|said| said.contains("another process is writing")),
        "{refusals:?}"
    );
    assert_eq!(output.status.signal(), Some(SIGINT));
    assert!(draws() >= seen && stderr(&output).contains(&format!("it has {} of", draws())));
    assert_resumes_exactly(&folder, "run");
}

#[test]
fn a_stop_in_warm_up_leaves_a_run_to_resume() {
    let folder = Folder::with_groups();
    let child = start(&folder, "run", &["--warmup", NEVER]);
    folder.succeeds(&format!("kill -TERM {}", child.id()));
    assert_eq!(child.wait_with_output().unwrap().status.signal(), Some(SIGTERM));
    folder.fails("mixwell summary run", "`mixwell resume run` finishes it");
}

#[test]
fn a_full_disk_stops_the_run_and_keeps_what_was_saved() {
    let folder = Folder::with_groups();
    let endless = format!("mixwell sample groups.mw groups.csv --seed 1 {}", ENDLESS.join(" "));
    folder.fails(&format!("ulimit -f 6; {endless} --out run"), "`mixwell resume run`");
    assert_resumes_exactly(&folder, "run");
    if cfg!(target_os = "linux") {
        folder.fails("mixwell summary run > /dev/full", "cannot write to standard output");
    }
}

/// Signals `child`, and checks that it dies of that and leaves nothing hidden behind.
#[track_caller]
fn assert_ends_by(signal: i32, mut child: Child, folder: &Folder) {
    // Closing its input would end it in another way.
    let _input = child.stdin.take();
    folder.succeeds(&format!("kill -{signal} {}", child.id()));
    assert_eq!(child.wait().unwrap().signal(), Some(signal));
    assert!(!has_hidden(folder), "{:?}", folder.names());
}

fn has_hidden(folder: &Folder) -> bool {
    folder.names().iter().any(|name| name.starts_with('.'))
}

#[test]
fn a_signal_ends_an_iteration_that_would_not_and_removes_the_unfinished_file() {
    let folder = Folder::with_groups();
    let endless = format!("heatbath hybrid {NEVER} 0.001");
    for signal in [SIGINT, SIGTERM] {
        let args = ["sample", "groups.mw", "groups.csv", "--warmup", "0", "--sampler", &endless];
        let mut child = folder.command(&args).stderr(Stdio::null()).spawn().unwrap();
        while !has_hidden(&folder) {
            assert!(child.try_wait().unwrap().is_none());
            sleep(Duration::from_millis(2));
        }
        assert_ends_by(signal, child, &folder);
    }
}

#[test]
fn a_signal_is_heard_while_a_table_is_read() {
    let folder = Folder::new();
    let mut child = folder.command(&["fit", "y ~ x", "-"]).stdin(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so the program is reading by the time that this returns.
    let rows = format!("x,y\n{}", "1,2\n".repeat(100_000));
    child.stdin.as_mut().unwrap().write_all(rows.as_bytes()).unwrap();
    assert_ends_by(SIGINT, child, &folder);
}

#[test]
fn an_export_that_is_stopped_leaves_nothing_hidden() {
    let folder = Folder::new();
    folder.write("wide.mw", String::from_iter((0..500).map(|i| format!("x{i} ~ normal(0, 1)\n"))));
    folder.succeeds("mixwell sample wide.mw --draws 20 --warmup 20 --out run");
    for out in ["draws.zarr", "draws.csv"] {
        let mut child = folder.command(&["export", "run", out]).spawn().unwrap();
        // It may finish first.
        while child.try_wait().unwrap().is_none() {
            if has_hidden(&folder) {
                folder.succeeds(&format!("kill -TERM {}", child.id()));
                break;
            }
        }
        let status = child.wait().unwrap();
        assert!(status.signal() == Some(SIGTERM) || folder.path(out).exists(), "{status}");
        assert!(!has_hidden(&folder), "{:?}", folder.names());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn running_out_of_memory_is_an_error_and_not_an_abort() {
    let folder = Folder::new();
    folder.write("big.mw", "s ~ exponential(1); x[1:300000] ~ normal(0, s)");
    let sample = "mixwell sample big.mw --draws 4 --warmup 2 --chains 2 --seed 1 --force --out run";
    let starts = |megabytes: &usize| {
        folder.shell(&format!("ulimit -v {}; mixwell --version", megabytes << 10)).status.success()
    };
    let least = (20..).step_by(5).find(starts).unwrap();
    for more in [0, 5, 10, 20, 40, 60, 80] {
        let limit = (least + more) << 10;
        let output = folder.shell(&format!("ulimit -v {limit}; {sample}"));
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && said.contains("memory"),
            "{:?}: {said}",
            output.status
        );
    }
}
