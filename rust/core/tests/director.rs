//! An encounter's totals, caps, pacing and saves.

mod support;

use proptest::prelude::*;
use rand::{Rng, SeedableRng};
use spawn_budget_core::Random;
use spawn_budget_core::director::{Encounter, EntryKey, Event, LoadError, Mode, PacingRules, Phase, Ramp, Role, Rules};

const ANY: Role = Role::Member(EntryKey { list: 0, entry: 0 });
const PACING: PacingRules = PacingRules {
    decay_per_second: 0.05,
    min_build_up: 15.0,
    peak_intensity: 0.9,
    calm_intensity: 0.3,
    peak_duration: [3.0, 5.0],
    relax_duration: [30.0, 45.0],
};

fn rules(mode: Mode, initial_batch: usize, spawn_rate: f64) -> Rules {
    Rules { mode, initial_batch, spawn_rate, max_spawns_per_frame: 8, ..Rules::default() }
}

fn horde() -> Rules {
    let ramp = Ramp { initial_max_alive: 30, max_alive_per_second: 0.9, rate_per_second: 0.05 };
    Rules { max_alive: 200, ramp: Some(ramp), ..rules(Mode::Continuous, 10, 4.0) }
}

fn started(rules: &Rules) -> Encounter {
    let mut encounter = Encounter::new(Random::seed_from_u64(1));
    encounter.trigger(rules);
    spawn_wanted(&mut encounter, rules);
    encounter
}

fn spawn_wanted(encounter: &mut Encounter, rules: &Rules) -> usize {
    let wanted = encounter.wanted(rules);
    for _ in 0..wanted {
        encounter.requested(ANY);
        encounter.born(ANY);
    }
    wanted
}

fn play(encounter: &mut Encounter, rules: &Rules, seconds: usize, frames_per_second: usize) -> usize {
    let mut spawned = 0;
    for _ in 0..seconds * frames_per_second {
        encounter.advance(1.0 / frames_per_second as f64, rules);
        spawned += spawn_wanted(encounter, rules);
    }
    spawned
}

#[test]
fn the_totals_are_the_same_at_any_frame_rate() {
    let uncapped =
        Rules { ramp: Some(Ramp { rate_per_second: 0.05, ..Ramp::default() }), ..rules(Mode::Continuous, 10, 4.0) };
    let wave = Rules { total_limit: 200, ..rules(Mode::Finite, 24, 6.0) };
    for (rules, seconds, total) in [(uncapped, 60, 10 + 240 + 90), (wave, 10, 84), (wave, 60, 200), (horde(), 60, 84)] {
        for frames_per_second in [30, 60, 240] {
            let mut encounter = started(&rules);
            play(&mut encounter, &rules, seconds, frames_per_second);
            assert_eq!(encounter.total_spawned(), total, "at {frames_per_second} frames a second");
        }
    }
}

#[test]
fn the_ramp_gives_its_documented_figures() {
    let figures = [60.0, 120.0].map(|seconds| (horde().cap_at(seconds), horde().rate_at(seconds)));
    assert_eq!(figures, [(Some(84), 7.0), (Some(138), 10.0)]);
    assert_eq!([188.0, 189.0, 999.0].map(|seconds| horde().cap_at(seconds)), [Some(199), Some(200), Some(200)]);
    assert_eq!(Rules { max_alive: 0, ..horde() }.cap_at(1000.0), Some(930));
}

#[test]
fn neither_a_hitch_nor_a_stay_at_the_cap_builds_up_a_burst() {
    let rules = Rules { max_alive: 160, ..rules(Mode::Maintain, 20, 8.0) };
    let mut encounter = started(&rules);
    encounter.advance(2.0, &rules);
    assert_eq!(spawn_wanted(&mut encounter, &rules), 8);
    assert_eq!(play(&mut encounter, &rules, 1, 60), 8);
    play(&mut encounter, &rules, 100, 60);
    for _ in 0..100 {
        encounter.ended(ANY, true);
    }
    assert_eq!(play(&mut encounter, &rules, 1, 60), 8);
}

#[test]
fn pacing_goes_round_and_spawns_only_in_build_up_and_peak() {
    let rules = Rules { pacing: Some(PACING), ..rules(Mode::Continuous, 0, 4.0) };
    let mut encounter = started(&rules);
    let mut changes = Vec::new();
    for frame in 1..=7000 {
        encounter.add_intensity(if frame <= 1600 { 1.0 } else { 0.0 });
        if let Some(Event::PhaseChanged(phase)) = encounter.advance(0.01, &rules) {
            changes.push((phase, f64::from(frame) / 100.0));
        }
        assert!(spawn_wanted(&mut encounter, &rules) == 0 || matches!(encounter.phase(), Phase::BuildUp | Phase::Peak));
    }
    assert!(encounter.total_spawned() > 0);
    play(&mut encounter, &rules, 6, 60);
    assert_eq!((changes[0], changes[1].0, changes[2].0), ((Phase::Peak, 15.0), Phase::Fade, Phase::Relax));
    assert!((18.0..=20.01).contains(&changes[1].1) && (changes[2].1 - 30.0).abs() < 0.03);
    assert!(changes.get(3).is_none_or(|change| change.1 >= 60.0) && encounter.phase() == Phase::BuildUp);
}

