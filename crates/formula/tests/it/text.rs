//! The text that formulas expand to, and the mistakes that they can hold.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use mixwell_data::Table;
use mixwell_formula::{Choices, Expansion, Regression, Role};

fn table() -> Table {
    let text = "y,x,t,k,n,yes,f,g,b,class,status\n\
        1.5,1,2,0,4,no,a,p,u,red,1\n\
        2.5,2,3,1,4,yes,b,p,v,green,2\n\
        4.0,3,1,3,5,no,a,q,u,blue,2\n\
        3.0,4,5,2,5,yes,b,q,v,red,1\n\
        9.0,5,4,6,6,yes,c,r,u,green,2\n";
    Table::parse(text.as_bytes(), "t.csv").unwrap()
}

/// The expansion of `formula`, which must also be a valid model. Choices follow it, after ` --`.
fn expand(request: &str) -> Result<Expansion, String> {
    let mut parts = request.split(" --");
    let (formula, mut choices) = (parts.next().unwrap_or_default(), Choices::default());
    for part in parts {
        if part.contains('~') {
            choices.priors.push(part.into())
        } else {
            choices.family = Some(part.into())
        }
    }
    let regression = Regression::new(formula, &table(), &choices).map_err(|it| it.to_string())?;
    let expansion = regression.expand(&table()).map_err(|error| error.to_string())?;
    let model = regression.model(&expansion, &table());
    let model = model.map_err(|error| format!("{error}\nin\n{}", expansion.text()))?;
    let names = model.names();
    let mut variables: Vec<&str> = model.variables().iter().map(|it| it.name.as_str()).collect();
    let mut parts: Vec<&str> = expansion.roles.iter().map(|it| it.variable.as_str()).collect();
    variables.sort_unstable();
    parts.sort_unstable();
    assert_eq!(parts, variables, "each variable has one role, in\n{}", expansion.text());
    // Each listed prior must be of a coefficient that the model has.
    for (name, _) in expansion.priors.iter().filter(|(name, _)| name.ends_with(']')) {
        let stem = name.trim_end_matches(']');
        assert!(names.iter().any(|own| own.starts_with(stem)), "{name} in\n{}", expansion.text());
    }
    Ok(expansion)
}

#[track_caller]
fn assert_holds(request: &str, words: &str) {
    let text =
        expand(request).unwrap_or_else(|error| panic!("{request}: {error}")).text().to_owned();
    assert!(text.contains(words), "{request}\n{text}");
}

#[test]
fn a_mixed_model_reads_as_a_statistician_would_write_it() {
    // The response has mean 4 and sd 2.94; x has sd 1.58.
    let expected = "\
# y ~ x + yes + (1 + x | g), family gaussian
X = design(x + yes)
Z_g = design(1 + x)

# Population coefficients
b_scale[X] = [
  4.64,  # x
  14.7,  # yesyes
]
param b[X] ~ normal(0, b_scale)

# Intercept, with the predictors at their means
centred_intercept ~ normal(4, 7.34)
intercept = centred_intercept - mean(X) @ b

# Effects of each g
centred_sd_g_scale[Z_g] = [
  7.34,  # Intercept
  4.64,  # x
]
centred_sd_g[Z_g] ~ half_student_t(3, centred_sd_g_scale)
centred_cor_g[Z_g, Z_g] ~ lkj_corr(1)
centred_u_g[g, Z_g] ~ multi_normal(0, covariance(centred_sd_g, centred_cor_g))
# Those are for uncorrelated columns, and these for the formula's own.
T_g[Z_g, Z_g] = [[1, -3], [0, 1]]
local cov_g = (T_g @ covariance(centred_sd_g, centred_cor_g)) @ transpose(T_g)
sd_g = sqrt(diagonal(cov_g))
cor_g = quad_form_diag(cov_g, 1 / sd_g)
u_g = centred_u_g @ transpose(T_g)

# Likelihood
sigma ~ half_student_t(3, 7.34)
local eta = centred_intercept + center(X) @ b + (Z_g @ T_g) @ centred_u_g[g]
y ~ normal(eta, sigma)
";
    let expansion = expand("y ~ x + yes + (1 + x | g)").unwrap();
    assert_eq!(expansion.text(), expected);
    let roles: Vec<_> = expansion.roles.iter().map(|it| (it.variable.as_str(), it.role)).collect();
    assert_eq!(
        roles,
        [
            ("centred_intercept", Role::Working),
            ("intercept", Role::Intercept),
            ("b", Role::Coefficients),
            ("centred_sd_g", Role::Working),
            ("centred_cor_g", Role::Working),
            ("centred_u_g", Role::CentredEffects),
            ("sd_g", Role::GroupSpread),
            ("cor_g", Role::GroupCorrelation),
            ("u_g", Role::GroupEffects),
            ("sigma", Role::Family),
        ]
    );
}

