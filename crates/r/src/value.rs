//! R's vectors and lists, as requests and replies use them.

use mixwell::{Error, Frame, Result, Values};

/// An R object. The package checks its users' arguments, so a wrong type here is its own mistake.
#[derive(Debug)]
pub enum Value {
    Null,
    /// Only in replies. R's logical vectors arrive as integers.
    Truth(bool),
    /// `i32::MIN` is missing.
    Integers(Vec<i32>),
    Numbers(Vec<f64>),
    Bytes(Vec<u8>),
    Texts(Vec<String>),
    List(Vec<(String, Value)>),
}

fn expected<T>(what: &str) -> Result<T> {
    Err(Error::invalid(format!("an argument is of the wrong kind: expected {what}")))
}

impl Value {
    pub fn named(items: impl IntoIterator<Item = (impl Into<String>, Self)>) -> Self {
        Self::List(items.into_iter().map(|(name, item)| (name.into(), item)).collect())
    }

    /// Places that count from 0, as R counts them.
    pub fn places(places: impl IntoIterator<Item = usize>) -> Self {
        Self::Integers(places.into_iter().map(|place| place as i32 + 1).collect())
    }

    pub fn items(&self) -> &[(String, Self)] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// The item of this name, which is null if there is none.
    pub fn get(&self, name: &str) -> &Self {
        self.items().iter().find(|(own, _)| own == name).map_or(&Self::Null, |(_, item)| item)
    }

    /// The item of this name as `read` takes it, unless it is null.
    pub fn optional<'a, T>(
        &'a self,
        name: &str,
        read: impl FnOnce(&'a Self) -> Result<T>,
    ) -> Result<Option<T>> {
        match self.get(name) {
            Self::Null => Ok(None),
            item => read(item).map(Some),
        }
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Integers(cells) if cells[..] == [1])
    }

    pub fn text(&self) -> Result<&str> {
        match self {
            Self::Texts(texts) if texts.len() == 1 => Ok(&texts[0]),
            _ => expected("one string"),
        }
    }

    pub fn string(&self) -> Result<String> {
        self.text().map(String::from)
    }

    pub fn texts(&self) -> Result<Vec<String>> {
        match self {
            Self::Null => Ok(Vec::new()),
            Self::Texts(texts) => Ok(texts.clone()),
            _ => expected("strings"),
        }
    }

    pub fn numbers(&self) -> Result<Vec<f64>> {
        let number = |&cell: &i32| if cell == i32::MIN { f64::NAN } else { cell.into() };
        match self {
            Self::Null => Ok(Vec::new()),
            Self::Integers(cells) => Ok(cells.iter().map(number).collect()),
            Self::Numbers(cells) => Ok(cells.clone()),
            _ => expected("numbers"),
        }
    }

    pub fn number(&self) -> Result<f64> {
        if let [only] = self.numbers()?[..] { Ok(only) } else { expected("one number") }
    }

    pub fn whole(&self) -> Result<u64> {
        match self.number()? {
            number if number >= 0.0 && number.fract() == 0.0 => Ok(number as u64),
            _ => expected("a whole number"),
        }
    }

    pub fn count(&self) -> Result<usize> {
        self.whole().map(|count| count as usize)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Texts(vec![text])
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Numbers(vec![count as f64])
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl From<Frame> for Value {
    fn from(frame: Frame) -> Self {
        let cells = |values| match values {
            Values::Text(labels) => Self::Texts(labels),
            Values::Integers(cells) => Self::Numbers(cells.iter().map(|&it| it as f64).collect()),
            Values::Numbers(cells, _) => Self::Numbers(cells),
        };
        Self::named(frame.into_columns().into_iter().map(|(name, values)| (name, cells(values))))
    }
}