#[test]
fn a_save_keeps_the_random_sequence_and_the_number_left_to_kill() {
    let rules = Rules { total_limit: 50, ..rules(Mode::Finite, 20, 6.0) };
    let mut encounter = started(&rules);
    for _ in 0..5 {
        encounter.ended(ANY, true);
    }
    let mut loaded = Encounter::load(&encounter.save(true)).unwrap().0;
    assert_eq!(loaded.random.next_u64(), encounter.random.next_u64());
    assert_eq!(play(&mut loaded, &rules, 60, 60), 45);
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Frame { seconds: f64, accepted: usize },
    Cancel,
    Spawn,
    Kill,
    Lose,
    Trigger,
    SaveAndLoad,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        4 => (0.0..2.0, 0..12usize).prop_map(|(seconds, accepted)| Step::Frame { seconds, accepted }),
        6 => Just(Step::Spawn),
        3 => Just(Step::Kill),
        4 => prop::sample::select(&[Step::Cancel, Step::Lose, Step::Trigger, Step::SaveAndLoad][..]),
    ]
}

proptest! {
    #![proptest_config(support::seeded(500))]

    #[test]
    fn caps_and_total_hold_and_cleared_comes_once(
        mode in prop::sample::select(&[Mode::OneShot, Mode::Continuous, Mode::Maintain, Mode::Finite][..]),
        (batch, rate, max_alive, total_limit) in (1..15usize, 0.5..20.0, 1..12usize, 1..25usize),
        steps in prop::collection::vec(step(), 0..200),
    ) {
        let rules = Rules { max_alive, total_limit, ..rules(mode, batch, rate) };
        let mut encounter = Encounter::new(Random::seed_from_u64(1));
        encounter.trigger(&rules);
        let mut pending = 0;
        let mut live = 0;
        let mut kills = 0;
        let mut events = Vec::new();
        let ending = [Step::Frame { seconds: 1.0, accepted: 1 }, Step::Spawn, Step::Kill].repeat(100);
        for step in steps.into_iter().chain(ending) {
            match step {
                Step::Frame { seconds, accepted } => {
                    encounter.advance(seconds, &rules);
                    let count = encounter.wanted(&rules).min(accepted);
                    for _ in 0..count {
                        encounter.requested(ANY);
                    }
                    pending += count;
                }
                Step::Cancel if pending > 0 => {
                    encounter.cancelled(ANY);
                    pending -= 1;
                }
                Step::Spawn if pending > 0 => {
                    encounter.born(ANY);
                    pending -= 1;
                    live += 1;
                }
                Step::Kill if live > 0 => {
                    encounter.ended(ANY, true);
                    live -= 1;
                    kills += 1;
                }
                Step::Lose if live > 0 => {
                    encounter.ended(ANY, false);
                    live -= 1;
                }
                Step::Trigger if encounter.is_running() => {
                    encounter.trigger(&rules);
                }
                Step::SaveAndLoad => {
                    encounter = Encounter::load(&encounter.save(true)).unwrap().0;
                    pending = 0;
                    live = 0;
                }
                _ => {}
            }
            events.extend(std::iter::from_fn(|| encounter.next_event(&rules)));
            prop_assert!(live + pending <= max_alive && kills + live + pending <= total_limit);
            prop_assert!(!encounter.is_cleared() || (live + pending == 0 && kills > 0));
        }
        prop_assert_eq!(events, [Event::Exhausted, Event::Cleared]);
        prop_assert!(kills == total_limit || (mode == Mode::OneShot && kills >= batch.min(max_alive)));
    }

    #[test]
    fn a_damaged_save_is_refused_or_loads_as_a_sound_encounter(
        at in 0..300usize,
        cut in 0..8usize,
        patch in "[-0-9a-z.,:\"{}é]{0,4}",
    ) {
        let mut text = started(&horde()).save(true);
        text.replace_range(at.min(text.len())..(at + cut).min(text.len()), &patch);
        if let Ok((mut encounter, _)) = Encounter::load(&text) {
            play(&mut encounter, &horde(), 1, 30);
            prop_assert!(encounter.live() <= 200 && (0.0..=1.0).contains(&encounter.intensity()));
        }
    }

    #[test]
    fn every_truncation_is_refused(length in 0..200usize) {
        prop_assert_eq!(Encounter::load(&started(&horde()).save(true)[..length]).err(), Some(LoadError::Truncated));
    }
}