#[test]
fn default_priors_follow_the_family() {
    // The counts sum to 12 and the exposures to 15; log y has mean 1.20 and sd 0.662.
    assert_holds("k ~ x + offset(log(t)) --poisson", "student_t(3, -0.18, ");
    assert_holds("k ~ x --nb", "shape ~ lognormal(1, 3)");
    assert_holds("y ~ x --gamma", "student_t(3, 1.39, 2.5)");
    assert_holds("y ~ x --lognormal", "normal(1.2, 1.65)");
    assert_holds("y ~ x --student", "nu ~ gamma(2, 0.1)");
    assert_holds("yes ~ t", "normal(0, 1.58)");
    assert_holds("yes ~ f", "multi_normal(0, 2.5^2 * unit_covariance(X))");
    assert_holds("k ~ x --ordinal", "centred_cut[1:4] ~ ordered(student_t(3, 0, ");
}

#[test]
fn the_spellings_of_brms_and_lme4() {
    assert_holds("k | trials(n) + weights(t) ~ x", "k ~ weighted(binomial_logit(n, eta), t)");
    assert_holds("cbind(k, n) ~ x", "binomial_logit(I(k + n), eta)");
    assert_holds("yes ~ x --binomial(link = \"logit\")", "yes ~ bernoulli_logit(eta)");
    assert_holds("y | cens(2 - status) ~ x --weibull", "right = I(2 - status == 1)");
    assert_holds(
        "y | cens(f %in% c('a', 'c') & !(x > 2)) ~ 1",
        "right = I(f %in% c(\"a\", \"c\") & !(x > 2))",
    );
    assert_holds("k | trials(n) ~ x --binomial(cloglog)", "binomial(n, inv_cloglog(eta))");
    assert_holds(
        "Surv(y, status) ~ x",
        "censored(weibull(shape, exp(eta)), right = I(status == 1))",
    );
    assert_holds("y | trunc(lb = 0) ~ x", "truncated(normal(eta, sigma), lower = 0)");
    assert_holds("y | se(t, sigma = TRUE) ~ 1", "sqrt(sigma^2 + t^2)");
    assert_holds("bf(y ~ x) + lf(sigma ~ 0 + f, cmc = FALSE)", "X_sigma = design(f)\n");
    assert_holds("bf(y ~ a * yes, a ~ 1, nl = TRUE)", "a * I(yes == \"yes\")");
    assert_holds("bf(y ~ x, sigma ~ a * t, a ~ 1) + set_nl(dpar = 'sigma')", "eta_sigma = a * t");
    assert_holds(
        "y ~ s(g, x, bs = 'fs', xt = list(bs = 'cr'), k = 3)",
        "design(s(x, bs = \"cr\", k = 3))",
    );
    assert_holds("y ~ mo(k, id = NA) + (mo(k, id = NA) | g)", "u_g[g, \"mo(k)\"]");
    assert_holds("I(y > 2) ~ x", "I(y > 2) ~ bernoulli_logit(eta)");
    assert_holds("y ~ (1 | g/f)", "u_g[g] + u_g_f[g_f]");
    assert_holds("y ~ x + (1 | b) + (0 + x | factor(g))", "Z_g @ u_g[g]");
    assert_holds("y ~ (x || g)", "u_g[g, Z_g] ~ normal(0, sd_g)");
    assert_holds("y ~ . - k - n - yes - b - class - status + (1 | g) + offset(t)", "design(x + f)");
    assert_holds("y ~ s(x, k = 3)", "s_x = design(s(x, bs = \"tp\", k = 3))");
    assert_holds("y ~ 0 + Intercept + x --b ~ normal(0, 9)", "\nintercept ~ normal(0, 9)");
    assert_holds(
        "class ~ s(x, k = 3) + (t | g) + (1 | f)",
        "u_f[f, drop_first(class)] - u_f[f, \"blue\"]",
    );
    assert_holds("relevel(class, 'red') ~ x", "factor(class, [\"red\", \"blue\", \"green\"])");
}

#[test]
fn each_response_and_each_parameter_can_have_a_predictor() {
    let expansion = expand("y ~ x; sigma ~ f + (1 | g); yes ~ t").unwrap();
    for line in [
        "centred_intercept_sigma_y ~ student_t(3, 1.08, 5)",
        "y ~ normal(eta_y, exp(eta_sigma_y))",
        "yes ~ bernoulli_logit(eta_yes)",
    ] {
        assert!(expansion.text().contains(line), "{}", expansion.text());
    }
    let coefficients = expansion.roles.iter().filter(|part| part.role == Role::Coefficients);
    let found: Vec<_> =
        coefficients.map(|it| (&*it.variable, it.response, &*it.parameter)).collect();
    assert_eq!(found, [("b_y", 0, "mu"), ("b_sigma_y", 0, "sigma"), ("b_yes", 1, "mu")]);
}

