//! Shares some jobs out among threads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use crate::Study;
use crate::error::Result;
use crate::study::STACK_BYTES;

impl Study {
    /// Does a job for each number below the count of `sizes`, the largest first, and gives the results in order.
    pub(crate) fn in_parallel<T: Send>(
        &self,
        sizes: &[f64],
        job: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (mut order, next) = (Vec::from_iter(0..sizes.len()), AtomicUsize::new(0));
        order.sort_by(|a, b| sizes[*b].total_cmp(&sizes[*a]));
        let work =
            || Vec::from_iter(std::iter::from_fn(|| order.get(next.fetch_add(1, Relaxed)).map(|&it| (it, job(it)))));
        let mut results = thread::scope(|scope| {
            // A thread that cannot start leaves its share to the others.
            let helpers =
                (1..self.thread_count().min(sizes.len())).map(|_| thread::Builder::new().stack_size(STACK_BYTES));
            let helpers: Vec<_> = helpers.filter_map(|helper| helper.spawn_scoped(scope, work).ok()).collect();
            let own = work();
            let others =
                helpers.into_iter().flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            Vec::from_iter(others.chain(own))
        });
        results.sort_by_key(|result| result.0);
        results.into_iter().map(|result| result.1).collect()
    }
}
