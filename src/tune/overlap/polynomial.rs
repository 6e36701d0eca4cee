//! Integer polynomials over a program's variables, and proofs that one is never negative.

use std::ops::{Add, Mul, Sub};

pub type Symbol = usize;

const MOST_DEGREE: usize = 4;
const MOST_TERMS: usize = 48;
const MOST_PROOF_STEPS: u32 = 400;
const NO_SYMBOL: Symbol = Symbol::MAX;

/// Its symbols in order, then `NO_SYMBOL`.
type Product = [Symbol; MOST_DEGREE];
const ONE: Product = [NO_SYMBOL; MOST_DEGREE];

/// `None` inside is a value that is not known. Like NaN it spreads, and nothing is proved of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Polynomial(Option<Vec<(Product, i64)>>);

fn product(a: Product, b: Product) -> Option<Product> {
    let mut all = [NO_SYMBOL; 2 * MOST_DEGREE];
    all[..MOST_DEGREE].copy_from_slice(&a);
    all[MOST_DEGREE..].copy_from_slice(&b);
    all.sort_unstable();
    all.first_chunk().copied().filter(|_| all[MOST_DEGREE] == NO_SYMBOL)
}

fn without(mut product: Product, symbol: Symbol) -> Option<Product> {
    *product.iter_mut().find(|own| **own == symbol)? = NO_SYMBOL;
    product.sort_unstable();
    Some(product)
}

impl Polynomial {
    pub const UNKNOWN: Self = Self(None);

    fn sum(terms: Option<Vec<(Product, i64)>>) -> Self {
        let gathered = |mut terms: Vec<(Product, i64)>| {
            terms.sort_unstable();
            let mut fits = true;
            terms.dedup_by(|later, first| {
                let is_alike = later.0 == first.0;
                if is_alike {
                    let (sum, overflows) = first.1.overflowing_add(later.1);
                    (first.1, fits) = (sum, fits && !overflows);
                }
                is_alike
            });
            terms.retain(|term| term.1 != 0);
            (fits && terms.len() <= MOST_TERMS).then_some(terms)
        };
        Self(terms.and_then(gathered))
    }

    pub fn number(value: i64) -> Self {
        Self::sum(Some(vec![(ONE, value)]))
    }

    pub fn symbol(symbol: Symbol) -> Self {
        let mut product = ONE;
        product[0] = symbol;
        Self(Some(vec![(product, 1)]))
    }

    pub fn is_known(&self) -> bool {
        self.0.is_some()
    }

    fn terms(&self) -> &[(Product, i64)] {
        self.0.as_deref().unwrap_or_default()
    }

    pub fn constant(&self) -> Option<i64> {
        match self.0.as_deref()? {
            [] => Some(0),
            [(ONE, value)] => Some(*value),
            _ => None,
        }
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.terms().iter().flat_map(|term| term.0).filter(|own| *own != NO_SYMBOL)
    }

    pub fn plus(&self, value: i64) -> Self {
        self + &Self::number(value)
    }

    pub fn renamed(&self, rename: &impl Fn(Symbol) -> Symbol) -> Self {
        let term = |(product, factor): &(Product, i64)| {
            let mut product = product.map(|own| if own == NO_SYMBOL { own } else { rename(own) });
            product.sort_unstable();
            (product, *factor)
        };
        Self::sum(self.0.as_ref().map(|terms| terms.iter().map(term).collect()))
    }

    /// What multiplies the symbol.
    fn factor_of(&self, symbol: Symbol) -> Self {
        let terms = self.terms().iter().filter_map(|term| Some((without(term.0, symbol)?, term.1)));
        Self::sum(Some(terms.collect()))
    }

    /// About how many times the divisor goes into it. This is a guess, for a proof to check.
    pub fn rough_quotient(&self, divisor: &Self) -> Self {
        let (factor, lead) = match divisor.symbols().next() {
            Some(symbol) => (self.factor_of(symbol), divisor.factor_of(symbol)),
            None => (self.clone(), divisor.clone()),
        };
        let Some(lead) = lead.constant() else { return Self::UNKNOWN };
        Self::sum(
            factor.terms().iter().map(|term| Some((term.0, term.1.checked_div(lead)?))).collect(),
        )
    }

    /// Whether it is at least 0 wherever the facts hold. `false` may only mean that no proof was found.
    pub fn is_never_negative(&self, facts: &[&Fact]) -> bool {
        self.follows(&facts[..facts.len().min(64)], 0, &mut { MOST_PROOF_STEPS })
    }