#[test]
fn stated_priors_are_copied_as_they_are() {
    assert_holds("y ~ x --intercept ~ normal(0, 1)", "\nintercept ~ normal(0, 1)");
    assert_holds("y ~ x --Intercept ~ normal(0, 1)", "\ncentred_intercept ~ normal(0, 1)");
    assert_holds(
        "ordered(k) ~ x --Intercept ~ normal(0, 1)",
        "centred_cut[1:4] ~ ordered(normal(0, 1))",
    );
    assert_holds("y ~ x --b ~ std_normal() --sigma ~ chi_square(3)", "sigma ~ gamma(3 / 2, 0.5)");
    assert_holds("y ~ x + (1 | g) --sd ~ constant(2)", "\nsd_g = 2\n");
    assert_holds(
        "y ~ x + t --b[t] ~ constant(2)",
        "b[X] = if_else(b_is_constant, b_constant, free_b)",
    );
    assert_holds("y ~ s(x, k = 3) --b ~ normal(0, 7)", "u_s_x_line[1:1] ~ normal(0, 7)");
    assert_holds("k ~ cs(x) --sratio --b[x] ~ normal(0, 7)", "bcs[\"x\"] ~ normal(0, 7)");
    assert_holds("y ~ mo(k) --b[mok] ~ normal(0, 7)", "bsp[\"mo(k)\"] ~ normal(0, 7)");
    assert_holds("y ~ s(x, k = 3) --sds[s(x, k=3)] ~ exponential(7)", "sd_s_x ~ exponential(7)");
    assert_holds("y ~ gp(x, k = 3) --lscale[gpx] ~ gamma(7, 1)", "lscale_x ~ gamma(7, 1)");
    assert_holds("y ~ me(x, t) --b[mext] ~ normal(0, 7)", "bsp[\"me(x)\"] ~ normal(0, 7)");
    assert_holds("y ~ x + t --b ~ horseshoe(scale_global = 1 / 8)", "half_student_t(1, 0.125)");
    assert_holds("y ~ x --sigma ~ cauchy(0, 1)", "sigma ~ truncated(cauchy(0, 1), lower = 0)");
    assert_holds("y ~ x + f --b[f] ~ laplace(0, 1)", "b[[\"fb\", \"fc\"]] ~ laplace(0, 1)");
    assert_holds("y ~ log(x) --b[log( x )] ~ half_normal(1)", "b[\"log(x)\"] ~ half_normal(1)");
    assert_holds("class ~ x + t --b['t'] ~ normal(0, 1)", "b[\"t\"] ~ normal(0, 1)");
    assert_holds("class ~ x + f --b[f] ~ horseshoe(scale_global = 0.1)", "half_student_t(1, 0.1)");
    assert_holds(
        "y ~ (x | g) + (1 | f) --sd ~ exponential(2) --sd_g[x] ~ half_normal(1)",
        "sd_f ~ exponential(2)",
    );
}

