//! `calc`.

use std::io::Write;

use mixwell_text::printf::G;

use crate::{Arguments, Formula, Out, Outcome, Program, define};

pub const CALC: Program = Program {
    name: "calc",
    purpose: "Work out a formula",
    usage: "{ var=formula } formula",
    details: "\
A variable is a lower-case letter, perhaps with a digit, and `*` may be left out: calc p=0.9 \"p(1-p)\".
Exponents are positive whole numbers, and 2E-3 is a number. Brackets may be (), [] or {}.
Functions: Abs Cos Cosh Delta Exp Frac LGamma Log LogSumExp Sign Sin Sinh Sqrt Tan Tanh Theta, and Pi.
Minus log densities: Normal(x,mean,variance), ExpGamma(x,shape,rate), ExpGamma2(x,2*shape,mean) and
Bernoulli(x,p), each of which can also be written as x~Normal(mean,variance) is.",
    run,
};

fn run(args: &mut Arguments, out: &mut Out) -> Outcome {
    let mut values = Vec::new();
    while let Some(definition) = args.take_if(|word| word.contains('=')) {
        define(&mut values, definition)?;
    }
    let formula = args.word("the formula")?;
    args.finish()?;
    let value = Formula::parse(formula)?.evaluate(&values)?;
    Ok(writeln!(out, "{}", G(value).to_string().replace('e', "E"))?)
}
