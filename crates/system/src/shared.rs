//! An array that many may hold, and none may change.

use std::borrow::Borrow;
use std::fmt::{self, Debug};
use std::ops::Deref;
use std::sync::Arc;

use bytemuck::Pod;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::buffer::Buffer;

/// Like an `Arc<[T]>` of plain numbers, but a long array becomes one without being copied.
#[derive(Clone)]
pub struct Shared<T>(Holder<T>);

#[derive(Clone)]
enum Holder<T> {
    Inline(Arc<[T]>),
    Buffer(Arc<Buffer<T>>),
}

impl<T: Pod> Deref for Shared<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Holder::Inline(values) => values,
            Holder::Buffer(values) => values,
        }
    }
}

impl<T: Pod> AsRef<[T]> for Shared<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T: Pod> Borrow<[T]> for Shared<T> {
    fn borrow(&self) -> &[T] {
        self
    }
}

impl<T> Default for Shared<T> {
    fn default() -> Self {
        [].into()
    }
}

impl<T> From<Arc<[T]>> for Shared<T> {
    fn from(values: Arc<[T]>) -> Self {
        Self(Holder::Inline(values))
    }
}

impl<T> From<Buffer<T>> for Shared<T> {
    fn from(values: Buffer<T>) -> Self {
        Self(Holder::Buffer(Arc::new(values)))
    }
}

impl<T> From<Vec<T>> for Shared<T> {
    fn from(values: Vec<T>) -> Self {
        Buffer::from(values).into()
    }
}

impl<T, const N: usize> From<[T; N]> for Shared<T> {
    fn from(values: [T; N]) -> Self {
        Arc::<[T]>::from(values).into()
    }
}

impl<T: Pod> From<&[T]> for Shared<T> {
    fn from(values: &[T]) -> Self {
        values.iter().copied().collect()
    }
}

impl<T: Pod> FromIterator<T> for Shared<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let values = values.into_iter();
        match Buffer::<T>::is_long(values.size_hint().0) {
            true => Buffer::from_iter(values).into(),
            false => Arc::from_iter(values).into(),
        }
    }
}

impl<T: Pod + PartialEq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Pod + Eq> Eq for Shared<T> {}

impl<T: Pod + Debug> Debug for Shared<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(out)
    }
}

impl<T: Pod + Serialize> Serialize for Shared<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Shared<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::from)
    }
}