#[test]
fn mistakes_say_where_and_what_to_write() {
    for (request, words) in [
        ("y ~ x + Y", "1 | y ~ x + Y\n  |         ^"),
        ("y ~ . - nope", "no column `nope`"),
        ("y = x", "`~` after its response"),
        ("~ x", "the response is missing"),
        ("y ~ x + 1 | g", "one bar, and is added in brackets"),
        ("y ~ x + y", "cannot also be a predictor"),
        ("y ~ x --poison", "the families are gaussian, student"),
        (
            "k ~ x --poisson(probit)",
            "has the log or identity or sqrt or softplus or squareplus link",
        ),
        ("y ~ (1 | g) + (x | g)", "repeats an effect"),
        ("k ~ x --binomial", "k | trials(n)"),
        ("k ~ x --gamma", "row 1: `k` is 0"),
        ("class ~ x --bernoulli", "has 3 classes"),
        ("y | cens(n) ~ x", "cens(status == 1)"),
        ("y ~ x --x ~ normal(0, 1)", "write `b[x]`"),
        ("yes ~ x --sigma ~ exponential(1)", "no parameter `sigma`"),
        ("y ~ x --b[z] ~ normal(0, 1)", "`b[x]`"),
        ("y ~ x --intercept ~ flat() --Intercept ~ flat()", "has a prior already"),
        ("y ~ relevel(factor(t), 9)", "a number is a position"),
        ("y ~ cut(x, c(1, 3, 5))", "row 1: `cut(x, c(1, 3, 5))` is undefined"),
        ("y ~ I(x == 1:2)", "write %in%"),
        ("y ~ I(f > 'a')", "no order"),
        ("y ~ I(x %in% 1:1e9)", "10000 values"),
        ("y ~ factor(f, labels = c('p', 'q'))", "2 labels for 3 levels"),
        ("y ~ ifelse(is.na(x), 0, x)", "never fitted"),
        ("I(x/7) | weights(n) ~ t --binomial", "not a count of successes"),
        ("k | cens(x > 1) ~ t --weibull", "row 1: `k` is 0"),
        ("k ~ x; sigma ~ x --poisson", "the poisson family has no `sigma`"),
        ("y ~ x; sigma ~ x; sigma ~ t", "has a formula already"),
        ("y ~ x; y ~ t", "has a formula already"),
        ("y ~ a * x; a ~ 1", "add `nl = TRUE`"),
        ("bf(y ~ a * x, nlf(a ~ c), nlf(c ~ a), nl = TRUE)", "in terms of itself"),
        ("y ~ mi(x)", "needs a formula of its own"),
        ("y ~ (mo(k) | g)", "only if it is a population term too"),
        ("y ~ (1 | gr(g, by = f))", "constant within each `g`, but differs in rows 1 and 2"),
        ("cbind(y, x) ~ t", "mvbind(y, z)"),
        ("class ~ x --categorical(refcat = 'pink')", "no class is called `pink`"),
        ("y ~ x --b ~ R2D2(main = TRUE)", "that several kinds of term share"),
        ("y ~ x --b ~ lasso()", "there is no lasso prior"),
        ("bf(y ~ a * f, a ~ 1, nl = TRUE)", "`a ~ 0 + f`"),
        ("y ~ s(x, bs = 'cr', knots = 1:4)", "do not have `knots`"),
        ("y ~ mo(f)", "state their order"),
        ("y ~ cs(x)", "for the location of an ordinal family"),
        ("y ~ s(x):f", "s(x, by = f)"),
        ("y ~ (1 | gr(g, cov = A))", "--data A=FILE"),
        ("y | cens(status) ~ x", "an interval needs its upper end"),
        // These are found in the model, and are traced back to what was typed.
        ("y ~ x --b ~ normal(0, -1)", "1 | b ~ normal(0, -1)\n  |               ^^"),
        ("y | weights(2 - x) ~ t", "1 | y | weights(2 - x) ~ t\n  |             ^^^^^"),
        ("n | trials(k) ~ x", "1 | n | trials(k) ~ x\n  | ^"),
        ("y ~ x --b ~ flat() --b ~ flat()", "has a prior already"),
        ("y ~ x --b ~ horseshoe(scale = 1)", "horseshoe(df, scale_global"),
    ] {
        let error = expand(request).expect_err(request);
        assert!(error.contains(words), "{request}: {error}");
    }
}

#[test]
fn random_formulas_expand_or_are_refused() {
    let atoms = [
        "x",
        "t",
        "f",
        "g",
        "b",
        "1",
        "0",
        ".",
        "log(x)",
        "s(t)",
        "poly(x, 2)",
        "(1 | g)",
        "(x | b/f)",
        "offset(t)",
        "I(x > 2)",
        "cut(t, 2)",
        "(1 | paste(f, b))",
        "mo(k)",
        "me(x, t)",
        "(t | p | g)",
        "(mo(k) | g)",
        "ar(x, g)",
        "gp(t, k = 3)",
        "s(x, by = b, k = 3)",
    ];
    let noise = [
        "(", ")", "|", "~", "^2", ",", "`", "'", "é", "I(", "-", "=", "1e", "c()", "%in%", "!",
        "\n", "#",
    ];
    let responses =
        ["y", "log(y)", "yes", "class", "b", "factor(k)", "k | trials(n)", "Surv(y, status)"];
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
    let mut accepted = 0;
    for _ in 0..1000 {
        let mut formula = format!(
            "{} ~ {}",
            responses.choose(&mut rng).unwrap(),
            atoms.choose(&mut rng).unwrap()
        );
        for _ in 0..rng.random_range(0..4) {
            let joins: &[&str] =
                if rng.random_bool(0.2) { &noise } else { &["+", "+", "+", "*", ":", "-", "/"] };
            formula += &format!(
                " {} {}",
                joins.choose(&mut rng).unwrap(),
                atoms.choose(&mut rng).unwrap()
            );
        }
        match expand(&formula) {
            Ok(_) => accepted += 1,
            // The text of a formula that was accepted must be a model.
            Err(error) => assert!(!error.contains("\nin\n#"), "{formula}: {error}"),
        }
    }
    assert!(accepted > 300, "{accepted}");
}
