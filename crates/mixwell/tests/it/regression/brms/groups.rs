//! Group terms.

use super::*;

#[test]
fn groups_of_every_structure() {
    let it = run("y ~ x + (1 | mm(g, h, weights = cbind(v, 1)))", "", &[]);
    let v = cell("v", 1);
    it.has_mean(None, 1, it.line("", 1) + (v * it.at("u_g_h[1]") + it.at("u_g_h[0]")) / (v + 1.0));
    for term in [
        "(1 | gr(g, cov = A))",
        "(1 | gr(g, by = g > 1))",
        "car(W, g, 'bym2')",
        "car(W, gr = g)",
        "s(g, bs = 're')",
    ] {
        let it = run(&format!("y ~ x + {term}"), "", &[]);
        it.has_mean(None, 2, it.line("", 2) + it.at("u_g[2]"));
    }
    let it = run("y ~ x + (1 | gr(g, by = g > 1, cov = A))", "", &[]);
    it.has_mean(None, 2, it.line("", 2) + it.at("sd_g[TRUE]") * it.at("z_g[2]"));
    let it = run("y ~ x + (z | gr(g, cov = A))", "", &[]);
    it.has_mean(
        None,
        2,
        it.line("", 2) + it.at("u_g[2,Intercept]") + it.at("u_g[2,z]") * cell("z", 2),
    );
}

#[test]
fn any_coefficient_can_vary_by_group() {
    let it = run("y ~ mo(g) + (mo(g) | h)", "", &["simo[mog1] ~ dirichlet(c(2, 1, 1))"]);
    let height = 3.0 * (it.at("simo_g[1]") + it.at("simo_g[2]"));
    let slope = it.at("bsp[mo(g)]") + it.at("u_h[2,mo(g)]");
    it.has_mean(None, 6, it.at("intercept") + it.at("u_h[2,Intercept]") + slope * height);

    let it = run("y ~ x + (0 + mmc(x, z) | mm(g, h))", "", &[]);
    let own = |group: usize, column| it.at(&format!("u_g_h[{group},mmc(x_z)]")) * cell(column, 1);
    it.has_mean(None, 1, it.line("", 1) + (own(1, "x") + own(0, "z")) / 2.0);

    let it = run("o ~ 1 + (cs(x) | g)", "acat", &[]);
    let chance = |class| Predictor::new(&it.0, None).expected(Some(class)).unwrap()[1][0];
    let gap = it.at("u_g[1,Intercept_2]") + it.at("u_g[1,x_2]") * cell("x", 1) - it.at("cut[2]");
    assert_near((chance(2) / chance(1)).ln(), gap, 1e-9);
}
