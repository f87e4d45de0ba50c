//! The manual lists what the code offers.

use mixwell_distributions::FAMILIES;

#[test]
fn the_manual_gives_every_family_with_its_arguments() {
    let manual = include_str!("../../../../docs/distributions.md");
    for family in FAMILIES {
        let names: Vec<_> = family.arguments.iter().map(|argument| argument.name).collect();
        let call = format!("`{}({})`", family.name, names.join(", "));
        assert!(manual.contains(&call), "{call}");
    }
}
