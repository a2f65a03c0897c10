//! Reading command lines as people type them.

mod support;

use proptest::prelude::*;
use spawn_budget_core::commands::{BadLine, COMMANDS, Command, parse};

#[test]
fn a_line_is_read_as_people_type_it() {
    let expected = Command::Budget { spawns: Some(4), despawns: Some(8), milliseconds: Some(0.5), target_fps: None };
    let lines = [
        "budget 4 8 0.5",
        "Spawn.Budget 4 8 0,5",
        "  SPAWN   budget\t4  8  .5\r\n",
        "spawn. budget 4, 8, 0,5",
        "\u{feff}budget\u{a0}+4 08 5e-1",
    ];
    for line in lines {
        assert_eq!(parse(line), Ok(expected.clone()), "{line:?}");
    }
}

#[test]
fn a_switch_takes_every_spelling_or_toggles() {
    for (word, wanted) in [
        ("1", Some(true)),
        ("ON", Some(true)),
        ("True", Some(true)),
        ("0", Some(false)),
        ("off", Some(false)),
        ("", None),
    ] {
        assert_eq!(parse(&format!("pool {word}")), Ok(Command::Pool(wanted)));
    }
}

#[test]
fn a_typo_gets_the_nearest_command() {
    for (typed, nearest) in
        [("bugdet 4", Some("budget")), ("spawn.stat", Some("stats")), ("pop", Some("population")), ("xyzzy", None)]
    {
        assert!(matches!(parse(typed), Err(BadLine::Unknown { nearest: found, .. }) if found == nearest), "{typed}");
    }
}

#[test]
fn an_argument_that_could_be_misread_is_turned_down_with_the_usage() {
    let lines = [
        "stress 1,000",
        "population 2.000",
        "stress 2000000000",
        "budget -1",
        "rings nan",
        "rings 1,2,3",
        "pool maybe",
        "clear all",
    ];
    for line in lines {
        assert!(matches!(parse(line), Err(BadLine::Arguments { usage, .. }) if usage[..4] == line[..4]), "{line}");
    }
    assert_eq!(parse(&"a".repeat(5000)), Err(BadLine::TooLong));
}

proptest! {
    #![proptest_config(support::seeded(2000))]

    #[test]
    fn any_text_gets_a_command_or_an_answer(
        line in "\\PC{0,60}|(spawn[. ])?(budget|rings|pool|stress)( [-0-9.,a-z]{0,6}){0,4}",
    ) {
        match parse(&line) {
            Ok(Command::Rings(Some(scale))) => prop_assert!(scale.is_finite() && scale >= 0.0),
            Ok(_) => {}
            Err(problem) => {
                let answer = problem.to_string();
                prop_assert!(answer.contains("Usage") || answer.contains("Unknown"));
            }
        }
    }

    #[test]
    fn case_spaces_and_the_prefix_never_change_a_line(
        index in 0..COMMANDS.len(),
        argument in "[0-9]{0,3}",
        gap in "[ \t]{1,4}",
    ) {
        let name = COMMANDS[index].name();
        let padded = format!("{gap}Spawn.{}{gap}{argument}{gap}", name.to_uppercase());
        prop_assert_eq!(parse(&padded), parse(&format!("{name} {argument}")));
        let help = format!("{gap}Spawn.HELP{gap}");
        prop_assert!(parse(&help).is_ok());
    }
}
