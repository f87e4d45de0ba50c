//! The order of tasks, and which of them share a loop.
//!
//! A plan is a series of rounds. Each does its short tasks, then a loop for each length of long
//! vector. A task needs a new round only if it wants the whole result of a loop.

use super::select::Task;
use crate::tiles::BLOCK;

/// Tasks that run together: short ones once each, or long ones in a loop over `rows`.
pub(super) struct Group {
    pub rows: Option<usize>,
    pub tasks: Vec<usize>,
}

pub(super) fn order(tasks: &[Task]) -> Vec<Group> {
    let long = |task: &Task| task.rows.filter(|&rows| rows > BLOCK);
    // How many rounds must lie between an operand and its user.
    let gap = |operand: &Task, user: &Task| {
        usize::from(long(operand).is_some() && !(operand.writes_blocks() && user.reads_blocks()))
    };

    let mut round = vec![0; tasks.len()];
    for (i, task) in tasks.iter().enumerate() {
        round[i] =
            task.args.iter().map(|&arg| round[arg] + gap(&tasks[arg], task)).max().unwrap_or(0);
    }
    // A long vector is made as late as it can be, so that it joins its user's loop and is never stored.
    let mut latest = vec![usize::MAX; tasks.len()];
    for (i, task) in tasks.iter().enumerate().rev() {
        if long(task).is_some() && task.writes_blocks() && latest[i] != usize::MAX {
            round[i] = latest[i];
        }
        for &arg in &task.args {
            latest[arg] = latest[arg].min(round[i] - gap(&tasks[arg], task));
        }
    }

    // Scalar tasks take the even turns, so that they come in runs that one interpreter loop can do.
    let mut turn = vec![0; tasks.len()];
    for (i, task) in tasks.iter().enumerate().filter(|(_, task)| long(task).is_none()) {
        let ready =
            task.args.iter().filter(|&&arg| round[arg] == round[i]).map(|&arg| turn[arg]).max();
        let ready: usize = ready.unwrap_or(0);
        turn[i] = if task.is_free() {
            ready
        } else {
            ready + usize::from(ready.is_multiple_of(2) != task.is_scalar())
        };
    }

    let mut sorted: Vec<usize> = (0..tasks.len()).collect();
    let group = |&i: &usize| (round[i], long(&tasks[i]));
    sorted.sort_by_key(|i| (group(i), turn[*i]));
    let groups = sorted.chunk_by(|a, b| group(a) == group(b));
    groups.map(|members| Group { rows: group(&members[0]).1, tasks: members.to_vec() }).collect()
}
