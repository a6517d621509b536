//! Private thread pools, and loops that use one only when they already run on it.
//!
//! Rayon's global pool hangs in a forked child, so nothing here touches it. Work that is called
//! outside [`pool`] simply runs on the calling thread, which is also the fastest way for small jobs.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};

/// A flag that another thread raises to stop a job.
#[derive(Debug, Default)]
pub struct Interrupt(AtomicBool);

impl Interrupt {
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn check(&self) -> Result<()> {
        if self.is_raised() {
            return Err(Error::Interrupted);
        }
        Ok(())
    }
}

/// A pool of `threads` workers that no other caller holds, so that no job waits for another's end.
pub fn pool(threads: usize) -> Result<Arc<ThreadPool>> {
    const POOLS_KEPT: usize = 4;
    static POOLS: Mutex<(u32, Vec<Arc<ThreadPool>>)> = Mutex::new((0, Vec::new()));

    let mut guard = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    let (process, pools) = &mut *guard;
    if *process != std::process::id() {
        // Pools inherited through fork() have no threads, and dropping one may wait on them.
        std::mem::forget(std::mem::take(pools));
        *process = std::process::id();
    }
    let mut idle = pools.iter().filter(|pool| Arc::strong_count(pool) == 1);
    if let Some(pool) = idle.find(|pool| pool.current_num_threads() == threads) {
        return Ok(Arc::clone(pool));
    }
    let builder =
        ThreadPoolBuilder::new().num_threads(threads).thread_name(|i| format!("rtree-{i}"));
    let pool = Arc::new(builder.build().map_err(|error| Error::Threads(error.to_string()))?);
    if pools.len() == POOLS_KEPT {
        pools.remove(0);
    }
    pools.push(Arc::clone(&pool));
    Ok(pool)
}

/// The workers of this thread's pool, or 1 outside a pool.
pub fn n_threads() -> usize {
    rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads())
}

/// Whether this thread belongs to a pool that has others to share work with.
pub fn is_available() -> bool {
    n_threads() > 1
}

/// Into how many tasks to divide a job that has at `most` so many parts.
pub fn n_tasks(most: usize) -> usize {
    if is_available() { most.clamp(1, 4 * rayon::current_num_threads()) } else { 1 }
}

/// Buffers that one task after another can use.
pub struct Reusable<T>(Mutex<Vec<T>>);

impl<T> Default for Reusable<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Reusable<T> {
    /// Lends `work` an idle buffer, or one that it has to `make`.
    pub fn with_or<R>(&self, make: impl FnOnce() -> T, work: impl FnOnce(&mut T) -> R) -> R {
        let idle = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found = idle().pop();
        let mut buffer = found.unwrap_or_else(make);
        let result = work(&mut buffer);
        idle().push(buffer);
        result
    }

    pub fn into_buffers(self) -> Vec<T> {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R
    where
        T: Default,
    {
        self.with_or(T::default, work)
    }
}

/// Replaces `items` with what `of` makes of each row, in parallel if there are very many.
#[inline(always)]
pub fn gather<T: Send>(rows: &[u32], items: &mut Vec<T>, of: impl Fn(usize) -> T + Sync) {
    const TASK_ROWS: usize = 1 << 15;
    items.clear();
    if rows.len() >= 2 * TASK_ROWS && is_available() {
        items.par_extend(rows.par_iter().with_min_len(TASK_ROWS).map(|&row| of(row as usize)));
    } else {
        items.extend(rows.iter().map(|&row| of(row as usize)));
    }
}

/// `work` applied to every item, with the results in the items' order.
pub fn map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync + Send,
) -> Vec<R> {
    map_if(true, items, work)
}

/// Like [`map`], but stays on this thread unless the job `is_large`.
pub fn map_if<T: Send, R: Send>(
    is_large: bool,
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync + Send,
) -> Vec<R> {
    if is_large && is_available() {
        let items: Vec<T> = items.into_iter().collect();
        items.into_par_iter().with_max_len(1).map(work).collect()
    } else {
        items.into_iter().map(work).collect()
    }
}

/// `work` applied to `0..count`, with the results in order, for jobs that are parallel themselves.
///
/// With [`map`], a thread that waits inside one job may start another, and so on without limit.
/// Here there are never more jobs under way than threads, which bounds their memory.
pub fn try_map_in_turn<R: Send>(
    count: usize,
    work: impl Fn(usize) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let shares = map(0..n_threads().min(count), |_| {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let results = turns.take_while(|&job| job < count).map(|job| Ok((job, work(job)?)));
        results.collect::<Result<Vec<_>>>()
    });
    let shares = shares.into_iter().collect::<Result<Vec<_>>>()?;
    let mut results: Vec<_> = shares.into_iter().flatten().collect();
    results.sort_unstable_by_key(|&(job, _)| job);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// Runs `first` and every task that it or its descendants pass to `spawn`, without recursion.
pub fn run_tasks<T: Send>(first: T, work: impl Fn(T, &mut dyn FnMut(T)) + Sync) {
    fn run<'a, T: Send + 'a>(
        scope: &rayon::Scope<'a>,
        task: T,
        work: &'a (impl Fn(T, &mut dyn FnMut(T)) + Sync),
    ) {
        work(task, &mut |next| scope.spawn(move |scope| run(scope, next, work)));
    }

    if is_available() {
        rayon::scope(|scope| run(scope, first, &work));
    } else {
        let mut pending = vec![first];
        while let Some(task) = pending.pop() {
            work(task, &mut |next| pending.push(next));
        }
    }
}
