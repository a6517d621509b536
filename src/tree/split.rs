//! A node's test, and the rule that routes a value through it.

#[derive(Debug, Clone, PartialEq)]
pub struct Split {
    pub feature: u32,
    pub test: Test,
    pub missing: Missing,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Test {
    /// Branch 0 if the value is at most this, else branch 1.
    Threshold(f64),
    /// The ascending level codes of each of two branches. Other levels count as missing.
    Subsets(Box<[Vec<u32>; 2]>),
    /// A branch for each of this many level codes. Other levels count as missing.
    Levels(u32),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Missing {
    Branch(u32),
    /// The row goes down every branch, in proportion to the branches' training weight.
    Divide,
}

/// Where one value goes: the same choices as a missing value has.
pub type Route = Missing;

/// Whether `value` takes the first branch of a threshold test.
#[inline]
pub fn goes_left(value: f64, threshold: f64, missing_goes_left: bool) -> bool {
    (value <= threshold) | (value.is_nan() & missing_goes_left)
}

impl Split {
    pub fn n_branches(&self) -> usize {
        match self.test {
            Test::Threshold(_) | Test::Subsets(_) => 2,
            Test::Levels(count) => count as usize,
        }
    }

    #[inline]
    pub fn route(&self, value: f64) -> Route {
        if value.is_nan() {
            return self.missing;
        }
        let code = value as u32;
        match &self.test {
            Test::Threshold(threshold) => {
                Route::Branch(u32::from(!goes_left(value, *threshold, false)))
            }
            Test::Subsets(subsets) => (0..2)
                .filter(|&branch| self.missing != Missing::Branch(branch))
                .find(|&branch| subsets[branch as usize].binary_search(&code).is_ok())
                .map_or(self.missing, Route::Branch),
            Test::Levels(count) if code < *count => Route::Branch(code),
            Test::Levels(_) => self.missing,
        }
    }
}
