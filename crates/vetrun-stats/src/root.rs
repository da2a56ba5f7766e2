//! Finding where a condition changes.

/// More halvings than an `f64` has digits.
const HALVINGS: u32 = 60;

/// The point between `inside` and `outside` at which `holds` stops holding. Neither end is tried.
pub(crate) fn boundary(mut inside: f64, mut outside: f64, holds: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..HALVINGS {
        let middle = inside.midpoint(outside);
        *(if holds(middle) { &mut inside } else { &mut outside }) = middle;
    }
    inside
}

/// `count` times a logarithm. What never happened has no weight, even if it is impossible.
pub(crate) fn times(count: f64, logarithm: f64) -> f64 {
    if count == 0.0 { 0.0 } else { count * logarithm }
}
