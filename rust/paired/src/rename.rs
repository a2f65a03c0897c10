//! The one rule for what a name is called in 2D. The xtask applies it to help texts and tests too.

const CLASSES: &str = "SpawnSource SpawnBudgetDirector SpawnBudgetRequest SweptProjectiles SweptProjectileHit \
    TickGroupClient TickGroupProfile TickGroupVolume SpawnBudgetContainer SpawnBudgetCrowd SpawnBudgetStreamer \
    SpawnBudgetHitbox SweptProjectileEmitter";
const METHODS: &str = "request_spawn spawn_now spawn_at submit submit_now get_source_of get_sources shift_origin";
const PARTS: [(&str, &str); 5] =
    [("3D", "2D"), ("3d", "2d"), ("Vector3", "Vector2"), ("ThreeD", "TwoD"), ("THREE_D", "TWO_D")];

/// The text with each of its words renamed.
pub fn in_2d(text: &str) -> String {
    let ends_a_word = |letter: char| !(letter.is_alphanumeric() || letter == '_');
    let rename = |piece: &str| {
        let (word, end) = piece.split_at(piece.trim_end_matches(ends_a_word).len());
        word_in_2d(word) + end
    };
    text.split_inclusive(ends_a_word).map(rename).collect()
}

fn word_in_2d(word: &str) -> String {
    let is_among = |names: &str| names.split(' ').any(|name| name == word);
    if is_among(CLASSES) {
        format!("{word}2D")
    } else if is_among(METHODS) {
        format!("{word}_2d")
    } else {
        PARTS.iter().fold(word.into(), |word, (from, to)| word.replace(from, to))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn whole_words_are_renamed_and_no_others() {
        let text = "SpawnSource.spawn_now(PackedVector3Array), SpawnSources, submitted, Node3D, 3d/gravity";
        let twin = "SpawnSource2D.spawn_now_2d(PackedVector2Array), SpawnSources, submitted, Node2D, 2d/gravity";
        assert_eq!(super::in_2d(text), twin);
    }
}
