//! Damaged saves. Each is refused, or is read into something that can be used and written again.
//!
//! `FUZZ_ROUNDS` sets how many of each kind are tried.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use spawn_budget_core::Random;
use spawn_budget_core::director::Encounter;
use spawn_budget_core::saves::{Archive, read_world, write_world};

const WORLDS: [&str; 3] = [
    include_str!("../../../tests/released/saves/world_0_2.json"),
    include_str!("../../../tests/released/saves/level_format_1.json"),
    include_str!("../../../tests/released/saves/level_format_2.json"),
];
const DIRECTORS: [&str; 3] = [
    include_str!("../../../tests/released/saves/fight_format_1.json"),
    include_str!("../../../tests/released/saves/fight_format_2.json"),
    include_str!("../../../tests/released/saves/fight_format_3.json"),
];
const PIECES: [&str; 16] =
    ["", "[", "{", "\"", "]", "}", "-", "1e999", "null", ",", "\\", "9", "\u{feff}", "\r\n", "\\u0000", "é"];

#[test]
fn a_damaged_world_is_refused_or_can_be_archived_and_written_again() {
    fuzz(&WORLDS, |text| {
        let Ok(memories) = read_world(text) else { return false };
        let (again, problem) = write_world(&memories);
        assert!(problem.is_none() && read_world(&again).is_ok_and(|it| write_world(&it).0 == again), "{text}");
        let count = memories.len();
        let mut archive = Archive::default();
        for memory in memories {
            archive.insert(memory, 0.0, false);
        }
        assert_eq!(archive.all(1.0).count(), count, "{text}");
        true
    });
}

#[test]
fn a_damaged_director_state_is_refused_or_can_be_written_again() {
    fuzz(&DIRECTORS, |text| {
        let Ok((encounter, begun)) = Encounter::load(text) else { return false };
        let again = encounter.save(begun);
        assert!(Encounter::load(&again).is_ok_and(|(it, _)| it.killed() == encounter.killed()), "{text}");
        true
    });
}

/// `try_text` returns whether the text was accepted. Some must be, and some not.
fn fuzz(samples: &[&str], try_text: impl Fn(&str) -> bool) {
    let rounds = std::env::var("FUZZ_ROUNDS").ok().and_then(|text| text.parse().ok()).unwrap_or(3000);
    let mut random = Random::seed_from_u64(1);
    let mut accepted = 0;
    for round in 0..rounds {
        let sample = samples[round % samples.len()];
        let text =
            if random.random() { with_bad_text(sample, &mut random) } else { with_bad_values(sample, &mut random) };
        accepted += usize::from(try_text(&text));
    }
    assert!((rounds / 50..rounds * 9 / 10).contains(&accepted), "{accepted} of {rounds}");
}

fn with_bad_text(sample: &str, random: &mut Random) -> String {
    let mut text = sample.to_owned();
    for _ in 0..random.random_range(1..4) {
        let at = text.floor_char_boundary(random.random_range(0..text.len()));
        let end = text.ceil_char_boundary(at + random.random_range(0..4));
        text.replace_range(at..end, PIECES[random.random_range(0..PIECES.len())]);
    }
    text
}

/// It stays JSON, and so gets past the first step of reading.
fn with_bad_values(sample: &str, random: &mut Random) -> String {
    let mut save: Value = serde_json::from_str(sample).unwrap_or_default();
    let odd =
        json!([null, true, -1, 0, 0.5, 2, 1e7, 1e39, -1e308, u64::MAX, "", "\u{0}", "#", ":", "i:", "uid://", [], {}]);
    for _ in 0..random.random_range(1..4) {
        let of_elsewhere = any_part(&mut save, random).clone();
        let odd_one = odd.as_array().and_then(|all| all.choose(random)).cloned().unwrap_or_default();
        match (any_part(&mut save, random), random.random_range(0..4)) {
            (Value::Array(items), 0) => items.push(items.first().cloned().unwrap_or(odd_one)),
            (Value::Array(items), 1) => items.truncate(items.len() / 2),
            (part, 2) => *part = of_elsewhere,
            (part, _) => *part = odd_one,
        }
    }
    save.to_string()
}

fn any_part<'a>(value: &'a mut Value, random: &mut Random) -> &'a mut Value {
    let count = value.as_array().map(Vec::len).or(value.as_object().map(|it| it.len())).unwrap_or(0);
    if count == 0 || random.random_ratio(1, 12) {
        return value;
    }
    let index = random.random_range(0..count);
    let part = match value.as_object().and_then(|it| it.keys().nth(index).cloned()) {
        Some(key) => &mut value[key],
        None => &mut value[index],
    };
    any_part(part, random)
}
