//! The data and the threads of the core's benchmarks.

use std::sync::Arc;

use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::ThreadPool;
use rtree_core::data::Targets;
use rtree_core::parallel;

pub const N_ROWS: usize = 100_000;

/// Whether each row lies in a sphere, with a tenth of the labels flipped.
pub fn noisy_sphere() -> (Array2<f32>, Targets) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let cells = Array2::from_shape_simple_fn((N_ROWS, 8), || random.random::<f32>());
    let is_inside = cells.rows().into_iter().map(|row| row.dot(&row) < 2.6);
    let labels = is_inside.map(|is_inside| u32::from(is_inside != random.random_bool(0.1)));
    let targets = Targets::Classes { labels: vec![labels.collect()], n_classes: vec![2] };
    (cells, targets)
}

pub fn all_cores() -> Arc<ThreadPool> {
    parallel::pool(std::thread::available_parallelism().unwrap().get()).unwrap()
}
