//! Grows every subtree to its end, the large ones as tasks of their own.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use super::{Grower, Node, Workspace};
use crate::parallel::{self, Reusable};
use crate::tree::Builder;

/// What a task has grown, in preorder: its own nodes, or a subtree that it left to another task.
enum Piece {
    Nodes(Builder),
    Task(usize),
}

pub fn grow(grower: &Grower, root: Node) -> Builder {
    let (n_tasks, results) = (AtomicUsize::new(1), Mutex::new(Vec::new()));
    let workspaces = Reusable::default();
    parallel::run_tasks((0, root), |(task, node), spawn| {
        let delegate = |node| {
            let task = n_tasks.fetch_add(1, Ordering::Relaxed);
            spawn((task, node));
            task
        };
        let pieces = workspaces.with_or(
            || grower.workspace(),
            |workspace| grow_subtree(grower, node, workspace, delegate),
        );
        results.lock().unwrap_or_else(PoisonError::into_inner).push((task, pieces));
    });
    join(results.into_inner().unwrap_or_else(PoisonError::into_inner))
}

fn grow_subtree(
    grower: &Grower,
    root: Node,
    workspace: &mut Workspace,
    mut delegate: impl FnMut(Node) -> usize,
) -> Vec<Piece> {
    let new_run = || Builder::new(grower.header.width());
    let (mut pieces, mut run) = (Vec::new(), new_run());
    // Each delegated subtree's task, and how many nodes were pending after it.
    let (mut pending, mut delegated) = (vec![root], Vec::new());
    let is_parallel = parallel::is_available();
    while let Some(mut node) = pending.pop() {
        let first_child = pending.len();
        let may_delegate = is_parallel && grower.is_worth_a_task(&node);
        let choice = grower.examine(&mut node, workspace);
        let margin = choice.as_ref().map_or(0.0, |choice| choice.margin);
        let split =
            choice.and_then(|choice| grower.divide(&mut node, choice, workspace, &mut pending));
        run.push(split, grower.stats(&node, margin, workspace));
        pending[first_child..].reverse();

        if may_delegate {
            // This task keeps the first child, and any that are small.
            let mut place = first_child;
            while place + 1 < pending.len() {
                match grower.is_worth_a_task(&pending[place]) {
                    true => delegated.push((delegate(pending.remove(place)), place)),
                    false => place += 1,
                }
            }
        }
        while let Some((task, _)) = delegated.pop_if(|(_, n_after)| *n_after == pending.len()) {
            pieces
                .extend([Piece::Nodes(std::mem::replace(&mut run, new_run())), Piece::Task(task)]);
        }
    }
    pieces.push(Piece::Nodes(run));
    pieces
}

fn join(mut results: Vec<(usize, Vec<Piece>)>) -> Builder {
    results.sort_unstable_by_key(|&(task, _)| task);
    let (mut runs, mut pending) = (Vec::new(), vec![Piece::Task(0)]);
    while let Some(piece) = pending.pop() {
        match piece {
            Piece::Nodes(run) => runs.push(run),
            Piece::Task(task) => pending.extend(results[task].1.drain(..).rev()),
        }
    }
    if runs.len() == 1 { runs.remove(0) } else { Builder::concat(runs) }
}

impl Grower<'_> {
    #[inline]
    fn is_worth_a_task(&self, node: &Node) -> bool {
        let plan = &self.dataset.plan;
        // A subtree reads its values once for each of its levels.
        node.may_split && plan.n_tasks(8 * plan.n_cells(node.rows.len(), plan.n_searched)) > 1
    }
}
