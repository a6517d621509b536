//! A node's random choices. They depend only on its seed, never on when or where it is grown.

use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::SplitMix64;

fn derived_seed(seed: u64, stream: u64) -> u64 {
    let key = SplitMix64::seed_from_u64(stream).next_u64();
    SplitMix64::seed_from_u64(seed ^ key).next_u64()
}

#[inline]
pub fn child_seed(seed: u64, branch: u32) -> u64 {
    derived_seed(seed, 2 * u64::from(branch))
}

#[inline]
pub fn feature_seed(seed: u64, feature: u32) -> u64 {
    derived_seed(seed, 2 * u64::from(feature) + 1)
}

/// Endless numbers in `[0, 1)`.
pub fn uniform_draws(seed: u64) -> impl Iterator<Item = f64> {
    SplitMix64::seed_from_u64(seed).random_iter()
}

/// The features, shuffled only as far as a node draws them.
#[derive(Debug)]
pub struct FeatureOrder {
    list: Vec<u32>,
    /// The place that each drawn feature was swapped from.
    swaps: Vec<u32>,
}

impl FeatureOrder {
    pub fn new(n_features: usize) -> Self {
        Self { list: (0..n_features as u32).collect(), swaps: Vec::new() }
    }

    #[inline]
    pub fn unshuffled(&mut self) -> &[u32] {
        while let Some(place) = self.swaps.pop() {
            self.list.swap(self.swaps.len(), place as usize);
        }
        &self.list
    }

    #[inline]
    pub fn shuffled(&mut self, seed: u64) -> Draws<'_> {
        self.unshuffled();
        Draws { order: self, generator: SplitMix64::seed_from_u64(seed) }
    }
}

pub struct Draws<'a> {
    order: &'a mut FeatureOrder,
    generator: SplitMix64,
}

impl Draws<'_> {
    /// How many features were drawn before, and up to `count` more.
    #[inline]
    pub fn next(&mut self, count: usize) -> Option<(u32, &[u32])> {
        let FeatureOrder { list, swaps } = &mut *self.order;
        let drawn = swaps.len()..list.len().min(swaps.len() + count);
        for rank in drawn.clone() {
            let place = self.generator.random_range(rank as u32..list.len() as u32);
            list.swap(rank, place as usize);
            swaps.push(place);
        }
        (!drawn.is_empty()).then(|| (drawn.start as u32, &list[drawn]))
    }
}