    /// Takes multiples of facts away until a number is left, the innermost loop's variable first.
    fn follows(&self, facts: &[&Fact], used: u64, steps: &mut u32) -> bool {
        if let Some(value) = self.constant() {
            return value >= 0;
        }
        let counters = facts.iter().rev().filter_map(|fact| fact.counter);
        let mut present = counters.filter(|counter| self.symbols().any(|own| own == *counter));
        let Some(symbol) = present.next().or(self.symbols().next()).filter(|_| *steps > 0) else {
            return false;
        };
        *steps -= 1;
        let factor = self.factor_of(symbol);
        let mut has_sign = [None; 2];
        let mut unused = facts.iter().enumerate().rev().filter(|(place, _)| used >> place & 1 == 0);
        unused.any(|(place, fact)| {
            if !fact.not_negative.symbols().any(|own| own == symbol) {
                return false;
            }
            let slope = fact.not_negative.factor_of(symbol).constant();
            let Some((slope, size)) = slope.and_then(|own| Some((own, own.checked_abs()?))) else {
                return false;
            };
            let multiple = &factor * &Self::number(slope.signum());
            *has_sign[usize::from(slope > 0)]
                .get_or_insert_with(|| multiple.follows(facts, 0, steps))
                && (&(self * &Self::number(size)) - &(&multiple * &fact.not_negative)).follows(
                    facts,
                    used | 1 << place,
                    steps,
                )
        })
    }
}

#[derive(Clone, Debug)]
pub struct Fact {
    pub not_negative: Polynomial,
    /// The loop's variable that it bounds.
    pub counter: Option<Symbol>,
}

impl Fact {
    pub fn positive(value: &Polynomial) -> Self {
        Self { not_negative: value.plus(-1), counter: None }
    }

    pub fn between(counter: Symbol, first: &Polynomial, last: &Polynomial) -> [Self; 3] {
        let own = Polynomial::symbol(counter);
        [last - first, &own - first, last - &own]
            .map(|not_negative| Self { not_negative, counter: Some(counter) })
    }
}

impl Add for &Polynomial {
    type Output = Polynomial;
    fn add(self, other: Self) -> Polynomial {
        Polynomial::sum(self.0.as_deref().zip(other.0.as_deref()).map(|(a, b)| [a, b].concat()))
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;
    fn sub(self, other: Self) -> Polynomial {
        let negated = other.terms().iter().map(|term| Some((term.0, term.1.checked_neg()?)));
        let terms = self.terms().iter().copied().map(Some).chain(negated);
        Polynomial::sum(
            terms.collect::<Option<_>>().filter(|_| self.is_known() && other.is_known()),
        )
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;
    fn mul(self, other: Self) -> Polynomial {
        let row = |a: (Product, i64)| {
            other.terms().iter().map(move |b| Some((product(a.0, b.0)?, a.1.checked_mul(b.1)?)))
        };
        let terms = self.terms().iter().copied().flat_map(row);
        Polynomial::sum(
            terms.collect::<Option<_>>().filter(|_| self.is_known() && other.is_known()),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{Rng, SeedableRng};

    fn value(polynomial: &Polynomial, point: [i64; 3]) -> i64 {
        let of = |product: &Product| {
            product.iter().map(|own| point.get(*own).unwrap_or(&1)).product::<i64>()
        };
        polynomial.terms().iter().map(|term| term.1 * of(&term.0)).sum()
    }

    #[test]
    fn what_is_proved_holds_at_every_point() {
        let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        let mut linear = || {
            let start = Polynomial::number(random.gen_range(-3..=3));
            (0..3).fold(start, |sum, own| {
                &sum + &(&Polynomial::symbol(own)
                    * &Polynomial::number(random.gen_range(-4..=4) / 2))
            })
        };
        let mut proved = 0;
        for _ in 0..1500 {
            let facts = [(); 4].map(|()| Fact::positive(&linear()));
            let goal = &(&linear() * &linear()) + &linear();
            if goal.is_never_negative(&facts.each_ref()) {
                proved += 1;
                for point in (0..729).map(|n| [n % 9 - 4, n / 9 % 9 - 4, n / 81 - 4]) {
                    let applies = facts.iter().all(|fact| value(&fact.not_negative, point) >= 0);
                    assert!(!applies || value(&goal, point) >= 0, "{goal:?} at {point:?}");
                }
            }
        }
        assert!(proved > 10, "{proved}");
    }

    #[test]
    fn nothing_is_proved_of_a_sum_that_overflows() {
        assert!(!Polynomial::number(i64::MAX).plus(1).is_known());
        assert!(!Polynomial::UNKNOWN.is_never_negative(&[]));
    }
}
