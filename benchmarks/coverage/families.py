"""Responses from each family, given a linear predictor. Nothing comes from mixwell's priors."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
Draw = Callable[[Numbers, Generator], Numbers]
TRIALS = 10
CUTS = np.array([-1.0, 0.0, 1.0])


@dataclass(frozen=True)
class Family:
    draw: Draw
    left: str = "y"
    slope: str = "b[x]"
    #: The coefficient of `x`, over that in the linear predictor.
    sign: float = 1
    is_survival: bool = False


def chance(eta: Numbers) -> Numbers:
    return np.asarray(0.5 + 0.5 * np.tanh(eta / 2))


def with_zeros(draw: Draw) -> Draw:
    return lambda eta, rng: draw(eta, rng) * (rng.random(eta.size) > 0.25)


def above_zero(draw: Draw) -> Draw:
    def again(eta: Numbers, rng: Generator) -> Numbers:
        y = draw(eta, rng)
        while (zero := y == 0).any():
            y[zero] = draw(eta[zero], rng)
        return y

    return again


def poisson(eta: Numbers, rng: Generator) -> Numbers:
    return np.asarray(rng.poisson(np.exp(eta)), float)


def gamma(eta: Numbers, rng: Generator, shape: float = 3) -> Numbers:
    return rng.gamma(shape, np.exp(eta) / shape)


def overdispersed(eta: Numbers, rng: Generator, shape: float = 3) -> Numbers:
    return np.asarray(rng.poisson(gamma(eta, rng, shape)), float)


def lognormal(eta: Numbers, rng: Generator) -> Numbers:
    return np.exp(rng.normal(eta, 0.7))


def beta(eta: Numbers, rng: Generator) -> Numbers:
    return rng.beta(30 * chance(eta), 30 * chance(-eta)).clip(1e-300, 1 - 1e-16)


def binomial(eta: Numbers, rng: Generator) -> Numbers:
    return np.asarray(rng.binomial(TRIALS, chance(eta)), float)


def beta_binomial(eta: Numbers, rng: Generator) -> Numbers:
    return np.asarray(rng.binomial(TRIALS, rng.beta(8 * chance(eta), 8 * chance(-eta))), float)


def zero_one_beta(eta: Numbers, rng: Generator) -> Numbers:
    return np.where(rng.random(eta.size) < 0.2, rng.integers(0, 2, eta.size), beta(eta, rng))


def skew_normal(eta: Numbers, rng: Generator) -> Numbers:
    return np.asarray(eta + 1.5 * np.abs(rng.normal(size=eta.size)) + rng.normal(0, 0.5, eta.size))


def asym_laplace(eta: Numbers, rng: Generator) -> Numbers:
    return np.asarray(eta + rng.exponential(1, eta.size) - rng.exponential(0.4, eta.size))


def class_chances(logits: Numbers) -> Numbers:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def three_classes(eta: Numbers) -> Numbers:
    return class_chances(np.outer(eta, [0, 1, 0.5]))


def pick(chances: Numbers, rng: Generator) -> Numbers:
    return np.asarray(1.0 + (rng.random((len(chances), 1)) > chances.cumsum(axis=1)).sum(axis=1))


def sequential(eta: Numbers, rng: Generator) -> Numbers:
    passes = rng.random((eta.size, CUTS.size)) < chance(eta[:, None] - CUTS)
    return np.asarray(1.0 + passes.cumprod(axis=1).sum(axis=1))


def adjacent(eta: Numbers, rng: Generator) -> Numbers:
    steps = np.column_stack([0 * eta, eta[:, None] - CUTS])
    return pick(class_chances(steps.cumsum(axis=1)), rng)


def weibull(eta: Numbers, rng: Generator) -> Numbers:
    return np.asarray(np.exp(eta) * rng.weibull(1.5, eta.size))


def shares(eta: Numbers, rng: Generator) -> Numbers:
    parts = rng.gamma(30 * three_classes(eta)).clip(1e-12)
    return np.asarray(parts / parts.sum(axis=1, keepdims=True))


SUCCESSES, ORDERED, VECTOR = "y | trials(n)", "ordered(y)", "cbind(y, y2, y3)"
FAMILIES = {
    "gaussian": Family(lambda eta, rng: rng.normal(eta), is_survival=True),
    "student": Family(lambda eta, rng: eta + rng.standard_t(4, eta.size), is_survival=True),
    "skew_normal": Family(skew_normal),
    "exgaussian": Family(lambda eta, rng: rng.normal(eta, 0.5) + rng.exponential(1, eta.size)),
    "asym_laplace": Family(asym_laplace),
    "bernoulli": Family(lambda eta, rng: 1.0 * (rng.random(eta.size) < chance(eta))),
    "binomial": Family(binomial, SUCCESSES),
    "beta_binomial": Family(beta_binomial, SUCCESSES),
    "categorical": Family(lambda eta, rng: pick(three_classes(eta), rng), "factor(y)", "b[x,2]"),
    "multinomial": Family(
        lambda eta, rng: 1.0 * rng.multinomial(TRIALS, three_classes(eta)), VECTOR, "b[x,y2]"
    ),
    "dirichlet": Family(shares, VECTOR, "b[x,y2]"),
    "cumulative": Family(lambda eta, rng: 1.0 + np.digitize(rng.logistic(eta), CUTS), ORDERED),
    "sratio": Family(sequential, ORDERED),
    "cratio": Family(sequential, ORDERED),
    "acat": Family(adjacent, ORDERED),
    "poisson": Family(poisson),
    "negbinomial": Family(overdispersed),
    "geometric": Family(lambda eta, rng: overdispersed(eta, rng, 1)),
    "zero_inflated_poisson": Family(with_zeros(poisson)),
    "zero_inflated_negbinomial": Family(with_zeros(overdispersed)),
    "zero_inflated_binomial": Family(with_zeros(binomial), SUCCESSES),
    "zero_inflated_beta_binomial": Family(with_zeros(beta_binomial), SUCCESSES),
    "hurdle_poisson": Family(with_zeros(above_zero(poisson))),
    "hurdle_negbinomial": Family(with_zeros(above_zero(overdispersed))),
    "hurdle_gamma": Family(with_zeros(gamma)),
    "hurdle_lognormal": Family(with_zeros(lognormal)),
    "gamma": Family(gamma, is_survival=True),
    "exponential": Family(lambda eta, rng: gamma(eta, rng, 1), is_survival=True),
    "inverse.gaussian(log)": Family(lambda eta, rng: rng.wald(np.exp(eta), 20)),
    "frechet": Family(lambda eta, rng: np.exp(eta) / rng.weibull(4, eta.size)),
    "lognormal": Family(lognormal, is_survival=True),
    "shifted_lognormal": Family(lambda eta, rng: 0.3 + lognormal(eta, rng)),
    "weibull": Family(weibull, is_survival=True),
    "cox": Family(lambda eta, rng: gamma(eta, rng, 1), sign=-1, is_survival=True),
    "beta": Family(beta),
    "zero_inflated_beta": Family(with_zeros(beta)),
    "zero_one_inflated_beta": Family(zero_one_beta),
    "von_mises": Family(lambda eta, rng: rng.vonmises(2 * np.arctan(eta), 8)),
}
