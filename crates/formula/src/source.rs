//! All that the user typed, end to end, so that one kind of span can point into any of it.

use mixwell_language::ModelError;
use mixwell_language::syntax::Span;

use crate::Choices;

#[derive(Debug, Clone)]
pub(crate) struct Source {
    pub text: String,
    /// The formula, the family if there is one, and then each prior.
    pieces: Vec<Span>,
    has_family: bool,
}

impl Source {
    pub fn new(formula: &str, choices: &Choices) -> Self {
        let (mut text, mut pieces) = (String::new(), Vec::new());
        let others = choices.family.iter().chain(&choices.priors).map(String::as_str);
        for piece in [formula].into_iter().chain(others) {
            pieces.push(Span::new(text.len(), text.len() + piece.len()));
            text.extend([piece, "\n"]);
        }
        Self { text, pieces, has_family: choices.family.is_some() }
    }

    pub fn formula(&self) -> &str {
        self.pieces[0].of(&self.text)
    }

    /// Its text, and where that starts.
    pub fn family(&self) -> Option<(&str, usize)> {
        self.has_family.then(|| (self.pieces[1].of(&self.text), self.pieces[1].start))
    }

    pub fn priors(&self) -> &[Span] {
        &self.pieces[1 + usize::from(self.has_family)..]
    }

    /// `error`, showing the piece that it points into.
    pub fn show(&self, error: ModelError) -> ModelError {
        match error.span() {
            Some(span) => self.show_at(error, span),
            None => error,
        }
    }

    pub fn show_at(&self, error: ModelError, span: Span) -> ModelError {
        let piece = self.pieces[self.pieces.partition_point(|it| it.start <= span.start) - 1];
        let within = Span::new(span.start - piece.start, span.end - piece.start);
        error.moved_to(within, piece.of(&self.text))
    }
}
