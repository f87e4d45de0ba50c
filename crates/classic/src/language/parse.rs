//! From the text of a formula to its tree, by recursive descent.

use std::f64::consts::PI;

use super::ClassicError;
use super::formula::{Formula, Function, Law, Name, Node};

/// Brackets and functions nest no deeper than this.
pub const MAX_FORMULA_DEPTH: usize = 100;
/// A formula has no more bytes than this.
pub const MAX_FORMULA_LEN: usize = 100_000;

type Parsed<T = Node> = Result<T, ClassicError>;

#[derive(Clone, Copy)]
enum Word {
    Function(Function),
    Law(Law),
    LogSumExp,
    Pi,
}

/// Where one name starts with another, the longer comes first.
const WORDS: [(&str, Word); 22] = [
    ("Abs", Word::Function(Function::Abs)),
    ("Bernoulli", Word::Law(Law::Bernoulli)),
    ("Cosh", Word::Function(Function::Cosh)),
    ("Cos", Word::Function(Function::Cos)),
    ("Delta", Word::Function(Function::Delta)),
    ("ExpGamma2", Word::Law(Law::ExpGamma2)),
    ("ExpGamma", Word::Law(Law::ExpGamma)),
    ("Exp", Word::Function(Function::Exp)),
    ("Frac", Word::Function(Function::Frac)),
    ("Gaussian", Word::Law(Law::Normal)),
    ("LGamma", Word::Function(Function::LGamma)),
    ("LogSumExp", Word::LogSumExp),
    ("Log", Word::Function(Function::Log)),
    ("Normal", Word::Law(Law::Normal)),
    ("Pi", Word::Pi),
    ("Sign", Word::Function(Function::Sign)),
    ("Sinh", Word::Function(Function::Sinh)),
    ("Sin", Word::Function(Function::Sin)),
    ("Sqrt", Word::Function(Function::Sqrt)),
    ("Tanh", Word::Function(Function::Tanh)),
    ("Tan", Word::Function(Function::Tan)),
    ("Theta", Word::Function(Function::Theta)),
];

impl Formula {
    /// Reads a formula.
    pub fn parse(text: &str) -> Result<Self, ClassicError> {
        if text.len() > MAX_FORMULA_LEN {
            return Err(ClassicError(format!("a formula may be at most {MAX_FORMULA_LEN} bytes")));
        }
        let mut parser = Parser { text, at: 0, depth: 0, uses: Vec::new() };
        parser.advance(0);
        let root = parser.sum()?;
        match parser.peek() {
            None => Ok(Self { text: text.to_owned(), root, uses: parser.uses }),
            Some(',') => Err(parser.error("this comma is in no list; a decimal mark is `.`")),
            Some(_) => Err(parser.error("this closes no bracket")),
        }
    }
}

struct Parser<'t> {
    text: &'t str,
    /// Always at the start of a token, or the end.
    at: usize,
    depth: usize,
    uses: Vec<(Name, usize)>,
}

impl<'t> Parser<'t> {
    fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn advance(&mut self, bytes: usize) {
        self.at = self.text.len() - self.rest()[bytes..].trim_start().len();
    }

    fn eat(&mut self, symbol: char) -> bool {
        let found = self.peek() == Some(symbol);
        if found {
            self.advance(1);
        }
        found
    }

    fn error(&self, message: impl AsRef<str>) -> ClassicError {
        ClassicError::at(self.text, self.at, message)
    }

    fn sum(&mut self) -> Parsed {
        let mut terms = Vec::new();
        loop {
            let subtracted = self.eat('-');
            if !subtracted && !self.eat('+') && !terms.is_empty() {
                return Ok(join(terms, Node::Sum));
            }
            terms.push((subtracted, self.product()?));
        }
    }

    fn product(&mut self) -> Parsed {
        let mut factors = vec![(false, self.power()?)];
        while self.peek().is_some_and(|next| !"+-)]},".contains(next)) {
            let divides = !self.eat('*') && self.eat('/');
            factors.push((divides, self.power()?));
        }
        Ok(join(factors, Node::Product))
    }

    fn power(&mut self) -> Parsed {
        let base = self.atom()?;
        if !self.eat('^') {
            return Ok(base);
        }
        let refusal = "an exponent must be a positive whole number; for others write Exp(y Log x)";
        let start = self.at;
        match self.number() {
            Some(n) if n >= 1.0 && n.fract() == 0.0 => Ok(Node::Power(Box::new(base), n)),
            _ => Err(ClassicError::at(self.text, start, refusal)),
        }
    }

