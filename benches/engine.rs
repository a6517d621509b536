//! The engine's stages on noisy rows, on all cores: impurity, encoding, search, growth, prediction.

mod shared;

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use rtree_core::criterion::impurity_of;
use rtree_core::data::{Matrix, Rows};
use rtree_core::grow::{Dataset, Grower, grow};
use rtree_core::parallel::Interrupt;
use rtree_core::params::{Impurity, Params, Tuning};
use shared::{N_ROWS, all_cores, noisy_sphere};

fn impurity(criterion: &mut Criterion) {
    let class_weights: Vec<f64> = (1..=20).map(f64::from).collect();
    for impurity in [Impurity::Gini, Impurity::Entropy, Impurity::ClassificationError] {
        criterion.bench_function(&format!("impurity/{impurity:?}"), |timer| {
            timer.iter(|| impurity_of(impurity, black_box(&class_weights)));
        });
    }
}

fn engine(criterion: &mut Criterion) {
    let (cells, targets) = noisy_sphere();
    let (matrix, rows) = (Matrix::F32(cells.view()), &Rows::new(N_ROWS, None).unwrap());
    let (pool, stop) = (all_cores(), &Interrupt::default());
    let mut group = criterion.benchmark_group("engine");
    group.sample_size(10);
    let mut bench = |name: &str, job: &(dyn Fn() -> usize + Sync)| {
        group.bench_function(name, |timer| timer.iter(|| pool.install(job)));
    };
    let encode = |params| Dataset::new(matrix.clone(), vec![], targets.clone(), params, stop);

    let tuning = Tuning { min_histogram_rows: Some(usize::MAX), ..Tuning::default() };
    let (hybrid, sorting) = (Params::default(), Params { tuning, ..Params::default() });
    bench("encode", &|| encode(&hybrid).unwrap().matrix.n_rows());
    for (method, params) in [("hybrid", &hybrid), ("sorting_only", &sorting)] {
        let dataset = &encode(params).unwrap();
        let grower = Grower::new(dataset, rows, params, stop).unwrap();
        bench(&format!("search_root/{method}"), &|| {
            let choice = grower.examine(&mut grower.root(rows), &mut grower.workspace());
            choice.unwrap().split.feature as usize
        });
        bench(&format!("grow/{method}"), &|| grow(dataset, rows, params, stop).unwrap().n_nodes());
    }
    let tree = grow(&encode(&hybrid).unwrap(), rows, &hybrid, stop).unwrap();
    bench("predict", &|| tree.predict(&matrix, stop).unwrap().len());
}

criterion_group!(benches, impurity, engine);
criterion_main!(benches);
