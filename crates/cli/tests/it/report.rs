//! `mixwell report`, as text and in a browser.

use crate::support::{Folder, stderr, stdout};

/// Loads the page at a phone's width and a desktop's, and says what is wrong with it.
const INSPECTOR: &str = include_str!("report-inspector.html");

/// A folder with `labels.html`: a run whose column and class names are markup.
fn with_awkward_labels() -> Folder {
    let folder = Folder::new();
    let classes = ["<b>", "a&b", "</svg><script>alert(1)</script>"];
    let row = |row: usize| format!("{},{},{}\n", row % 3 * 2 + row % 4, row % 7, classes[row % 3]);
    folder.write(
        "private.csv",
        "<i>x,$a$ &amp;,k\n".to_owned() + &(0..60).map(row).collect::<String>(),
    );
    folder.succeeds(
        "mixwell fit 'k ~ .' $PWD/private.csv --seed 1 --draws 200 --out labels.run
         mixwell report labels.run --title '</title><b>'",
    );
    folder
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).and_then(|(_, rest)| rest.split_once(end)).expect(start).0
}

#[test]
fn the_page_has_its_parts_in_order_and_labels_stay_text() {
    let folder = with_awkward_labels();
    let page = folder.read("labels.html");
    let parts = ["verdict", "estimates", "effects", "checks", "model", "reproduce"];
    assert!(parts.map(|id| page.find(&format!("<section id=\"{id}\"")).unwrap()).is_sorted());
    for kind in ["trace", "rank", "density", "box", "ppc", "calibration", "confusion", "effect"] {
        assert!(page.contains(&format!("data-kind=\"{kind}\"")), "{kind}");
    }
    assert!(
        page.contains("&lt;b&gt;") && page.contains("a&amp;b") && page.contains("$a$ &amp;amp;")
    );
    assert!(!page.contains("<script") && !page.contains("<i>") && !page.contains("<b></title>"));
    assert!(!page.contains(folder.path("").to_str().unwrap()), "the page names a private folder");
    folder.fails("mixwell report labels.run --out labels.run --force", "would replace the input");
    folder.fails("mixwell report labels.run --out labels.html", "already exists");
}

#[test]
fn the_recipe_gives_the_same_draws() {
    let folder = Folder::with_groups();
    folder.succeeds(
        "cp groups.mw model.mw
         options='--draws 20 --warmup 30 --thin 2 --chains 2 --init mu=1 --target-accept 0.3'
         mixwell sample model.mw groups.csv $options --sampler 'metropolis auto' -o a.run
         mixwell sample model.mw groups.csv $options --sampler 'metropolis auto' --first-chain 5 -o b.run
         mixwell merge a.run b.run -o first.run; mixwell resume first.run --draws 35
         mixwell report first.run",
    );
    let page = folder.read("first.html");
    assert!(between(&page, "<section id=\"verdict\"", "</section>").contains("Not converged"));
    folder.succeeds(between(&page, "<pre id=\"commands\">", "</pre>"));
    let draws = |run: &str| folder.succeeds(&format!("mixwell export {run} -"));
    assert_eq!(draws("first.run"), draws("again.run"));
}

#[test]
fn thousands_of_parameters_make_a_small_page_with_the_worst_first() {
    let folder = Folder::new();
    folder.write("wide.mw", "z[1:4000] ~ normal(0, 1)\n");
    let worst = folder.succeeds(
        "mixwell sample wide.mw --sampler 'metropolis 0.01' --warmup 0 --draws 20 --seed 1 -o wide.run > /dev/null
         mixwell report wide.run
         mixwell summary wide.run --format csv | LC_ALL=C sort -t, -k10,10g | tail -1 | cut -d, -f1",
    );
    let page = folder.read("wide.html");
    assert!(page.len() < 5_000_000);
    assert_eq!(between(&page, "<tbody><tr><th>", "</th>"), worst.trim());
    assert_eq!(page.matches("<tr><th>z[").count(), 4000);
}

/// Needs Chromium on the path. Without it this passes with a note, unless `CI` is set.
#[test]
fn a_browser_shows_the_page_whole_and_fetches_nothing() {
    let found = Folder::new().shell("type -P chromium chromium-browser google-chrome | head -1");
    let browser = stdout(&found).trim().to_owned();
    if browser.is_empty() {
        assert!(std::env::var_os("CI").is_none(), "CI must have chromium on its path");
        return eprintln!("no chromium on the path, so the report was not opened in a browser");
    }
    let folder = with_awkward_labels();
    folder.write("inspector.html", INSPECTOR);
    // Chromium refuses to start as root with its sandbox on.
    let output = folder.shell(&format!(
        "'{browser}' --headless --disable-gpu --disable-quic --no-first-run --disable-sync \
         --disable-background-networking --disable-component-update --user-data-dir=profile \
         --allow-file-access-from-files $([ $(id -u) = 0 ] && echo --no-sandbox) \
         --dump-dom \"file://$PWD/inspector.html\""
    ));
    assert!(output.status.success(), "{}", stderr(&output));
    assert_eq!(between(&stdout(&output), "<pre>", "</pre>"), "360: sound\n1200: sound\n");
}
