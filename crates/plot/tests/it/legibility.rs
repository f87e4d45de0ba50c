//! Labels stay text, stay apart and stay on the page; files stay small.

use mixwell_plot::{Figure, Terminal};
use roxmltree::{Document, Node};

use crate::gallery::{Inputs, PLAIN};

const MONOCHROME: Terminal = Terminal { columns: 80, colour: false };
const LONG: &str = "a label far longer than anyone should give to a column of measurements, no. ";

/// A piece of text, and a box that it surely fills: left, top, right, bottom.
type Label = (String, [f64; 4]);

fn number(node: Node, name: &str) -> f64 {
    node.attribute(name).unwrap().parse().unwrap()
}

fn label(node: Node) -> Option<Label> {
    let text = node.text()?;
    let (mut x, mut y, size) = (number(node, "x"), number(node, "y"), number(node, "font-size"));
    for offset in
        node.ancestors().filter_map(|n| n.attribute("transform")?.strip_prefix("translate("))
    {
        let (dx, dy) = offset.trim_end_matches(')').split_once(',').unwrap();
        (x, y) = (x + dx.parse::<f64>().unwrap(), y + dy.parse::<f64>().unwrap());
    }
    let em = |character: char| if character.is_ascii_digit() { 0.63 } else { 0.42 };
    let width = size * text.chars().map(em).sum::<f64>();
    let before = match node.attribute("text-anchor")? {
        "start" => 0.0,
        "middle" => width / 2.0,
        _ => width,
    };
    let level = [x - before, y - 0.75 * size, x - before + width, y];
    let upright = [x - 0.75 * size, y - before, x, y + before];
    Some((text.into(), if node.has_attribute("transform") { upright } else { level }))
}

/// Checks that the SVG parses and that its labels are apart and on the page, and returns them.
fn legible(kind: &str, svg: &str) -> Vec<Label> {
    assert!(!svg.contains("NaN") && !svg.contains("inf\""), "{kind}");
    let document = Document::parse(svg).unwrap_or_else(|error| panic!("{kind}: {error}"));
    let page = document.root_element();
    let labels: Vec<Label> =
        page.descendants().filter(|n| n.has_tag_name("text")).filter_map(label).collect();
    for (index, (text, a)) in labels.iter().enumerate() {
        let inside = a[0] >= 0.0
            && a[1] >= 0.0
            && a[2] <= number(page, "width")
            && a[3] <= number(page, "height");
        assert!(inside, "{kind}: {text:?} leaves the page");
        for (other, b) in &labels[..index] {
            let apart = a[2] <= b[0] || b[2] <= a[0] || a[3] <= b[1] || b[3] <= a[1];
            assert!(apart, "{kind}: {text:?} overlaps {other:?}");
        }
    }
    labels
}

fn check(inputs: Inputs) -> Vec<(&'static str, Figure)> {
    let gallery = inputs.gallery();
    for (kind, figure) in &gallery {
        legible(kind, &figure.svg());
        figure.svg_parts(340.0).panels.iter().for_each(|panel| drop(legible(kind, panel)));
        let text = figure.text(MONOCHROME);
        assert!(text.lines().all(|line| line.chars().count() <= 80), "{kind}");
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{kind}");
    }
    gallery
}

#[test]
fn every_kind_names_both_axes_of_every_panel() {
    for (kind, figure) in check(PLAIN) {
        for panel in figure.svg_parts(400.0).panels {
            let labels = legible(kind, &panel);
            let foot = labels.iter().max_by(|a, b| a.1[3].total_cmp(&b.1[3])).unwrap();
            assert!(foot.0.parse::<f64>().is_err(), "{kind} has no name under its ticks");
            assert!(panel.contains("rotate(-90"), "{kind} has no name beside its ticks");
        }
    }
}

#[test]
fn long_labels_are_shortened_in_the_middle_and_stay_distinct() {
    let gallery = check(Inputs { label: LONG, variables: 12, series: 8, draws: 50, ..PLAIN });
    let (_, forest) = gallery.iter().find(|(kind, _)| *kind == "forest").unwrap();
    let labels = legible("forest", &forest.svg());
    assert!(labels.iter().any(|(text, _)| text.starts_with("a label") && text.ends_with("no. 48")));
}

#[test]
fn markup_mathematics_and_escape_codes_stay_text() {
    for label in ["<b>", "a&b", "$a_b$", r"\$x$", "\"'</svg>"] {
        for (kind, figure) in check(Inputs { label, draws: 20, ..PLAIN }) {
            assert!(legible(kind, &figure.svg()).iter().any(|l| l.0.starts_with(label)), "{kind}");
            assert!(figure.text(MONOCHROME).contains(label), "{kind} lost {label}");
        }
    }
    for (kind, figure) in check(Inputs { label: "\x1b[2J\0\n", draws: 20, ..PLAIN }) {
        assert!(
            !figure.text(Terminal { colour: true, ..MONOCHROME }).contains("\x1b[2J"),
            "{kind}"
        );
    }
}

#[test]
fn awkward_values_are_drawn() {
    let awkward: [fn(f64) -> f64; 8] = [
        |x| 1.7e9 + 0.01 * x,
        |x| 3e-7 + 1e-8 * x,
        |x| 1e-30 * x,
        |x| 1e300 * x,
        |_| 0.0,
        |_| 2.5,
        |_| f64::NAN,
        |x| if x > 1.0 { f64::INFINITY } else { x },
    ];
    for units in awkward {
        check(Inputs { units, draws: 50, ..PLAIN });
    }
    for draws in [0, 1, 2] {
        check(Inputs { draws, variables: 1, series: 1, ..PLAIN });
    }
}

#[test]
fn ticks_tell_close_values_apart() {
    let gallery = Inputs { units: |x| 1.7e9 + 0.01 * x, ..PLAIN }.gallery();
    let labels = legible("trace", &gallery[0].1.svg());
    for tick in ["1699999999.98", "1700000000.00", "1700000000.02"] {
        assert!(labels.iter().any(|(text, _)| text == tick), "{tick}");
    }
}

#[test]
fn long_runs_make_small_files() {
    for (kind, figure) in (Inputs { draws: 50_000, ..PLAIN }).gallery() {
        let size = figure.svg().len();
        assert!(size < 300_000 || kind == "xy", "{kind} takes {size} bytes");
    }
}

#[test]
fn a_png_has_twice_the_pixels_of_the_svg_each_way() {
    let (_, figure) = &PLAIN.gallery()[8];
    let (png, svg) = (figure.png(), figure.svg());
    let width = number(Document::parse(&svg).unwrap().root_element(), "width") as u32;
    assert_eq!((&png[1..4], &png[16..20]), (&b"PNG"[..], &(2 * width).to_be_bytes()[..]));
}
