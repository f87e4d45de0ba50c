//! The functions that a model defines. Each call is replaced by the function's body before anything
//! is checked, so an argument may be whatever the body can use: a column, a label or a distribution.

use crate::error::{ModelError, Result, counted};
use crate::limits;
use crate::syntax::{Argument, Form, Span, Statement, Syntax};

#[derive(Clone)]
struct Function {
    name: String,
    parameters: Vec<String>,
    body: Syntax,
}

/// In the order of their definitions. A body can call only those before it.
#[derive(Clone, Default)]
pub(crate) struct Functions(Vec<Function>);

/// Where an expression is being written out.
#[derive(Clone, Copy)]
struct Site<'a> {
    functions: &'a [Function],
    /// What each parameter of the enclosing function stands for.
    given: &'a [(&'a str, Syntax)],
    /// The place of everything here, if the body is from another text than the call.
    place: Option<Span>,
    /// How far inside the outermost call this is.
    depth: Option<usize>,
}

struct Inliner {
    is_foreign: bool,
    made: usize,
}

impl Functions {
    /// The other statements, with every call written out.
    pub fn inline(statements: Vec<Statement>) -> Result<(Self, Vec<Statement>)> {
        let (mut functions, mut others) = (Self::default(), Vec::new());
        let mut inliner = Inliner { is_foreign: false, made: 0 };
        for mut statement in statements {
            match &mut statement {
                Statement::Define {
                    left: Syntax { form: Form::Call(name, span, parameters), .. },
                    right,
                    ..
                } => {
                    functions.define(name, *span, parameters, right)?;
                    continue;
                }
                _ if functions.0.is_empty() => {}
                Statement::Tilde { left, right, .. } | Statement::Define { left, right, .. } => {
                    inliner.expand(left, functions.site())?;
                    inliner.expand(right, functions.site())?;
                }
                Statement::Target(term) => inliner.expand(term, functions.site())?,
                Statement::Edition(_) => {}
            }
            others.push(statement);
        }
        Ok((functions, others))
    }

    /// The same for an expression that is no part of the model's text.
    pub fn inline_expression(&self, syntax: &Syntax) -> Result<Syntax> {
        let mut syntax = syntax.clone();
        Inliner { is_foreign: true, made: 0 }.expand(&mut syntax, self.site())?;
        Ok(syntax)
    }

    fn site(&self) -> Site<'_> {
        Site { functions: &self.0, given: &[], place: None, depth: None }
    }

    fn define(
        &mut self,
        name: &str,
        span: Span,
        written: &[Argument],
        body: &Syntax,
    ) -> Result<()> {
        if self.0.iter().any(|earlier| earlier.name == name) {
            return Err(ModelError::at(span, format!("the function `{name}` is already defined")));
        }
        if self.0.len() == limits::FUNCTIONS || written.len() > limits::FUNCTIONS {
            let problem =
                format!("the limit is {0} functions, of {0} arguments each", limits::FUNCTIONS);
            return Err(ModelError::at(span, problem));
        }
        let mut parameters = Vec::new();
        for Argument { name, value } in written {
            match value
                .name()
                .map(String::from)
                .filter(|own| name.is_none() && !parameters.contains(own))
            {
                Some(own) => parameters.push(own),
                None => {
                    return Err(ModelError::at(
                        value.span,
                        "each argument must be a name of its own",
                    ));
                }
            }
        }
        refuse_misuse(body, name, &parameters)?;
        self.0.push(Function { name: name.into(), parameters, body: body.clone() });
        Ok(())
    }
}

fn refuse_misuse(body: &Syntax, function: &str, parameters: &[String]) -> Result<()> {
    if body.is_call(function) {
        return Err(ModelError::at(body.span, format!("`{function}` cannot call itself")).help(
            "a value that depends on its own earlier rows is a `recur(first = …, next = …)`",
        ));
    }
    if let Form::Design(node) | Form::AsIs(node) = &body.form
        && let Some((name, node)) =
            node.names().into_iter().find(|it| parameters.iter().any(|own| own == it.0))
    {
        let problem =
            format!("`design` and `I` read only the table's columns, and `{name}` is an argument");
        return Err(node.error(problem));
    }
    body.children().into_iter().try_for_each(|child| refuse_misuse(child, function, parameters))
}

