//! The search: waves of ascents and scans, until they stop finding optima that matter.

use std::collections::VecDeque;

use rand::seq::IndexedRandom;

use super::ascent::{Optimum, Path, Start, ascend};
use super::normal::Normal;
use super::scan::scan;
use super::starts::{bridge, random_point, start};
use super::workers::{Worker, Workers};
use crate::auto::StartError;
use crate::auto::policy::search::{
    Budget, FIRST_WAVE, NEGLIGIBLE, RATION, WAVE, doubt, doubt_of_axes,
};
use crate::auto::policy::step_cost;
use crate::{ChainRng, LogDensity, Outlook};

/// About how many steps an ascent or a scan takes.
const STEPS: usize = 300;

/// An optimum that no earlier ascent reached.
pub struct Found {
    /// On the sketch, if there is one.
    optimum: Optimum,
    /// None if it was plainly negligible.
    pub normal: Option<Normal>,
    /// The ascents that have ended here.
    pub visits: usize,
    is_scanned: bool,
}

impl Found {
    /// Whether it is a contender without the benefit of much doubt. In many dimensions that doubt is large, and
    /// ascents that stall in the tails of one mode would keep the search going.
    fn is_likely(&self, least_log_mass: f64) -> bool {
        let floor = least_log_mass - NEGLIGIBLE;
        self.normal.as_ref().is_some_and(|own| {
            let most = own.most_log_mass().min(own.log_mass.max(own.least_log_mass) + NEGLIGIBLE);
            most >= floor
        })
    }
}

pub struct Search {
    budget: Budget,
    found: Vec<Found>,
    /// Starts that scans have suggested.
    leads: VecDeque<Start>,
    ascents: usize,
    /// The ascents made by the time that the last optimum that matters was found.
    last_news: usize,
    /// The log mass of the last optimum that made all before it negligible, and the ascents by then.
    /// What was spent on those counts for nothing.
    record: (f64, usize),
    scans: usize,
    is_rugged: bool,
    /// The solver's steps that each job may take.
    ration: Option<usize>,
}

/// The optima that may matter, the heaviest first, or `None` if the workers were stopped.
pub fn search(
    workers: &mut Workers,
    given: &[Option<f64>],
    rng: &mut ChainRng,
) -> Result<Option<Vec<(Normal, usize)>>, StartError> {
    let target = workers.target();
    let outlook = target.hints().map_or(Outlook::Unknown, |hints| hints.outlook());
    let budget = Budget::new(target.dim(), step_cost(target));
    let mut search = Search {
        budget,
        found: Vec::new(),
        leads: VecDeque::new(),
        ascents: 0,
        last_news: 0,
        record: (f64::NEG_INFINITY, 0),
        scans: 0,
        is_rugged: false,
        ration: None,
    };
    if given.iter().any(Option::is_some) {
        search.leads.push_back(Start::plain(given.to_vec(), Path::Direct));
    }

    loop {
        let is_first = search.ascents == 0;
        let starts = search.next_starts(workers.target(), rng);
        let known: Vec<&Optimum> = search.found.iter().map(|found| &found.optimum).collect();
        let job = |worker: &mut Worker, start| {
            worker.within(search.ration, |it| ascend(it, start, &known))
        };
        let Some(ends) = workers.map(starts, STEPS, rng, job) else { return Ok(None) };
        // A user should hear that their own start is no good.
        if let Err(error) = &ends[0]
            && is_first
            && given.iter().any(Option::is_some)
        {
            return Err(error.clone());
        }
        let ends: Vec<_> = ends.into_iter().flatten().flatten().collect();
        if is_first {
            search.leads.extend(bridge(&ends, workers.target()));
        }
        if search.take_in(ends, workers, rng).is_none() {
            return Ok(None);
        }
        if outlook == Outlook::Regular
            && search.leads.is_empty()
            && search.found.len() == 1
            && search.found[0].normal.is_some()
        {
            break;
        }
        if search.scan(workers, rng).is_none() {
            return Ok(None);
        }
        if search.is_over(outlook) {
            break;
        }
    }
    let mut contenders: Vec<_> = search
        .contenders()
        .filter_map(|found| Some((found.normal.clone()?, found.visits)))
        .collect();
    contenders.sort_by(|a, b| b.0.log_mass.total_cmp(&a.0.log_mass));
    // A target with no optimum, as an improper one has none, is left for the verdict to judge.
    if contenders.is_empty() {
        let target = workers.target();
        contenders.push((Normal::unit(&random_point(target, given, rng)?, target), 1));
    }
    Ok(Some(contenders))
}

