//! Finding the name that somebody meant.

/// The known name that `typed` most likely misspells, if any is close.
pub fn nearest_name<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let length = typed.chars().count();
    let tolerance = (length / 3).clamp(1, 3);
    known
        .into_iter()
        .filter(|name| name.chars().count() + tolerance >= length)
        .map(|name| {
            let lower = name.to_lowercase();
            let abbreviates = length >= 3 && lower.starts_with(&typed);
            let edits = strsim::osa_distance(&typed, &lower);
            (if abbreviates { edits.min(tolerance) } else { edits }, name)
        })
        .filter(|(edits, _)| *edits <= tolerance)
        .min()
        .map(|(_, name)| name)
}

/// The exact name, else one that differs in case or has a library or a rig before it, as in "Armature|Walk".
pub fn find_animation<'a>(wanted: &str, names: &'a [String]) -> Option<&'a String> {
    let plain = |name: &str| name.rsplit(['/', '|']).next().unwrap_or(name).trim().to_lowercase();
    names.iter().find(|name| *name == wanted).or_else(|| names.iter().find(|name| plain(name) == plain(wanted)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_or_an_abbreviation_finds_its_name_and_nonsense_finds_none() {
        let known = ["health", "speed", "population"];
        assert_eq!(nearest_name("helath", known), Some("health"));
        assert_eq!(nearest_name("Speed", known), Some("speed"));
        assert_eq!(nearest_name("pop", known), Some("population"));
        assert_eq!(nearest_name("banana", known), None);
    }
}
