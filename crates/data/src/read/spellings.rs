//! A column of texts as a reader leaves it, before anything is made of them.

use mixwell_system::Buffer;

use crate::levels::Levels;
use crate::texts::Texts;

/// A text for each row. Lists were made apart, so one text may have many codes.
#[derive(Default)]
pub(super) struct Spellings {
    pub(super) lists: Vec<Texts>,
    /// For each run of rows in turn, the list that its codes point into, and its length.
    pub(super) runs: Vec<(usize, usize)>,
    pub(super) codes: Buffer<u32>,
}

impl Spellings {
    pub(super) fn of_one_list(texts: Texts, codes: Buffer<u32>) -> Self {
        Self { lists: vec![texts], runs: vec![(0, codes.len())], codes }
    }

    /// The last row's text.
    pub(super) fn last(&self) -> Option<&[u8]> {
        Some(self.lists[self.runs.last()?.0].get(*self.codes.last()?))
    }

    /// The distinct texts in order of first appearance, and each row's place among them.
    pub(super) fn merged(mut self) -> (Vec<String>, Buffer<u32>) {
        const UNSEEN: u32 = Levels::MISSING;
        let mut distinct = Texts::default();
        let mut places: Vec<_> = self.lists.iter().map(|list| vec![UNSEEN; list.len()]).collect();
        let mut rest = &mut self.codes[..];
        for &(list, rows) in &self.runs {
            let (texts, places) = (&self.lists[list], &mut places[list][..]);
            for code in rest.split_off_mut(..rows).expect("the runs make up the rows") {
                let Some(place) = places.get_mut(*code as usize) else { continue };
                if *place == UNSEEN {
                    *place = distinct.code(texts.get(*code));
                }
                *code = *place;
            }
        }
        (distinct.into_strings(), self.codes)
    }
}
