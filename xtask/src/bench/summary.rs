//! A median and its spread.

use std::fmt;

pub struct Summary {
    pub median: f64,
    quartiles: (f64, f64),
}

impl Summary {
    /// There must be at least one value.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        let quantile = |share: f64| {
            let rank = share * (values.len() - 1) as f64;
            let (below, above) = (values[rank.floor() as usize], values[rank.ceil() as usize]);
            below + (above - below) * rank.fract()
        };
        Self { median: quantile(0.5), quartiles: (quantile(0.25), quantile(0.75)) }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (digits, (lower, upper)) = (f.precision().unwrap_or(2), self.quartiles);
        if lower == upper {
            return write!(f, "{:.digits$}", self.median);
        }
        write!(f, "{:.digits$} ({lower:.digits$}–{upper:.digits$})", self.median)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_are_interpolated() {
        assert_eq!(Summary::of([4.0, 1.0, 3.0, 2.0]).to_string(), "2.50 (1.75–3.25)");
        assert_eq!(format!("{:.0}", Summary::of([7.0])), "7");
    }
}
