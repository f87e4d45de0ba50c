"""The benchmark's problems: generated data, with one model in mixwell's language and in Stan's.

The Stan programs are vectorised, use its GLM functions, and have the better centring.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass
class Problem:
    model: str
    stan: str
    table: pd.DataFrame
    variables: list[str]
    """Those that both programs have, with their elements in the same order."""
    sizes: dict[str, int] = field(default_factory=dict)
    peers: tuple[str, ...] = ("stan", "stan-dense", "nutpie", "nutpie-low-rank")

    def stan_data(self) -> dict[str, object]:
        inputs = self.table.filter(regex=r"^x\d+$")
        others = self.table.drop(columns=inputs.columns)
        data: dict[str, object] = {"N": len(self.table), **self.sizes, **others.to_dict("list")}
        if len(inputs.columns):
            data |= {"K": inputs.shape[1], "X": inputs.to_numpy().tolist()}
        return data


def predictors(rng: np.random.Generator, rows: int, count: int, shared: float) -> Array:
    x = rng.standard_normal((rows, count)) + shared * rng.standard_normal((rows, 1))
    return np.round(x, 4)


def table_of(x: Array, **others: object) -> pd.DataFrame:
    return pd.DataFrame({f"x{k + 1}": x[:, k] for k in range(x.shape[1])} | others)


def coins(rng: np.random.Generator, logit: Array) -> NDArray[np.int64]:
    return (rng.logistic(size=len(logit)) < logit).astype(np.int64)


def groups(rng: np.random.Generator, rows: int, count: int) -> NDArray[np.int64]:
    """Groups of unequal sizes, numbered from 0, none of them empty."""
    rest = rng.choice(count, rows - count, p=rng.dirichlet(np.full(count, 2.0)))
    return rng.permutation(np.concatenate([np.arange(count), rest]))


def linear(rng: np.random.Generator, rows: int, count: int) -> Problem:
    x = predictors(rng, rows, count, shared=3) + 5
    y = 2 + x @ rng.normal(0, 1, count) + rng.normal(0, 2, rows)
    model = f"""X = columns(x1:x{count})
        a ~ normal(0, 20); b[X] ~ normal(0, 5); sigma ~ exponential(0.2)
        y ~ normal(a + X @ b, sigma)"""
    stan = """data { int N, K; matrix[N, K] X; vector[N] y; }
        parameters { real a; vector[K] b; real<lower=0> sigma; }
        model { a ~ normal(0, 20); b ~ normal(0, 5); sigma ~ exponential(0.2);
                y ~ normal_id_glm(X, a, b, sigma); }"""
    return Problem(model, stan, table_of(x, y=y.round(4)), ["a", "b", "sigma"])


def logistic(rng: np.random.Generator, rows: int, count: int) -> Problem:
    x = predictors(rng, rows, count, shared=0.8)
    y = coins(rng, 0.5 + x @ rng.normal(0, 0.3, count))
    model = f"""X = columns(x1:x{count})
        a ~ normal(0, 3); b[X] ~ normal(0, 2)
        y ~ bernoulli_logit(a + X @ b)"""
    stan = """data { int N, K; matrix[N, K] X; array[N] int y; }
        parameters { real a; vector[K] b; }
        model { a ~ normal(0, 3); b ~ normal(0, 2); y ~ bernoulli_logit_glm(X, a, b); }"""
    problem = Problem(model, stan, table_of(x, y=y), ["a", "b"])
    if rows > 20_000:
        problem.peers = ("nutpie",)
    return problem


def horseshoe(rng: np.random.Generator, rows: int, count: int, free_slab: bool) -> Problem:
    x = predictors(rng, rows, count, shared=0)
    y = coins(rng, x[:, :3] @ np.array([3.0, -2.5, 2.0]))
    slab, prior = ("slab", "slab ~ inv_gamma(2, 8);") if free_slab else ("4.0", "")
    model = f"""X = columns(x1:x{count})
        {prior} a ~ normal(0, 2.5); tau ~ half_cauchy(0.001); lambda[X] ~ half_cauchy(1)
        b[X] ~ normal(0, 1 / sqrt(1 / (tau * lambda)^2 + 1 / {slab}))
        y ~ bernoulli_logit(a + X @ b)"""
    stan = f"""data {{ int N, K; matrix[N, K] X; array[N] int y; }}
        parameters {{ real a; real<lower=0> tau{", slab" * free_slab};
                     vector<lower=0>[K] lambda; vector[K] z; }}
        transformed parameters {{
            vector[K] b = z ./ sqrt(1 ./ square(tau * lambda) + 1 / {slab}); }}
        model {{ {prior} a ~ normal(0, 2.5); tau ~ cauchy(0, 0.001); lambda ~ cauchy(0, 1);
                z ~ std_normal(); y ~ bernoulli_logit_glm(X, a, b); }}"""
    return Problem(model, stan, table_of(x, y=y), ["a", "tau", "b"], peers=("stan", "nutpie"))


def crossed(rng: np.random.Generator, rows: int, people: int, items: int) -> Problem:
    person, item = groups(rng, rows, people), groups(rng, rows, items)
    effects = rng.normal(0, 0.7, people)[person] + rng.normal(0, 0.4, items)[item]
    y = (3 + effects + rng.standard_normal(rows)).round(4)
    model = """a ~ normal(0, 10); tau[1:2] ~ half_normal(2); sigma ~ half_normal(2)
        u[person] ~ normal(0, tau[1]); v[item] ~ normal(0, tau[2])
        y ~ normal(a + u[person] + v[item], sigma)"""
    stan = """data { int N, P, I; array[N] int person, item; vector[N] y; }
        parameters { real a; vector<lower=0>[2] tau; real<lower=0> sigma;
                     vector[P] u; vector[I] v; }
        model { a ~ normal(0, 10); tau ~ normal(0, 2); sigma ~ normal(0, 2);
                u ~ normal(0, tau[1]); v ~ normal(0, tau[2]);
                y ~ normal(a + u[person] + v[item], sigma); }"""
    table = pd.DataFrame({"person": person + 1, "item": item + 1, "y": y})
    variables = ["a", "tau", "sigma", "u", "v"]
    return Problem(model, stan, table, variables, {"P": people, "I": items}, ("stan", "nutpie"))


def meta_analysis(rng: np.random.Generator, studies: int) -> Problem:
    error = rng.uniform(0.15, 0.5, studies).round(3)
    y = rng.normal(rng.normal(0.3, 0.1, studies), error).round(3)
    model = """mu ~ normal(0, 1); tau ~ half_normal(0.5)
        theta[study] ~ normal(mu, tau)
        y ~ normal(theta[study], se)"""
    stan = """data { int N; vector[N] y, se; }
        parameters { real mu; real<lower=0> tau; vector[N] z; }
        transformed parameters { vector[N] theta = mu + tau * z; }
        model { mu ~ normal(0, 1); tau ~ normal(0, 0.5); z ~ std_normal();
                y ~ normal(theta, se); }"""
    table = pd.DataFrame({"study": np.arange(studies) + 1, "y": y, "se": error})
    return Problem(model, stan, table, ["mu", "tau", "theta"])


def grouped_counts(rng: np.random.Generator, rows: int, sites: int) -> Problem:
    x, site = predictors(rng, rows, 3, shared=0.5), groups(rng, rows, sites)
    y = rng.poisson(np.exp(0.5 + x @ rng.normal(0, 0.2, 3) + rng.normal(0, 0.5, sites)[site]))
    model = """X = columns(x1:x3)
        a ~ normal(0, 3); b[X] ~ normal(0, 1); tau ~ half_normal(1)
        u[site] ~ normal(0, tau)
        y ~ poisson_log(a + X @ b + u[site])"""
    stan = """data { int N, K, S; matrix[N, K] X; array[N] int site, y; }
        parameters { real a; vector[K] b; real<lower=0> tau; vector[S] u; }
        model { a ~ normal(0, 3); b ~ normal(0, 1); tau ~ normal(0, 1); u ~ normal(0, tau);
                y ~ poisson_log_glm(X, a + u[site], b); }"""
    table = table_of(x, site=site + 1, y=y)
    return Problem(model, stan, table, ["a", "b", "tau", "u"], {"S": sites})


def saturation(rng: np.random.Generator, rows: int) -> Problem:
    dose = rng.uniform(0.2, 10, rows).round(2)
    y = (8 * dose / (2 + dose) + 0.5 * rng.standard_t(4, rows)).round(3)
    model = """top ~ lognormal(2, 1); half ~ lognormal(0, 1); sigma ~ exponential(1)
        y ~ student_t(4, top * dose / (half + dose), sigma)"""
    stan = """data { int N; vector[N] dose, y; }
        parameters { real<lower=0> top, half, sigma; }
        model { top ~ lognormal(2, 1); half ~ lognormal(0, 1); sigma ~ exponential(1);
                y ~ student_t(4, top * dose ./ (half + dose), sigma); }"""
    return Problem(model, stan, pd.DataFrame({"dose": dose, "y": y}), ["top", "half", "sigma"])


def gaussian_process(rng: np.random.Generator, rows: int) -> Problem:
    t = np.sort(rng.uniform(0, 10, rows)).round(3)
    y = (np.sin(t) + rng.normal(0, 0.3, rows)).round(3)
    model = """rho ~ inv_gamma(5, 5); alpha ~ half_normal(2); sigma ~ half_normal(1)
        y ~ multi_normal(0, add_diag(gp_exp_quad_cov(t, alpha, rho), sigma^2))"""
    stan = """data { int N; array[N] real t; vector[N] y; }
        parameters { real<lower=0> rho, alpha, sigma; }
        model { rho ~ inv_gamma(5, 5); alpha ~ normal(0, 2); sigma ~ normal(0, 1);
                y ~ multi_normal_cholesky(rep_vector(0, N),
                    cholesky_decompose(add_diag(gp_exp_quad_cov(t, alpha, rho), sigma^2))); }"""
    return Problem(model, stan, pd.DataFrame({"t": t, "y": y}), ["rho", "alpha", "sigma"])


Maker = Callable[[np.random.Generator], Problem]

USUAL: dict[str, Maker] = {
    "linear-small": lambda rng: linear(rng, 200, 4),
    "linear-wide": lambda rng: linear(rng, 10_000, 30),
    "logistic": lambda rng: logistic(rng, 2_000, 8),
    "meta-analysis": lambda rng: meta_analysis(rng, 12),
    "grouped-counts": lambda rng: grouped_counts(rng, 1_500, 60),
    "crossed-small": lambda rng: crossed(rng, 3_000, 150, 40),
    "saturation": lambda rng: saturation(rng, 60),
    "gaussian-process": lambda rng: gaussian_process(rng, 40),
}

LARGE: dict[str, Maker] = {
    "logistic-100k": lambda rng: logistic(rng, 100_000, 20),
    "logistic-1m": lambda rng: logistic(rng, 1_000_000, 20),
    "crossed-100k": lambda rng: crossed(rng, 100_000, 3_000, 1_000),
    "horseshoe": lambda rng: horseshoe(rng, 100, 2_000, free_slab=False),
    "horseshoe-slab": lambda rng: horseshoe(rng, 100, 2_000, free_slab=True),
}
