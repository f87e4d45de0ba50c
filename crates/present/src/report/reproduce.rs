//! The commands that make a run again.

use std::path::Path;

use maud::{Markup, html};
use mixwell_data::Table;
use mixwell_run::text::shell_word;
use mixwell_run::{Fit, Options};

/// The name of the data's file. Its folder is nothing to a reader, and may say who the author is.
fn file_name(table: &Table) -> String {
    let name = Path::new(table.source()).file_name().unwrap_or_default().to_string_lossy();
    if name.contains('.') && !name.starts_with('-') { name.into() } else { "data.csv".into() }
}

/// The `sample` command for `chains` of the run, which share a seed and have consecutive streams.
fn sample(fit: &Fit, seed: u64, first_chain: usize, chains: usize, out: &str) -> String {
    let (specification, usual) = (fit.specification(), Options::default());
    let Options { draws, warmup, thin, sampler, target_accept, init, .. } = fit.options();
    let mut words = vec!["mixwell sample model.mw".to_owned()];
    words.extend(fit.table().map(|table| shell_word(&file_name(table))));
    let unless = |value: usize, usual: usize| (value != usual).then(|| value.to_string());
    let options = [
        ("--seed", Some(seed.to_string())),
        ("--chains", unless(chains, usual.chains)),
        ("--first-chain", unless(first_chain, usual.first_chain)),
        ("--draws", draws.map(|draws| draws.to_string())),
        ("--warmup", warmup.map(|warmup| warmup.to_string())),
        ("--thin", unless(*thin, usual.thin)),
        ("--sampler", sampler.as_deref().map(shell_word)),
        ("--target-accept", target_accept.map(|rate| rate.to_string())),
        ("--init", init.as_deref().map(shell_word)),
    ];
    words
        .extend(options.into_iter().filter_map(|(name, value)| Some(format!("{name} {}", value?))));
    words.extend(specification.prior_only.then(|| "--prior-only".into()));
    words.extend(specification.drop_missing.then(|| "--drop-missing".into()));
    if let Some(rules) = fit.table().map(Table::rules) {
        let marks = rules.missing.as_ref().map(|marks| shell_word(&marks.join(",")));
        words.extend(marks.map(|marks| format!("--missing {marks}")));
        words
            .extend(rules.encoding.as_ref().map(|name| format!("--encoding {}", shell_word(name))));
    }
    words.push(format!("--out {out}"));
    words.join(" ")
}

fn commands(fit: &Fit) -> Vec<String> {
    let chains: Vec<_> = fit.chains.iter().map(|chain| chain.identity).collect();
    let jobs: Vec<_> =
        chains.chunk_by(|a, b| a.seed == b.seed && a.stream + 1 == b.stream).collect();
    let mut commands = Vec::new();
    let mut parts = Vec::new();
    for (job, number) in jobs.iter().zip(1..) {
        let out = if jobs.len() == 1 { "again.run".into() } else { format!("part-{number}.run") };
        commands.push(sample(fit, job[0].seed, job[0].stream, job.len(), &out));
        parts.push(out);
    }
    if parts.len() > 1 {
        commands.push(format!("mixwell merge {} --out again.run", parts.join(" ")));
    }
    if !fit.goal.automatic && fit.options().draws != Some(fit.goal.draws) {
        commands.push(format!("mixwell resume again.run --draws {}", fit.goal.draws));
    }
    commands.push("mixwell report again.run".into());
    commands
}

pub(super) fn recipe(fit: &Fit) -> Markup {
    let version = env!("CARGO_PKG_VERSION");
    if fit.is_classic() {
        let Options { seed, sampler, .. } = fit.options();
        return html! {
            p { "This is a log of the classic commands. Give " code { "dist-spec" } " the formulas above, and "
                code { "data-spec" } " any data. With the seed and the last operations that the log records:" }
            pre {
                "rand-seed log " (seed.unwrap_or(1)) "\n"
                @if let Some(sampler) = sampler { "mc-spec log " (sampler) "\n" }
                "dist-mc log " (fit.draws_per_chain())
            }
            p.aside { "This page was made by mixwell " (version) "." }
        };
    }
    html! {
        p { "Save the model above as " code { "model.mw" } ", and run:" }
        pre #commands { (commands(fit).join("\n")) }
        @if let Some(table) = fit.table() {
            p { "The data are " (table.rows()) " rows of " code { (file_name(table)) } ". The run file holds the "
                (table.columns().len()) " columns that the model uses; this page holds only what its pictures show." }
        }
        p.aside { "This page was made by mixwell " (version) ". One version on one instruction set gives the \
                   same draws on any number of threads." }
    }
}
