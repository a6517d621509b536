//! Each pruner on a fully grown tree of noisy rows, on all cores.

mod shared;

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use rtree_core::data::{Matrix, Rows};
use rtree_core::grow::{Dataset, grow};
use rtree_core::parallel::Interrupt;
use rtree_core::params::Params;
use rtree_core::prune::cost_complexity::Path;
use rtree_core::prune::cross_validation::{CrossValidation, Fold};
use rtree_core::prune::error_based::{self, Confidence};
use rtree_core::prune::{Risk, Sample, pessimistic, reduced_error};
use shared::{N_ROWS, all_cores, noisy_sphere};

const N_FOLDS: u32 = 10;

fn pruners(criterion: &mut Criterion) {
    let (cells, targets) = noisy_sphere();
    let (params, stop) = (&Params::default(), &Interrupt::default());
    let dataset = &Dataset::new(Matrix::F32(cells.view()), vec![], targets, params, stop).unwrap();
    let all = Rows::new(N_ROWS, None).unwrap();
    let (rows, held_out) = (&all.filter(|row| row % 4 > 0), &all.filter(|row| row % 4 == 0));
    let training = Sample { matrix: &dataset.matrix, targets: &dataset.targets, rows };
    let tree = &grow(dataset, rows, params, stop).unwrap();
    let errors = &Risk::Error.in_training(tree, None, stop).unwrap();
    let path = &Path::new(tree, errors);
    let test = |fold| rows.filter(|row| row / 4 % N_FOLDS == fold).indices;
    let folds: Vec<_> = (0..N_FOLDS).map(|fold| Fold { train: None, test: test(fold) }).collect();

    let pool = all_cores();
    let mut group = criterion.benchmark_group("prune");
    group.sample_size(10);
    let mut bench = |name: &str, job: &(dyn Fn() -> usize + Sync)| {
        group.bench_function(name, |timer| timer.iter(|| pool.install(job)));
    };
    bench("cost_complexity_path", &|| Path::new(tree, black_box(errors)).steps.len());
    bench("cross_validation", &|| {
        let (risk, max_leaves) = (Risk::Error, usize::MAX);
        let validation = CrossValidation { dataset, rows, params, risk, max_leaves };
        validation.run(path, &folds, || (), stop).unwrap().choose(1.0)
    });
    bench("reduced_error", &|| {
        reduced_error::prune(tree, Sample { rows: held_out, ..training }, stop).unwrap().n_nodes()
    });
    bench("pessimistic", &|| pessimistic::prune(tree, black_box(errors)).n_nodes());
    bench("error_based", &|| error_based::prune(tree, errors, Confidence::QUARTER).n_nodes());
    bench("error_based_with_raising", &|| {
        let pruned = error_based::prune_with_raising(tree, training, Confidence::QUARTER, stop);
        pruned.unwrap().n_nodes()
    });
}

criterion_group!(benches, pruners);
criterion_main!(benches);