fn has_draw(syntax: &Syntax) -> bool {
    matches!(&syntax.form, Form::Call(name, ..) if name.ends_with(super::draws::ENDING))
        || syntax.children().into_iter().any(has_draw)
}

fn uses(body: &Syntax, name: &str) -> usize {
    let inner: usize = body.children().into_iter().map(|child| uses(child, name)).sum();
    inner + usize::from(body.name() == Some(name))
}

impl Function {
    /// Matches a call's arguments to the parameters: by name, and then the rest by place.
    fn bind(&self, call: Span, arguments: Vec<Argument>) -> Result<Vec<(&str, Syntax)>> {
        let Self { name: function, parameters, .. } = self;
        let refuse = |span, problem: String| {
            Err(ModelError::at(span, problem)
                .help(format!("write `{function}({})`", parameters.join(", "))))
        };
        if arguments.len() != parameters.len() {
            let (wanted, given) = (counted(parameters.len(), "argument"), arguments.len());
            return refuse(call, format!("`{function}` takes {wanted}, not {given}"));
        }
        let (mut free, mut given): (Vec<&str>, _) =
            (parameters.iter().map(String::as_str).collect(), Vec::new());
        let (named, unnamed): (Vec<_>, Vec<_>) =
            arguments.into_iter().partition(|it| it.name.is_some());
        for Argument { name, value } in named.into_iter().chain(unnamed) {
            let place = match name {
                None => 0,
                Some((name, span)) => match free.iter().position(|own| *own == name) {
                    Some(place) => place,
                    None => {
                        return refuse(
                            span,
                            format!("`{function}` has no argument `{name}` left to give"),
                        );
                    }
                },
            };
            // Each use is written out, and would be a draw of its own.
            if has_draw(&value) && uses(&self.body, free[place]) > 1 {
                let problem =
                    format!("`{function}` reads `{}` twice, but this is random", free[place]);
                return Err(
                    ModelError::at(value.span, problem).help("name it on a line of its own")
                );
            }
            given.push((free.remove(place), value));
        }
        Ok(given)
    }
}

impl Inliner {
    fn expand(&mut self, syntax: &mut Syntax, site: Site) -> Result<()> {
        self.made += usize::from(site.depth.is_some());
        if let Some(place) = site.place {
            syntax.move_to(place);
        }
        if self.made > limits::TERMS || site.depth > Some(2 * limits::NESTING) {
            return Err(ModelError::at(
                syntax.span,
                "this is too large once its functions are written out",
            )
            .help("name the results of inner calls on lines of their own"));
        }
        let inner = Site { depth: site.depth.map(|depth| depth + 1), ..site };
        if let Some((_, given)) = site.given.iter().find(|it| Some(it.0) == syntax.name()) {
            *syntax = given.clone();
            // It has no calls left, but counts towards the limits in each place that it goes.
            return self.expand(syntax, Site { functions: &[], given: &[], place: None, ..inner });
        }
        syntax.children_mut().into_iter().try_for_each(|child| self.expand(child, inner))?;
        let Form::Call(name, _, arguments) = &mut syntax.form else { return Ok(()) };
        let Some(index) = site.functions.iter().position(|it| it.name == *name) else {
            return Ok(());
        };
        let (function, call) = (&site.functions[index], syntax.span);
        let given = &function.bind(call, std::mem::take(arguments))?;
        *syntax = function.body.clone();
        let (place, depth) = (self.is_foreign.then_some(call), inner.depth.or(Some(0)));
        self.expand(syntax, Site { functions: &site.functions[..index], given, place, depth })?;
        syntax.span = call;
        Ok(())
    }
}