    fn atom(&mut self) -> Parsed {
        if self.depth == MAX_FORMULA_DEPTH {
            return Err(self.error(format!("a formula may nest at most {MAX_FORMULA_DEPTH} deep")));
        }
        self.depth += 1;
        let node = match self.peek() {
            Some('(' | '[' | '{') => self.bracketed(Self::sum)?,
            Some('a'..='z') => self.variable()?,
            Some('A'..='Z') => self.named()?,
            Some('0'..='9' | '.') => {
                Node::Number(self.number().ok_or_else(|| self.error("this is not a number"))?)
            }
            Some('-' | '+') => return Err(self.error("a sign here needs brackets, as in 2*(-3)")),
            Some('^') => return Err(self.error("a power of a power needs brackets")),
            Some('~') => return Err(self.error("only a variable can stand before `~`")),
            _ => return Err(self.error("expected a number, a variable, a function or a bracket")),
        };
        self.depth -= 1;
        Ok(node)
    }

    fn bracketed<T>(&mut self, contents: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let pair =
            [('(', ')'), ('[', ']'), ('{', '}')].into_iter().find(|&(open, _)| self.eat(open));
        let (_, close) = pair.ok_or_else(|| self.error("expected arguments in brackets"))?;
        let inside = contents(self)?;
        if self.eat(close) { Ok(inside) } else { Err(self.error(format!("expected `{close}`"))) }
    }

    fn list(&mut self) -> Parsed<Vec<Node>> {
        self.bracketed(|parser| {
            let mut items = vec![parser.sum()?];
            while parser.eat(',') {
                items.push(parser.sum()?);
            }
            Ok(items)
        })
    }

    fn number(&mut self) -> Option<f64> {
        let rest = self.rest();
        let span = |from: usize, set: &str| {
            rest.len() - rest[from..].trim_start_matches(|c| set.contains(c)).len()
        };
        let mut end = span(0, "0123456789.");
        if let [b'E', next @ (b'0'..=b'9' | b'+' | b'-'), ..] = rest.as_bytes()[end..] {
            end = span(end + 1 + usize::from(!next.is_ascii_digit()), "0123456789");
        }
        let value = rest[..end].parse().ok()?;
        self.advance(end);
        Some(value)
    }

    fn variable(&mut self) -> Parsed {
        let digits = self.rest().bytes().skip(1).take_while(u8::is_ascii_digit).count();
        let name = Name::parse(&self.rest()[..=digits]);
        let name =
            name.ok_or_else(|| self.error("a variable is a letter and at most one digit"))?;
        self.uses.push((name, self.at));
        self.advance(1 + digits);
        if !self.eat('~') {
            return Ok(Node::Variable(name));
        }
        let start = self.at;
        match self.word() {
            Ok(Word::Law(law)) => self.density(law, Some(name), start),
            _ => Err(ClassicError::at(
                self.text,
                start,
                "expected Normal, Gaussian, ExpGamma, ExpGamma2 or Bernoulli; distributions \
                 defined by external programs are not supported",
            )),
        }
    }

    fn word(&mut self) -> Parsed<Word> {
        let fits = |name: &str| {
            let after = self.rest().strip_prefix(name);
            after.is_some_and(|after| !after.starts_with(|c: char| c.is_ascii_lowercase()))
        };
        let Some(&(name, word)) = WORDS.iter().find(|(name, _)| fits(name)) else {
            let names = WORDS.map(|(name, _)| name).join(" ");
            return Err(self.error(format!(
                "no function has this name, and functions defined by external programs are not \
                 supported; the names are {names}"
            )));
        };
        self.advance(name.len());
        Ok(word)
    }

    fn named(&mut self) -> Parsed {
        let start = self.at;
        Ok(match self.word()? {
            Word::Pi => Node::Number(PI),
            Word::Function(function) => Node::Call(function, Box::new(self.atom()?)),
            Word::LogSumExp => Node::LogSumExp(self.list()?),
            Word::Law(law) => self.density(law, None, start)?,
        })
    }

    fn density(&mut self, law: Law, variable: Option<Name>, start: usize) -> Parsed {
        let arguments: Vec<_> =
            variable.map(Node::Variable).into_iter().chain(self.list()?).collect();
        if arguments.len() != 1 + law.parameters().len() {
            let value = if variable.is_some() { "" } else { "value, " };
            let message = format!("the arguments must be ({value}{})", law.parameters().join(", "));
            return Err(ClassicError::at(self.text, start, message));
        }
        Ok(Node::Density { law, arguments, tilde: variable.is_some() })
    }
}

/// The sum or product of `parts`, or the one part itself if it has no sign.
fn join(mut parts: Vec<(bool, Node)>, combine: fn(Vec<(bool, Node)>) -> Node) -> Node {
    match parts[..] {
        [(false, _)] => parts.swap_remove(0).1,
        _ => combine(parts),
    }
}
