//! What `recur` and `ode` have in common: the states on the left, a list with an item for each, and
//! local values.

use super::calls::Call;
use super::{Checker, Definition, Num, Value};
use crate::error::{Result, counted, listed};
use crate::syntax::{Argument, Span, Syntax};

impl<'s> Call<'s> {
    /// Its own arguments, and then those that have other names than `known`.
    pub(super) fn apart_from_locals(self, known: &[&str]) -> (Vec<Argument>, Vec<Argument>) {
        let is_own = |it: &Argument| it.name.as_ref().is_none_or(|it| known.contains(&&*it.0));
        self.arguments.iter().cloned().partition(is_own)
    }
}

impl Checker<'_> {
    /// The name, place and indices of each state.
    pub(super) fn state_names<'s>(
        &self,
        left: &'s Syntax,
    ) -> Result<Vec<(&'s str, Span, &'s [Syntax])>> {
        let mut names: Vec<(&str, _, _)> = Vec::new();
        for state in left.items() {
            let name = state.indexed_name().filter(|it| names.iter().all(|known| known.0 != it.0));
            let name =
                name.ok_or_else(|| self.blame(state.span, "must be a new name, for a state"))?;
            self.defined_twice(name.0, name.1, "choose another name")?;
            names.push(name);
        }
        match names[..] {
            [] => Err(self.blame(left.span, "names no state")),
            _ => Ok(names),
        }
    }

    /// With one state, a list is that state's value.
    pub(super) fn for_each_state<'s>(
        &self,
        list: &'s Syntax,
        count: usize,
    ) -> Result<&'s [Syntax]> {
        match list.items() {
            items if items.len() == count => Ok(items),
            _ if count == 1 => Ok(std::slice::from_ref(list)),
            _ => {
                let problem = format!("must list {}, one for each state", counted(count, "value"));
                let help = "write them in square brackets, as in `[v[1], v[2]]` for a vector `v`";
                Err(self.blame(list.span, problem).help(help))
            }
        }
    }

    pub(super) fn name_state(&mut self, name: &str, span: Span, state: Num) -> Result<()> {
        if self.term(state).random {
            self.refuse_late(name, span)?;
        }
        let value = Value::Number(state.id);
        let definition = Definition { value, span, parameter: None, used: false };
        self.scope.names.insert(name.into(), definition);
        Ok(())
    }

    /// Runs `work` with `locals` named. One that nothing reads is likelier a misspelling of `known`.
    pub(super) fn with_locals<T>(
        &mut self,
        call: Call,
        known: &[&str],
        locals: &[Argument],
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let named = || locals.iter().filter_map(|it| Some((it.name.as_ref()?, &it.value)));
        for ((name, span), value) in named() {
            self.defined_twice(name, *span, "choose another name")?;
            let is_state = self.states.contains(name) || self.state_named(name).is_some();
            if is_state || self.is_column(name) {
                let what = if is_state { "state" } else { "column" };
                let problem = format!("is a {what}, so a local value needs another name");
                return Err(self.blame(*span, problem));
            }
            let value = self.value(value)?;
            let definition = Definition { value, span: *span, parameter: None, used: false };
            self.scope.names.insert(name.clone(), definition);
        }
        let done = work(self)?;
        for ((name, span), _) in named() {
            if self.scope.names.remove(name).is_some_and(|it| !it.used) {
                let problem = format!("is no argument of `{}`, and nothing reads it", call.name);
                let advice = format!("its arguments are {}", listed(known));
                return Err(self.blame(*span, problem).suggest(
                    name,
                    known.iter().copied(),
                    advice,
                ));
            }
        }
        Ok(done)
    }
}
