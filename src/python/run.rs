//! Runs a job in the core with the GIL released, and stops it on Ctrl-C.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use pyo3::prelude::*;

use crate::error::Result;
use crate::parallel::{self, Interrupt};

/// Below this many steps (a fraction of a millisecond), waking other threads costs more than it saves.
const SMALL_JOB_STEPS: usize = 200_000;
const POLL_INTERVAL: Duration = Duration::from_millis(40);

/// Runs `job`, which takes about `steps` simple steps, on as many workers as `threads()` says.
/// Counting cores is slow, so `threads` is called only for a job that can use them.
pub fn run<T: Send>(
    threads: &Bound<PyAny>,
    steps: usize,
    job: impl FnOnce(&Interrupt) -> Result<T> + Send,
) -> PyResult<T> {
    run_polling(threads, steps, |_| Ok(()), job)
}

/// Like [`run`], for a job that calls its second argument as each of its parts is done.
/// `progress`, if given, is called now and then with the number of parts done since it last was.
pub fn run_counting<T: Send>(
    threads: &Bound<PyAny>,
    steps: usize,
    progress: Option<Py<PyAny>>,
    job: impl FnOnce(&Interrupt, &(dyn Fn() + Sync)) -> Result<T> + Send,
) -> PyResult<T> {
    let unreported = AtomicUsize::new(0);
    let report = |py: Python| match &progress {
        Some(progress) => progress.call1(py, (unreported.swap(0, Ordering::Relaxed),)).map(drop),
        None => Ok(()),
    };
    let count = || _ = unreported.fetch_add(1, Ordering::Relaxed);
    let outcome = run_polling(threads, steps, report, |interrupt| job(interrupt, &count))?;
    report(threads.py()).map(|()| outcome)
}

/// Like [`run`], and calls `poll` now and then while a long job runs. An error from it stops the job.
fn run_polling<T: Send>(
    threads: &Bound<PyAny>,
    steps: usize,
    poll: impl Fn(Python) -> PyResult<()> + Sync,
    job: impl FnOnce(&Interrupt) -> Result<T> + Send,
) -> PyResult<T> {
    let py = threads.py();
    let interrupt = Interrupt::default();
    if steps < SMALL_JOB_STEPS {
        return Ok(py.detach(|| job(&interrupt))?);
    }
    // Taken with the GIL held, so that no other Python thread can fork while the pools are locked.
    let pool = parallel::pool(threads.call0()?.extract::<usize>()?.max(1))?;
    py.detach(|| {
        let mut outcome = None;
        let mut signal = Ok(());
        pool.in_place_scope(|scope| {
            // The sender hangs up when the job ends, however it ends.
            let (running, watcher) = channel::<()>();
            scope.spawn(|_| {
                let _running = running;
                outcome = Some(job(&interrupt));
            });
            // Only the calling thread can see signals, so it watches while the pool works.
            while signal.is_ok()
                && watcher.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout)
            {
                // A daemon thread may outlive the interpreter, and then `attach` may panic.
                let look = |py: Python| py.check_signals().and_then(|()| poll(py));
                signal = Python::try_attach(look).unwrap_or(Ok(()));
            }
            interrupt.raise();
        });
        signal?;
        Ok(outcome.expect("the scope waits for the job")?)
    })
}