impl Search {
    fn next_starts(&mut self, target: &mut dyn LogDensity, rng: &mut ChainRng) -> Vec<Start> {
        let size = if self.ascents == 0 { FIRST_WAVE } else { WAVE };
        let mut starts: Vec<Start> = self.leads.drain(..self.leads.len().min(size)).collect();
        // Leads come on top of the other starts.
        let parents: Vec<_> = self.contenders().map(|found| &found.optimum).collect();
        let counts = self.ascents..self.ascents + size;
        starts.extend(counts.map(|count| start(count, target, &parents, rng)));
        self.ascents += size;
        starts
    }

    /// Counts the optima that are known, and weighs the new ones.
    fn take_in(
        &mut self,
        mut ends: Vec<Optimum>,
        workers: &mut Workers,
        rng: &mut ChainRng,
    ) -> Option<()> {
        ends.retain(|end| end.log_mass().is_finite());
        ends.sort_by(|a, b| b.log_mass().total_cmp(&a.log_mass()));
        let (mut changed, mut strays) = (Vec::new(), Vec::new());
        for optimum in ends {
            match self.same_as(&optimum, workers.target().cheapest()) {
                None if !self.found.is_empty() => strays.push(optimum),
                known => changed.extend(self.add(optimum, known)),
            }
        }
        self.set_ration(workers.target());
        let ration = self.ration;
        let polish =
            |worker: &mut Worker, stray: Optimum| worker.within(ration, |it| stray.polished(it));
        for optimum in workers.map(strays, STEPS / 2, rng, polish)? {
            let known = self.same_as(&optimum, workers.target().cheapest());
            changed.extend(self.add(optimum, known));
        }
        self.set_ration(workers.target());
        changed.sort_unstable();
        changed.dedup();
        let masses = self.found.iter().map(|found| found.optimum.log_mass());
        let floor =
            masses.fold(f64::NEG_INFINITY, f64::max) - doubt_of_axes(workers.target().dim());
        // A sketch misjudges the gap between two optima by a share of their height.
        let floor = floor - workers.target().sketch().map_or(0.0, |_| 0.02 * floor.abs());
        changed.retain(|&at| self.found[at].optimum.log_mass() > floor);

        let weigh = |worker: &mut Worker, optimum: Optimum| {
            Normal::around(&optimum.refined(worker)?, worker)
        };
        let optima = changed.iter().map(|&at| self.found[at].optimum.clone()).collect();
        for (&at, normal) in changed.iter().zip(workers.map(optima, STEPS / 4, rng, weigh)?) {
            (self.found[at].normal, self.found[at].is_scanned) = (normal, false);
        }
        if changed.iter().any(|&at| self.found[at].is_likely(self.least_log_mass())) {
            self.last_news = self.ascents;
        }
        if self.least_log_mass() > self.record.0 + NEGLIGIBLE + doubt(workers.target().dim()) {
            (self.record, self.scans) = ((self.least_log_mass(), self.ascents), 0);
        }
        Some(())
    }

    fn set_ration(&mut self, target: &mut dyn LogDensity) {
        let optima = self.found.iter().map(|found| &found.optimum);
        let heaviest = optima.max_by(|a, b| a.log_mass().total_cmp(&b.log_mass()));
        let Some((heaviest, before)) = heaviest.zip(target.meter().map(|it| it.steps())) else {
            return;
        };
        target.set_knobs(&heaviest.knobs);
        target.value(&heaviest.x);
        self.ration = target.meter().map(|it| RATION * (it.steps() - before).max(1));
    }

    /// Records the end of an ascent, and gives its place if it has to be weighed.
    fn add(&mut self, optimum: Optimum, known: Option<usize>) -> Option<usize> {
        let Some(at) = known else {
            self.found.push(Found { optimum, normal: None, visits: 1, is_scanned: false });
            return Some(self.found.len() - 1);
        };
        let found = &mut self.found[at];
        found.visits += 1;
        // An ascent may have stopped short of where a later one gets to.
        let is_better = optimum.log_mass() > found.optimum.log_mass() + doubt(optimum.x.len());
        is_better.then(|| found.optimum = optimum).map(|()| at)
    }

    /// The known optimum that `new` is, among the few that are nearest to it.
    fn same_as(&self, new: &Optimum, target: &mut dyn LogDensity) -> Option<usize> {
        let distance = |Found { optimum: old, .. }: &Found| -> f64 {
            let gaps = new.x.iter().zip(&old.x).zip(new.scale.iter().zip(&old.scale));
            gaps.map(|((a, b), (s, t))| (a - b).powi(2) / (s * t)).sum()
        };
        let mut nearest: Vec<(f64, usize)> = self.found.iter().map(distance).zip(0..).collect();
        nearest.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut nearest = nearest.into_iter().take(3).map(|(_, at)| at);
        nearest.find(|&at| is_one_mode(&self.found[at].optimum, new, target))
    }

