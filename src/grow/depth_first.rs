//! Grows every subtree to its end, the large ones as tasks of their own.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use super::{Grower, Node, Workspace};
use crate::parallel::{self, Reusable};
use crate::tree::{Builder, Mark};

/// What a task has grown, in preorder: its own nodes, or a subtree that it left to another task.
enum Piece {
    /// The number of a [`Worker`], and a run of its nodes.
    Nodes(usize, Range<Mark>),
    Task(usize),
}

/// Serves one task after another. Its nodes lie together, as many short lists would leave gaps in
/// memory that nothing could fill.
struct Worker<'a> {
    number: usize,
    workspace: Workspace<'a>,
    nodes: Builder,
}

pub fn grow(grower: &Grower, root: Node) -> Builder {
    let (n_tasks, results) = (AtomicUsize::new(1), Mutex::new(Vec::new()));
    let (n_workers, workers) = (AtomicUsize::new(0), Reusable::default());
    let new_worker = || Worker {
        number: n_workers.fetch_add(1, Ordering::Relaxed),
        workspace: grower.workspace(),
        nodes: Builder::new(grower.header.width()),
    };
    parallel::run_tasks((0, root), |(task, node), spawn| {
        let delegate = |node| {
            let task = n_tasks.fetch_add(1, Ordering::Relaxed);
            spawn((task, node));
            task
        };
        let pieces = workers.with_or(new_worker, |own| grow_subtree(grower, node, own, delegate));
        results.lock().unwrap_or_else(PoisonError::into_inner).push((task, pieces));
    });
    join(workers.into_buffers(), results.into_inner().unwrap_or_else(PoisonError::into_inner))
}

fn grow_subtree(
    grower: &Grower,
    root: Node,
    worker: &mut Worker,
    mut delegate: impl FnMut(Node) -> usize,
) -> Vec<Piece> {
    let Worker { number, workspace, nodes } = worker;
    let (mut pieces, mut start) = (Vec::new(), nodes.mark());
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
        nodes.push(split, grower.stats(&node, margin, workspace));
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
            pieces.extend([Piece::Nodes(*number, start..nodes.mark()), Piece::Task(task)]);
            start = nodes.mark();
        }
    }
    pieces.push(Piece::Nodes(*number, start..nodes.mark()));
    pieces
}

fn join(mut workers: Vec<Worker>, mut results: Vec<(usize, Vec<Piece>)>) -> Builder {
    results.sort_unstable_by_key(|&(task, _)| task);
    let (mut runs, mut pending) = (Vec::new(), vec![Piece::Task(0)]);
    while let Some(piece) = pending.pop() {
        match piece {
            Piece::Nodes(worker, run) => runs.push((worker, run)),
            Piece::Task(task) => pending.extend(results[task].1.drain(..).rev()),
        }
    }
    workers.sort_unstable_by_key(|worker| worker.number);
    let mut sources: Vec<_> = workers.into_iter().map(|worker| worker.nodes).collect();
    if runs.len() == 1 { sources.remove(0) } else { Builder::concat(sources, &runs) }
}

impl Grower<'_> {
    #[inline]
    fn is_worth_a_task(&self, node: &Node) -> bool {
        let plan = &self.dataset.plan;
        // A subtree reads its values once for each of its levels.
        node.may_split && plan.n_tasks(8 * plan.n_cells(node.rows.len(), plan.n_searched)) > 1
    }
}
