"""Prints reference.txt: textbook formulas in 400-digit arithmetic. Needs mpmath."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import mpmath as mp
from mpmath import exp, gamma, inf, log, mpf, pi, sqrt

mp.mp.dps = 400
Function = Callable[[mpf], mpf]


@dataclass
class Law:
    density: Function
    cdf: Function
    mean: mpf
    least: mpf = -inf
    discrete: bool = False


def logistic(x: mpf) -> mpf:
    return 1 / (1 + exp(-x))


def located(density: Function, cdf: Function, mu: mpf, sigma: mpf) -> Law:
    return Law(lambda y: density((y - mu) / sigma) / sigma, lambda y: cdf((y - mu) / sigma), mu)


def student(nu: mpf, mu: mpf, sigma: mpf) -> Law:
    def cdf(z: mpf) -> mpf:
        tail = mp.betainc(nu / 2, 0.5, 0, nu / (nu + z * z), regularized=True) / 2
        return tail if z < 0 else 1 - tail

    constant = gamma((nu + 1) / 2) / gamma(nu / 2) / sqrt(nu * pi)
    return located(lambda z: constant * (1 + z * z / nu) ** (-(nu + 1) / 2), cdf, mu, sigma)


def half(law: Law, has_mean: bool = True) -> Law:
    with mp.workdps(25):
        mean = 2 * mp.quad(lambda y: y * law.density(y), [0, 1, 10, inf]) if has_mean else inf
    return Law(lambda y: 2 * law.density(y), lambda y: 2 * law.cdf(y) - 1, mean, mpf(0))


def counts(mass: Function, mean: mpf) -> Law:
    return Law(mass, lambda y: mp.fsum(mass(mpf(k)) for k in range(int(y) + 1)), mean, mpf(0), True)


def classes(*p: mpf) -> Law:
    return counts(lambda y: p[int(y)], mp.fsum(k * share for k, share in enumerate(p)))


def cumulative(link: Function, eta: mpf, *cuts: mpf) -> Law:
    below = [0, *(link(cut - eta) for cut in cuts), 1]
    return classes(*(b - a for a, b in itertools.pairwise(below)))


def stopping(*p: mpf) -> Law:
    return classes(*(stop * mp.fprod(1 - q for q in p[:k]) for k, stop in enumerate([*p, 1])))


def adjacent(*p: mpf) -> Law:
    weights = [mp.fprod(p[:k]) * mp.fprod(1 - q for q in p[k:]) for k in range(len(p) + 1)]
    return classes(*(weight / mp.fsum(weights) for weight in weights))


def integrated(density: Function, marks: list[mpf], mean: mpf) -> Law:
    """The smaller tail is integrated to 30 digits, in pieces that shrink towards the outcome."""

    def cdf(y: mpf) -> mpf:
        with mp.workdps(30):
            near = [y + side * mpf(4) ** k for side in (-1, 1) for k in range(-6, 2)]
            points = sorted(x for x in {*marks, y, *near} if marks[0] <= x <= marks[-1])
            top = density(y)
            lower, upper = (
                top * mp.quad(lambda x: density(x) / top, part)
                for part in ([x for x in points if x <= y], [x for x in points if x >= y])
            )
        return lower if lower < upper else 1 - upper

    return Law(density, cdf, mean, marks[0])


def skew_normal(xi: mpf, omega: mpf, alpha: mpf) -> Law:
    return integrated(
        lambda y: 2 * mp.npdf(y, xi, omega) * mp.ncdf(alpha * (y - xi) / omega),
        [xi - 60 * omega, xi - omega, xi, xi + omega, xi + 60 * omega],
        xi + omega * alpha * sqrt(2 / pi / (1 + alpha**2)),
    )


def von_mises(mu: mpf, kappa: mpf) -> Law:
    total = 2 * pi * mp.besseli(0, kappa)
    marks = [-pi, mp.arg(mp.expj(mu)), +pi]
    return integrated(lambda y: exp(kappa * mp.cos(y - mu)) / total, marks, mu)


def skew_laplace(mu: mpf, sigma: mpf, tau: mpf) -> Law:
    def fall(z: mpf) -> mpf:
        return exp(-2 * z * (tau - (z < 0)))

    law = located(
        lambda z: 2 * tau * (1 - tau) * fall(z),
        lambda z: tau * fall(z) if z < 0 else 1 - (1 - tau) * fall(z),
        mu,
        sigma,
    )
    return Law(law.density, law.cdf, mu + sigma * (1 - 2 * tau) / (2 * tau * (1 - tau)))


def exp_mod_normal(mu: mpf, sigma: mpf, rate: mpf) -> Law:
    def part(y: mpf) -> mpf:
        centre = mu + rate * sigma**2
        return exp(rate * (mu + centre - 2 * y) / 2) * mp.ncdf((y - centre) / sigma)

    return Law(lambda y: rate * part(y), lambda y: mp.ncdf(y, mu, sigma) - part(y), mu + 1 / rate)


def inv_gaussian(mu: mpf, shape: mpf) -> Law:
    return positive(
        lambda y: sqrt(shape / (2 * pi * y**3)) * exp(-shape * (y - mu) ** 2 / (2 * mu**2 * y)),
        lambda y: (
            mp.ncdf(sqrt(shape / y) * (y / mu - 1))
            + exp(2 * shape / mu) * mp.ncdf(-sqrt(shape / y) * (y / mu + 1))
        ),
        mu,
    )


def wiener_time(alpha: mpf, beta: mpf, delta: mpf) -> Law:
    """By the series for long times alone, over the chance of the upper boundary."""
    tilt = 2 * delta * alpha
    chance = mp.expm1(-tilt * beta) / mp.expm1(-tilt) if delta else beta

    def series(y: mpf, power: int) -> mpf:
        def term(k: int) -> mpf:
            rate = (delta**2 + (k * pi / alpha) ** 2) / 2
            return k * mp.sin(k * pi * (1 - beta)) * exp(-rate * y) / rate**power

        terms = range(1, int(15 * alpha / sqrt(y)) + 2)
        return pi / alpha**2 * exp(tilt * (1 - beta) / 2) * mp.fsum(map(term, terms)) / chance

    def laplace(s: mpf) -> mpf:
        root = alpha * sqrt(delta**2 + 2 * s)
        return mp.sinh(beta * root) / mp.sinh(root)

    step = mpf(10) ** -100
    mean = log(laplace(step) / laplace(2 * step)) / step
    return positive(lambda y: series(y, 0), lambda y: 1 - series(y, 1), mean)


def spline_hazard(eta: mpf, *rest: mpf) -> Law:
    """By the recursion of Ramsay (1988)."""
    weights, knots = rest[: len(rest) // 2 + 1], rest[len(rest) // 2 + 1 :]
    t = [*[knots[0]] * 3, *knots, *[knots[-1]] * 3]

    def m(i: int, k: int, x: mpf) -> mpf:
        if not t[i] < x <= t[i + k]:
            return mpf(0)
        if k == 1:
            return 1 / (t[i + 1] - t[i])
        both = (x - t[i]) * m(i, k - 1, x) + (t[i + k] - x) * m(i + 1, k - 1, x)
        return k * both / ((k - 1) * (t[i + k] - t[i]))

    def hazard(x: mpf) -> mpf:
        return exp(eta) * mp.fsum(w * m(i, 4, min(x, knots[-1])) for i, w in enumerate(weights))

    def survival(y: mpf) -> mpf:
        # Gauss's rule of two points is exact for a cubic.
        pieces = itertools.pairwise([*(knot for knot in knots if knot < y), y])
        nodes = [((a + b + s * (b - a) / sqrt(3)) / 2, b - a) for a, b in pieces for s in (-1, 1)]
        return exp(-mp.fsum(hazard(x) * width / 2 for x, width in nodes))

    with mp.workdps(25):
        mean = knots[0] + mp.quad(survival, knots) + survival(knots[-1]) / hazard(knots[-1])
    return Law(lambda y: hazard(y) * survival(y), lambda y: 1 - survival(y), mean, knots[0])


def neg_binomial(mu: mpf, phi: mpf) -> Law:
    p = mu / (mu + phi)
    return counts(lambda y: mp.binomial(y + phi - 1, y) * p**y * (1 - p) ** phi, mu)


def positive(density: Function, cdf: Function, mean: mpf) -> Law:
    return Law(density, cdf, mean, mpf(0))


LAWS: dict[str, Callable[..., Law]] = {
    "normal": lambda m, s: located(mp.npdf, mp.ncdf, m, s),
    "student_t": student,
    "cauchy": lambda m, s: located(
        lambda z: 1 / (pi * (1 + z * z)), lambda z: 0.5 + mp.atan(z) / pi, m, s
    ),
    "laplace": lambda m, s: located(
        lambda z: exp(-abs(z)) / 2, lambda z: exp(z) / 2 if z < 0 else 1 - exp(-z) / 2, m, s
    ),
    "double_exponential": lambda m, s: LAWS["laplace"](m, s),
    "logistic": lambda m, s: located(lambda z: logistic(z) * logistic(-z), logistic, m, s),
    "half_normal": lambda s: half(LAWS["normal"](0, s)),
    "half_student_t": lambda nu, s: half(student(nu, 0, s)),
    "half_cauchy": lambda s: half(LAWS["cauchy"](0, s), has_mean=False),
    "half_laplace": lambda s: half(LAWS["laplace"](0, s)),
    "half_logistic": lambda s: half(LAWS["logistic"](0, s)),
    "lognormal": lambda m, s: positive(
        lambda y: mp.npdf(log(y), m, s) / y, lambda y: mp.ncdf(log(y), m, s), exp(m + s * s / 2)
    ),
    "exponential": lambda b: positive(lambda y: b * exp(-b * y), lambda y: 1 - exp(-b * y), 1 / b),
    "gamma": lambda a, b: positive(
        lambda y: b**a * y ** (a - 1) * exp(-b * y) / gamma(a),
        lambda y: mp.gammainc(a, 0, b * y, regularized=True),
        a / b,
    ),
    "inv_gamma": lambda a, b: positive(
        lambda y: b**a * y ** (-a - 1) * exp(-b / y) / gamma(a),
        lambda y: mp.gammainc(a, b / y, inf, regularized=True),
        b / (a - 1) if a > 1 else inf,
    ),
    "weibull": lambda a, s: positive(
        lambda y: a / s * (y / s) ** (a - 1) * exp(-((y / s) ** a)),
        lambda y: 1 - exp(-((y / s) ** a)),
        s * gamma(1 + 1 / a),
    ),
    "beta": lambda a, b: positive(
        lambda y: y ** (a - 1) * (1 - y) ** (b - 1) / mp.beta(a, b),
        lambda y: mp.betainc(a, b, 0, y, regularized=True),
        a / (a + b),
    ),
    "beta_proportion": lambda m, k: LAWS["beta"](m * k, (1 - m) * k),
    "uniform": lambda a, b: Law(
        lambda y: (y <= b) / (b - a), lambda y: min((y - a) / (b - a), 1), (a + b) / 2, a
    ),
    "bernoulli": lambda p: classes(1 - p, p),
    "bernoulli_logit": lambda x: classes(logistic(-x), logistic(x)),
    "binomial": lambda n, p: counts(lambda y: mp.binomial(n, y) * p**y * (1 - p) ** (n - y), n * p),
    "binomial_logit": lambda n, x: LAWS["binomial"](n, logistic(x)),
    "beta_binomial": lambda n, a, b: counts(
        lambda y: mp.binomial(n, y) * mp.beta(y + a, n - y + b) / mp.beta(a, b), n * a / (a + b)
    ),
    "discrete_uniform": lambda a, b: counts(lambda y: (a <= y <= b) / (b - a + 1), (a + b) / 2),
    "poisson": lambda m: counts(lambda y: m**y * exp(-m) / gamma(y + 1), m),
    "poisson_log": lambda x: LAWS["poisson"](exp(x)),
    "neg_binomial_2": neg_binomial,
    "neg_binomial_2_log": lambda x, phi: neg_binomial(exp(x), phi),
    "categorical": classes,
    "categorical_logit": lambda *x: classes(*(exp(v) / mp.fsum(map(exp, x)) for v in x)),
    "ordered_logistic": lambda *a: cumulative(logistic, *a),
    "ordered_probit": lambda *a: cumulative(mp.ncdf, *a),
    "ordered_cloglog": lambda *a: cumulative(lambda x: 1 - exp(-exp(x)), *a),
    "ordered_cauchit": lambda *a: cumulative(lambda x: 0.5 + mp.atan(x) / pi, *a),
    "sratio": stopping,
    "cratio": lambda *p: stopping(*(1 - q for q in p)),
    "acat": adjacent,
    "skew_normal": skew_normal,
    "skew_double_exponential": skew_laplace,
    "exp_mod_normal": exp_mod_normal,
    "frechet": lambda a, s: positive(
        lambda y: a / s * (y / s) ** (-a - 1) * exp(-((y / s) ** -a)),
        lambda y: exp(-((y / s) ** -a)),
        s * gamma(1 - 1 / a) if a > 1 else inf,
    ),
    "inv_gaussian": inv_gaussian,
    "wiener_time": wiener_time,
    "von_mises": von_mises,
    "spline_hazard": spline_hazard,
}


def truncated(law: Law, lower: mpf, upper: mpf) -> Law:
    start = mp.ceil(lower) - 1 if law.discrete else lower
    before = law.cdf(start) if start > law.least - law.discrete else 0
    mass = (law.cdf(upper) if upper < inf else 1) - before
    first = max(start + law.discrete, law.least)
    with mp.workdps(25):
        if law.discrete:
            points = map(mpf, range(int(first), int(min(upper, 2000)) + 1))
            mean = mp.fsum(y * law.density(y) / mass for y in points)
        else:
            knots = [x for x in (-10, -1, 0, 0.5, 1, 3, 10, 100) if first < x < upper]
            mean = mp.quad(lambda y: y * law.density(y) / mass, [first, *knots, upper])
    return Law(lambda y: law.density(y) / mass, lambda y: (law.cdf(y) - before) / mass, mean)


# Family and arguments | bounds, if truncated | outcomes, on both sides of each branch in the code.
CASES = """
normal 1 2 | | -75 -39.1 -38.9 -3 1 2.5 19 60
normal 0.3 1.5 | -1 2 | -0.5 1.9
normal 0 1 | 30 31 | 30.1
normal 0 1 | -31 -30 | -30.5
normal 1 2 | 0 inf | 0.7
normal 1 2 | -inf -3 | -4
student_t 3.5 1 2 | | -1e9 -4 0.9 1 1.3 7 1e7
student_t 0.4 0 1 | | -20 0.3
student_t 1999 0 1 | | -3 0.5
student_t 2001 0 1 | | -3 0.5
student_t 1e12 0 1 | | -3 0.5
student_t 4 0 2 | 0 inf | 1.5
student_t 0.6 1 2 | -2 7 | 1.5
cauchy -1 0.5 | | -1e12 -1.2 -1 3 1e10
cauchy 1 2 | -3 20 | 4
laplace 1 2 | | -900 0.9 1.1 80
laplace 0.5 2 | -1 4 | 2
double_exponential 0 3 | | 1
logistic 1 2 | | -1500 0 1 4 90
logistic 1 2 | -1 5 | 2
logistic 0 1 | 50 52 | 51
half_normal 2 | | 1e-12 2.4e-5 2.6e-5 1 50
half_normal 2 | -1 3 | 1
half_student_t 3 2.5 | | 1e-9 2 1e6
half_student_t 3 2.5 | 1 inf | 2
half_cauchy 5 | | 1e-9 2 1e9
half_cauchy 5 | -inf 30 | 2
half_laplace 0.5 | | 1e-9 2
half_logistic 2 | | 1e-9 2 100
lognormal 0.5 0.8 | | 1e-9 0.7 3 1e8
lognormal 0.5 0.8 | 1 4 | 2
exponential 1.5 | | 1e-20 0.45 0.47 300
exponential 1.5 | 2 5 | 3
gamma 2.5 2 | | 1e-30 0.3 1.7 1.8 9 300
gamma 3 1 | | 3.9 4.1
gamma 0.01 0.01 | | 1e-100 50 200
gamma 3000 10 | | 280 299 301 330
gamma 2.5 2 | 0 1 | 0.5
gamma 2.5 2 | 3 inf | 4
inv_gamma 3 2 | | 0.01 0.49 0.51 4 1e6
inv_gamma 0.4 0.3 | | 2
inv_gamma 3 2 | 1 inf | 2
inv_gamma 0.4 0.3 | -inf 5 | 2
weibull 1.7 3 | | 1e-60 1.7e-10 1.9e-10 1 4 80
weibull 0.6 2 | 1 6 | 3
beta 2.5 4 | | 1e-40 0.1 0.39 0.41 0.9 0.999999
beta 0.2 0.3 | | 1e-9 0.5 0.99
beta 900 1500 | | 0.33 0.375 0.4
beta 2 3 | 0.3 0.8 | 0.5
beta_proportion 0.3 12 | | 0.2
uniform -1 3 | | -0.9 2
uniform -1 3 | 0 7 | 2
bernoulli 0.3 | | 0 1
bernoulli_logit -0.7 | | 0 1
bernoulli_logit 40 | | 0 1
binomial 10 0.3 | | 0 2 3 9 10
binomial 1000 0.02 | | 1 20 120
binomial 10 0.3 | 2 6 | 2 4
binomial_logit 12 0.4 | | 0 6 7 12
binomial_logit 12 35 | | 0 11 12
beta_binomial 15 2.5 4 | | 0 4 9 14 15
beta_binomial 15 990 1010 | | 3 12
beta_binomial 15 3e12 7e12 | | 3 12
beta_binomial 15 0.5 0.7 | 1 12 | 5
discrete_uniform 3 9 | | 3 5 9
discrete_uniform 3 9 | 4 7 | 5
poisson 3.2 | | 0 1 2 3 60
poisson 1e-9 | | 0 1
poisson 500 | | 300 500 700
poisson 2 | 1 inf | 1 4
poisson 2 | 30.5 40.5 | 32
poisson_log 1.1 | | 0 5
neg_binomial_2 3 2.5 | | 0 1 7 200
neg_binomial_2 3 999 | | 1 7
neg_binomial_2 3 1001 | | 1 7
neg_binomial_2 3 1e15 | | 1 2 7
neg_binomial_2 40 0.05 | | 0 3 900
neg_binomial_2 3 2.5 | 1 inf | 2
neg_binomial_2_log 1.2 4 | | 0 9
neg_binomial_2_log 1.2 1e12 | | 9
categorical 0.25 0.125 0.625 | | 0 1 2
categorical_logit 0 1.5 | | 0 1
categorical_logit 0.3 -1 | | 0 1
categorical_logit 0 -1 2 0.5 | | 0 1 2 3
categorical_logit 800 805 801 | | 0 2
categorical_logit 0 -30 -40 | | 1 2
ordered_logistic 0.4 -1 0.5 2 | | 0 1 2 3
ordered_logistic 60 -1 0.5 2 | | 0 1 3
ordered_logistic -60 -1 0.5 2 | | 0 2 3
ordered_logistic 0.4 1 | | 0 1
ordered_probit 0.4 -1 0.5 2 | | 0 1 2 3
ordered_probit 25 -1 0.5 2 | | 0 1 3
ordered_probit -25 -1 0.5 2 | | 0 2 3
ordered_cloglog 0.4 -1 0.5 2 | | 0 1 2 3
ordered_cloglog 60 -1 0.5 2 | | 0 1 3
ordered_cloglog -4 -1 0.5 2 | | 0 2 3
ordered_cauchit 0.4 -1 0.5 2 | | 0 1 2 3
ordered_cauchit 900 -1 0.5 2 | | 0 1 3
sratio 0.2 0.7 0.4 | | 0 1 2 3
cratio 0.2 0.7 0.4 | | 0 1 2 3
acat 0.2 0.7 0.4 | | 0 1 2 3
acat 0.3 | | 0 1
skew_normal 1 2 3 | | -14 -1 0.9 1 1.1 4 40
skew_normal 1 2 -0.4 | | -30 0 3 25
skew_normal 0 1 200 | | -0.05 0.001 2
skew_normal 0 1 0 | | -1 2
skew_normal 1 2 3 | -1 4 | 2
skew_normal 1 2 -3 | 2 inf | 3
skew_double_exponential 1 2 0.9 | | -900 0.9 1.1 80
skew_double_exponential 0.5 2 0.3 | -1 4 | 2
exp_mod_normal 1 2 0.3 | | -40 -1 3 20 900
exp_mod_normal 1 2 50 | | -5 0.8 1.2 9
exp_mod_normal 1 2 1e9 | | -5 2
exp_mod_normal 1 1e-7 0.5 | | 4
exp_mod_normal 1 2 0.3 | -1 8 | 2
frechet 2.5 3 | | 0.3 2 5 1e9
frechet 0.6 2 | | 3
frechet 2.5 3 | 1 6 | 3
frechet 2.5 3 | 4 inf | 5
inv_gaussian 2 3 | | 0.01 1 2.5 200
inv_gaussian 2 5000 | | 1.7 1.99 2.2
inv_gaussian 2 0.01 | | 0.002 30
inv_gaussian 2 3 | 1 6 | 3
wiener_time 1.5 0.4 0.8 | | 0.01 0.2 0.25 0.7 0.9 30
wiener_time 2 0.8 -3 | | 0.05 0.5 2
wiener_time 1 0.1 0.01 | | 0.09 0.4
von_mises 0.5 2 | | -3.1 -1 0.5 3
von_mises 3 19.9 | | -3 0.1 2.9
von_mises -7 20.1 | | -3 -0.6 2
von_mises 1 4000 | | 0.7 0.99 1.2
von_mises 1 0.01 | | 2
von_mises 0.5 2 | -1 3 | 2
spline_hazard 0.7 0.125 0.25 0.0625 0.3125 0.125 0.125 0 1 3 10 | | 1e-9 0.4 2 7 50
spline_hazard 5 0.125 0.25 0.0625 0.3125 0.125 0.125 0 1 3 10 | | 0.01 2
spline_hazard -1 0.125 0.5 0.125 0.25 0.5 4 | | 1 6
spline_hazard 0.7 0.125 0.25 0.0625 0.3125 0.125 0.125 0 1 3 10 | 2 inf | 5
spline_hazard 0.7 0.125 0.25 0.0625 0.3125 0.125 0.125 0 1 3 10 | 0.7 12 | 5
"""


def numbers(text: str) -> list[mpf]:
    return [mpf(float(word)) for word in text.split()]


def shown(x: mpf) -> str:
    return repr(0.0 if abs(x) < 1e-320 else float(x))


def ln(p: mpf) -> mpf:
    return log(p) if p > mpf(10) ** -390 else -inf


print("# family and arguments | bounds | outcome | log density, log CDF, log survival, mean")
for case in CASES.strip().splitlines():
    call, bounds, outcomes = case.split("|")
    name, _, arguments = call.partition(" ")
    law = LAWS[name](*numbers(arguments))
    if bounds.strip():
        law = truncated(law, *numbers(bounds))
    for word, y in zip(outcomes.split(), numbers(outcomes), strict=False):
        values = log(law.density(y)), ln(law.cdf(y)), ln(1 - law.cdf(y)), law.mean
        print(f"{call}|{bounds}| {word} |", *map(shown, values))