    /// Scans from the heaviest optima that matter and have not had a scan.
    fn scan(&mut self, workers: &mut Workers, rng: &mut ChainRng) -> Option<()> {
        let least = self.least_log_mass();
        let mass = |at: usize| self.found[at].normal.as_ref().map_or(f64::NAN, |own| own.log_mass);
        let is_due =
            |&at: &usize| !self.found[at].is_scanned && self.is_contender(&self.found[at], least);
        let mut due: Vec<usize> = (0..self.found.len()).filter(is_due).collect();
        due.sort_by(|&a, &b| mass(b).total_cmp(&mass(a)));
        // The best optima of a rugged target may all share one mistake, which no scan from them mends.
        let others: Vec<usize> = (0..self.found.len())
            .filter(|&at| !self.found[at].is_scanned && !due.contains(&at))
            .collect();
        if let Some(&other) = others.choose(rng).filter(|_| self.is_rugged && !due.is_empty()) {
            due.insert(1, other);
        }
        due.truncate(2.min(self.budget.scans.saturating_sub(self.scans)));

        let optima = due.iter().map(|&at| &self.found[at].optimum).collect();
        let job = |worker: &mut Worker, from| {
            worker.within(self.ration, |it| scan(it, from, &self.budget))
        };
        for (at, (leads, was_rugged)) in due.into_iter().zip(workers.map(optima, STEPS, rng, job)?)
        {
            self.found[at].is_scanned = true;
            self.scans += if was_rugged { 4 } else { 1 };
            self.is_rugged |= was_rugged;
            // The best of each new scan come before what is left of the old ones.
            let (soon, later) = (WAVE / 2, &mut leads.into_iter());
            later.take(soon).for_each(|lead| self.leads.push_front(lead));
            self.leads.extend(later);
        }
        Some(())
    }

    fn is_over(&self, outlook: Outlook) -> bool {
        let kind =
            if self.found.len() > 1 { 2 } else { usize::from(outlook == Outlook::Multimodal) };
        let patience = self.budget.patience[kind];
        // While some optimum has been reached only once, others like it may not have been at all.
        let least = self.least_log_mass();
        let is_lone = |found: &Found| found.visits == 1 && found.is_likely(least);
        let is_saturated = self.leads.is_empty() && !self.found.iter().any(is_lone);
        let quiet = self.ascents - self.last_news;
        self.ascents >= self.budget.most + self.record.1.min(2 * self.budget.most)
            || quiet >= if is_saturated { patience } else { 3 * patience }
            || self.found.is_empty() && self.ascents > FIRST_WAVE
    }

    /// A lower bound on the log mass of the target.
    fn least_log_mass(&self) -> f64 {
        let normals = self.found.iter().filter_map(|found| found.normal.as_ref());
        normals.map(|normal| normal.least_log_mass).fold(f64::NEG_INFINITY, f64::max)
    }

    fn is_contender(&self, found: &Found, least_log_mass: f64) -> bool {
        found.normal.as_ref().is_some_and(|own| own.most_log_mass() >= least_log_mass - NEGLIGIBLE)
    }

    fn contenders(&self) -> impl Iterator<Item = &Found> {
        let least = self.least_log_mass();
        self.found.iter().filter(move |found| self.is_contender(found, least))
    }
}

/// Whether no dip lies on the line between two optima, and neither is a narrow peak on the other.
fn is_one_mode(known: &Optimum, new: &Optimum, target: &mut dyn LogDensity) -> bool {
    target.set_knobs(&new.knobs);
    let plain = target.plain(&new.x);
    target.set_knobs(&known.knobs);
    let end = target.centred(&plain);
    let mut value = |share: f64| {
        target
            .value(&known.x.iter().zip(&end).map(|(a, b)| a + share * (b - a)).collect::<Vec<_>>())
    };
    let (first, last) = (value(0.0), value(1.0));
    // Shares in no simple ratio cannot all fall on the peaks of something periodic.
    let has_dip = [0.53, 0.21, 0.83, 0.04, 0.97]
        .into_iter()
        .any(|share| value(share) < first.min(last) - 1.0);
    let margin = doubt(end.len());
    let (higher, heavier) = (last - first, new.log_mass() - known.log_mass());
    // If the lower is also much the lighter, it is only an ascent that stopped short.
    let is_spike =
        higher.abs() > margin && heavier * higher.signum() < NEGLIGIBLE.min(higher.abs() - margin);
    last.is_finite() && !has_dip && !is_spike
}
