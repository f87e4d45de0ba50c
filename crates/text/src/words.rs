//! Users' words inside our messages.

/// `text` with its control characters spelt out, so that a label cannot drive a terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// The same for a message, which keeps its line ends and tabs.
pub fn printable_lines(text: &str) -> String {
    let lines =
        text.split('\n').map(|line| Vec::from_iter(line.split('\t').map(printable)).join("\t"));
    Vec::from_iter(lines).join("\n")
}

/// `text` made [`printable`], and cut to a length that suits a message.
pub fn excerpt(text: &str) -> String {
    const LONGEST: usize = 60;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
}

/// The first few of `items`, quoted, for a message.
pub fn listed(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    listed_up_to(8, items)
}

/// The same for at `most` so many.
pub fn listed_up_to(most: usize, items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut items = items.into_iter().map(|item| format!("`{}`", printable(item.as_ref())));
    let shown = Vec::from_iter(items.by_ref().take(most));
    shown.join(", ") + if items.next().is_some() { ", …" } else { "" }
}

/// A count with its noun, as in "1 row" and "8 rows".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The name in `known` that `written` is most likely a slip for.
pub fn nearest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 100;
    if written.len() > LONGEST {
        return None;
    }
    let written = written.to_lowercase();
    let allowed = written.chars().count() / 3;
    known
        .into_iter()
        .filter(|name| name.len() <= LONGEST)
        .map(|name| (strsim::osa_distance(&written, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= allowed)
        .min()
        .map(|(_, name)| name)
}
