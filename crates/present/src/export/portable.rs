//! Names for folders that Linux, macOS and Windows all accept and tell apart.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

/// The most bytes of a name that are kept. File systems allow 255.
const LONGEST: usize = 200;

/// A folder's name for each of `names`. Of two that would clash, the later one is numbered.
pub(super) fn portable_names<'a>(
    names: impl IntoIterator<Item = &'a str>,
) -> HashMap<&'a str, String> {
    let mut taken = HashSet::new();
    // A name that can stay as it is has the first claim.
    let (kept, changed): (Vec<_>, Vec<_>) =
        names.into_iter().partition(|&name| accepted(name) == name && taken.insert(folded(name)));
    let mut folders: HashMap<_, _> = kept.into_iter().map(|name| (name, name.into())).collect();
    for name in changed {
        let stem = accepted(name);
        let mut choices = [stem.clone()].into_iter().chain((2..).map(|n| format!("{stem}_{n}")));
        folders.extend(choices.find(|it| taken.insert(folded(it))).map(|free| (name, free)));
    }
    folders
}

/// What a name is to a file system that ignores case and the composition of accents.
fn folded(name: &str) -> String {
    name.to_uppercase().nfd().collect()
}

fn accepted(name: &str) -> String {
    let mut name =
        name[..name.floor_char_boundary(LONGEST)].replace(['<', '>', '"', '|', '?', '*'], "_");
    if name.ends_with(['.', ' ']) {
        name.push('_');
    }
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let is_device = match stem.as_bytes() {
        [b'C', b'O', b'M', digit] | [b'L', b'P', b'T', digit] => digit.is_ascii_digit(),
        _ => ["AUX", "CON", "NUL", "PRN"].contains(&&stem[..]),
    };
    if is_device { format!("_{name}") } else { name }
}

#[cfg(test)]
mod tests {
    use super::portable_names;

    #[test]
    fn only_names_that_some_system_refuses_or_confuses_are_changed() {
        let long = "é".repeat(200);
        let pairs = [
            ("b", "b"),
            ("B", "B_3"),
            ("b_2", "b_2"),
            ("I(y > 0)", "I(y _ 0)"),
            ("I(y < 0)", "I(y _ 0)_2"),
            ("aux.x", "_aux.x"),
            ("com1", "_com1"),
            ("conc", "conc"),
            ("Temp.", "Temp._"),
            ("\u{e9}", "\u{e9}"),
            ("e\u{301}", "e\u{301}_2"),
            (&long, &long[..200]),
        ];
        let folders = portable_names(pairs.map(|(name, _)| name));
        pairs.iter().for_each(|(name, folder)| assert_eq!(folders[name], *folder));
    }
}
