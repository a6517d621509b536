//! The least and the greatest of many numbers.

/// Independent running extremes, so that comparisons need not wait for each other.
const LANES: usize = 8;

/// NaN is passed over. With no other number, the least is above the greatest.
#[inline]
pub fn extremes(numbers: &[f64]) -> (f64, f64) {
    let widen = |(low, high): (f64, f64), (least, greatest): (f64, f64)| {
        (if least < low { least } else { low }, if greatest > high { greatest } else { high })
    };
    let (groups, tail) = numbers.as_chunks::<LANES>();
    let of_tail = tail.iter().map(|&x| (x, x)).fold((f64::INFINITY, f64::NEG_INFINITY), widen);
    if groups.is_empty() {
        return of_tail;
    }
    let (mut lows, mut highs) = ([of_tail.0; LANES], [of_tail.1; LANES]);
    for group in groups {
        for lane in 0..LANES {
            (lows[lane], highs[lane]) =
                widen((lows[lane], highs[lane]), (group[lane], group[lane]));
        }
    }
    lows.into_iter().zip(highs).fold(of_tail, widen)
}

/// Like [`extremes`], and passes over infinities too.
#[inline]
pub fn finite_extremes(numbers: &[f64]) -> (f64, f64) {
    match extremes(numbers) {
        (f64::NEG_INFINITY, _) | (_, f64::INFINITY) => {
            extremes(&numbers.iter().copied().filter(|x| x.is_finite()).collect::<Vec<_>>())
        }
        finite => finite,
    }
}
