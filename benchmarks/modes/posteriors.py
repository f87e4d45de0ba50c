"""Posteriors whose main mode is hard to find, or that have several, each with a known figure."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]


@dataclass
class Posterior:
    """The mean of `expression` is within `slack` of `truth` if the modes are weighed rightly."""

    name: str
    model: str
    expression: str
    truth: float
    slack: float
    table: dict[str, Numbers] = field(default_factory=dict)


def far_modes(rng: np.random.Generator) -> Iterator[Posterior]:
    linear = "mu ~ normal(0, 1); s ~ half_cauchy(1); y ~ normal(mu, s)"
    yield Posterior("prior-wins", linear, "mu < 10", 1, 0.01, {"y": rng.normal(20, 1, 10)})
    yield Posterior("data-win", linear, "mu < 10", 0, 0.01, {"y": rng.normal(30, 0.001, 100)})
    model = "mu ~ student_t(30, 5000, 1); y ~ student_t(3, mu, 1)"
    yield Posterior("far-prior", model, "mu", 5000, 1, {"y": rng.normal(0, 1, 2)})
    model = (
        "x ~ flat(); target += log_sum_exp(log(0.01) + normal_lpdf(x | 0, 1),"
        " log(0.99) + normal_lpdf(x | 777, 0.05))"
    )
    yield Posterior("far-target", model, "x > 100", 0.99, 0.015)
    g = np.repeat(np.arange(12.0), 3)
    model = "mu[g] ~ student_t(4, 0, 1); y ~ student_t(4, mu[g], 1)"
    table = {"g": g, "y": rng.normal(300.0 * (g % 4 == 0), 1)}
    yield Posterior("far-groups", model, "sum(mu)", 900, 6, table)


def plateaus(rng: np.random.Generator) -> Iterator[Posterior]:
    x = np.repeat(10 ** np.arange(-9, -3, 0.5), 3)
    model = (
        "top ~ normal(0, 1000); half ~ uniform(0, 1); h ~ lognormal(0, 1); s ~ half_normal(100);"
        " y ~ normal(top / (1 + (half / x)^h), s)"
    )
    table = {"x": x, "y": rng.normal(80 / (1 + 3e-7 / x), 3)}
    yield Posterior("dose-response", model, "top", 80, 5, table)
    x = np.linspace(4000, 7000, 300)
    model = (
        "a ~ half_normal(10); c ~ uniform(4000, 7000); w ~ lognormal(3, 1); s ~ exponential(1);"
        " y ~ normal(a * exp(-((x - c) / w)^2), s)"
    )
    table = {"x": x, "y": rng.normal(5 * np.exp(-(((x - 6563) / 20) ** 2)), 0.5)}
    yield Posterior("spectral-line", model, "c", 6563, 5, table)
    x = np.arange(1900, 2020.0)
    model = (
        "k ~ normal(0, 1e4); m ~ normal(0, 1e4); r ~ normal(0, 10); s ~ half_normal(1000);"
        " y ~ normal(k * inv_logit(r * (x - m)), s)"
    )
    table = {"x": x, "y": rng.normal(500 / (1 + np.exp(-0.1 * (x - 1970))), 10)}
    yield Posterior("growth", model, "m", 1970, 2, table)
    x = rng.uniform(0, 100, 100)
    model = (
        "b[1:3] ~ normal(0, 10); k ~ normal(0, 1000); s ~ exponential(1);"
        " y ~ normal(b[1] + b[2] * x + b[3] * max(x - k, 0), s)"
    )
    table = {"x": x, "y": rng.normal(1 + 0.1 * x - 0.5 * np.maximum(x - 85, 0), 0.5)}
    yield Posterior("broken-stick", model, "k", 85, 2, table)


def sinusoids(rng: np.random.Generator) -> Iterator[Posterior]:
    model = (
        "b[1:2] ~ normal(0, 3); w ~ uniform(0, 10); s ~ exponential(1);"
        " y ~ normal(b[1] * sin(w * t) + b[2] * cos(w * t), s)"
    )
    t = rng.uniform(0, 1000, 150)
    table = {"t": t, "y": rng.normal(np.sin(2.345 * t + 2), 0.8)}
    yield Posterior("frequency", model, "w", 2.345, 0.002, table)
    t = np.arange(50.0)
    table = {"t": t, "y": rng.normal(np.sin(1.3 * t + 2), 0.3)}
    yield Posterior("aliases", model, "w < 2", 1 / 3, 0.06, table)
    t = rng.uniform(0, 60, 120)
    model = (
        "a[1:2] ~ normal(0, 3); b[1:2] ~ normal(0, 3); w[1:2] ~ ordered(uniform(0, 6));"
        " s ~ exponential(1); y ~ normal(a[1] * sin(w[1] * t) + b[1] * cos(w[1] * t)"
        " + a[2] * sin(w[2] * t) + b[2] * cos(w[2] * t), s)"
    )
    table = {"t": t, "y": rng.normal(np.sin(1.3 * t + 2) + 2 * np.sin(4.1 * t), 0.5)}
    yield Posterior("two-frequencies", model, "sum(w)", 5.4, 0.02, table)


def clusters(rng: np.random.Generator) -> Iterator[Posterior]:
    model = (
        "mu[1:4] ~ ordered(normal(0, 200)); s[1:4] ~ lognormal(0, 1);"
        " w[1:4] ~ dirichlet([2, 2, 2, 2]); y ~ mixture(w, normal(mu, s))"
    )
    y = rng.normal(np.repeat([100, 106, 130, 160], [60, 20, 10, 40]), 1)
    yield Posterior("four-clusters", model, "mu[3]", 130, 1.5, {"y": y})
    model = (
        "mu[1:3] ~ normal(0, 10); s ~ exponential(1); w[1:3] ~ dirichlet([1, 1, 1]);"
        " y ~ mixture(w, normal(mu, s))"
    )
    y = rng.normal(np.repeat([-6, 0, 7], [60, 30, 40]), 1)
    yield Posterior("relabellings", model, "mu[1] > 3.5", 1 / 3, 0.06, {"y": y})
    x = rng.normal(0, 1, (5, 200))
    y = rng.normal(np.array([1, -2, 3, 0, 1]) @ x, 0.3)
    x[:, :35] += 6
    y[:35] = rng.normal(-40, 0.3, 35)
    model = (
        "X = columns(x0:x4); a ~ normal(0, 10); b[X] ~ normal(0, 10); s ~ exponential(1);"
        " y ~ student_t(1.5, a + X @ b, s)"
    )
    table = {f"x{i}": column for i, column in enumerate(x)} | {"y": y}
    yield Posterior("leverage", model, "b[x2]", 3, 0.15, table)


def symmetries(rng: np.random.Generator) -> Iterator[Posterior]:
    t = np.array([0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 24])
    model = (
        "ka ~ lognormal(0, 2); ke ~ lognormal(0, 2); v ~ lognormal(2, 2); s ~ exponential(1);"
        " y ~ normal(100 * ka / v / (ka - ke) * (exp(-ke * t) - exp(-ka * t)), s)"
    )
    y = rng.normal(7.5 / 1.35 * (np.exp(-0.15 * t) - np.exp(-1.5 * t)), 0.08)
    # The swap divides the volume by ten, and only its prior tells the two apart.
    prior = np.exp(-((np.log([20, 2]) - 2) ** 2) / 8)
    yield Posterior(
        "swapped-rates", model, "ka > ke", prior[0] / prior.sum(), 0.06, {"t": t, "y": y}
    )
    factor = rng.normal(0, 1, 40)
    lines = "; ".join(f"y{i} ~ normal(l[{i}] * f, 0.5)" for i in (1, 2, 3))
    table = {f"y{i}": rng.normal(size * factor, 0.5) for i, size in enumerate([1, 2, -1.5], 1)}
    model = f"l[1:3] ~ normal(0, 2); f[row] ~ normal(0, 1); {lines}"
    yield Posterior("factor-sign", model, "l[1] > 0", 0.5, 0.07, table)
    model = "a[1:4] ~ mixture([0.3, 0.7], normal(-20, 0.1), normal(20, 1))"
    yield Posterior("sixteen-modes", model, "a[1] + a[2] > 30", 0.49, 0.06)
    model = "x ~ normal(0, 3); y ~ normal(0, 3); 4 ~ normal(sqrt(x^2 + y^2), 0.1)"
    yield Posterior("ring", model, "x > 0", 0.5, 0.08)


def length_scales(rng: np.random.Generator) -> Iterator[Posterior]:
    """A process with a slow wave and a fast one, which a long scale takes for noise."""
    x = np.sort(rng.uniform(0, 30, 60))
    y = rng.normal(2 * np.sin(x / 5) + 0.7 * np.sin(3 * x), 0.15)
    log_lengths = np.linspace(-3, 4, 100)
    size, noise = np.meshgrid(np.linspace(-1.5, 2.5, 40), np.linspace(-5, 1, 60))
    log_prior = size - np.exp(2 * size) / 8 + noise - np.exp(2 * noise) / 2

    def log_mass(log_length: float) -> float:
        kernel = np.exp(-0.5 * (x[:, None] - x) ** 2 / np.exp(2 * log_length))
        values, vectors = np.linalg.eigh(kernel)
        variances = values.clip(0) * np.exp(2 * size)[..., None] + np.exp(2 * noise)[..., None]
        terms = -0.5 * (np.log(variances) + (vectors.T @ y) ** 2 / variances).sum(-1) + log_prior
        return float(np.logaddexp.reduce(terms.ravel()) - 0.5 * ((log_length - 1) / 1.5) ** 2)

    masses = np.array([log_mass(log_length) for log_length in log_lengths])
    short = np.exp(masses - np.logaddexp.reduce(masses))[log_lengths < np.log(1.5)].sum()
    model = (
        "l ~ lognormal(1, 1.5); a ~ half_normal(2); s ~ half_normal(1);"
        " y ~ multi_normal(0, add_diag(gp_exp_quad_cov(x, a, l), s^2))"
    )
    yield Posterior("length-scale", model, "l < 1.5", short, 0.06, {"x": x, "y": y})


def everything() -> list[Posterior]:
    kinds = [far_modes, plateaus, sinusoids, clusters, symmetries, length_scales]
    return [each for kind in kinds for each in kind(np.random.default_rng(1))]
