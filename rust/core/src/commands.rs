//! Reads a command line as people type it.

use crate::population::MOST_INSTANCES;
use crate::spelling::nearest_name;

pub const LONGEST_LINE: usize = 1024;

/// An argument that was left out is `None`: a value is then printed, and a switch toggled.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Help,
    Stats,
    Sources,
    Pools,
    Budget {
        spawns: Option<usize>,
        despawns: Option<usize>,
        milliseconds: Option<f64>,
        target_fps: Option<i64>,
    },
    Population(Option<usize>),
    Rings(Option<f64>),
    Pool(Option<bool>),
    Stress(Option<usize>),
    Clear,
    Overlay(Option<bool>),
    Debug(Option<bool>),
    Directors,
    /// A director's name or path, as it was typed.
    Trigger(String),
    Ticks(Option<bool>),
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum BadLine {
    #[error("The line is too long: a command has at most {LONGEST_LINE} characters.")]
    TooLong,
    #[error("Unknown command \"{typed}\". {}", advice_for(*.nearest))]
    Unknown { typed: String, nearest: Option<&'static str> },
    #[error("{problem} Usage: {usage}")]
    Arguments { problem: String, usage: &'static str },
}

fn advice_for(nearest: Option<&str>) -> String {
    match nearest {
        Some(name) => format!("Did you mean \"{name}\"?"),
        None => "Type help for the list.".into(),
    }
}

pub struct Description {
    pub usage: &'static str,
    pub help: &'static str,
    read: fn(&mut Arguments) -> Result<Command, String>,
}

impl Description {
    pub fn name(&self) -> &'static str {
        self.usage.split(' ').next().unwrap_or(self.usage)
    }
}

pub const COMMANDS: &[Description] = &[
    Description { usage: "help", help: "Lists the commands.", read: |_| Ok(Command::Help) },
    Description { usage: "stats", help: "Prints every statistic.", read: |_| Ok(Command::Stats) },
    Description {
        usage: "sources",
        help: "Lists the sources: distance, counts, rings and blocker.",
        read: |_| Ok(Command::Sources),
    },
    Description {
        usage: "pools",
        help: "Lists the pools, and why a scene is not pooled.",
        read: |_| Ok(Command::Pools),
    },
    Description {
        usage: "budget [spawns] [despawns] [ms] [fps]",
        help: "Prints or sets the three limits of a frame, and the rate that they may grow to fill.",
        read: |line| {
            Ok(Command::Budget {
                spawns: line.unless_kept(Arguments::count)?,
                despawns: line.unless_kept(Arguments::count)?,
                milliseconds: line.unless_kept(Arguments::amount)?,
                target_fps: line.rate()?,
            })
        },
    },
    Description {
        usage: "population [max]",
        help: "Prints the population, or sets its limit.",
        read: |line| line.count().map(Command::Population),
    },
    Description {
        usage: "rings [scale]",
        help: "Prints or sets the scale of every ring.",
        read: |line| line.amount().map(Command::Rings),
    },
    Description { usage: "pool [on|off]", help: "Switches pooling.", read: |line| line.switch().map(Command::Pool) },
    Description {
        usage: "stress [count]",
        help: "Asks the sources in range for extra instances, 1000 by default.",
        read: |line| line.count().map(Command::Stress),
    },
    Description { usage: "clear", help: "Cancels, despawns and frees everything.", read: |_| Ok(Command::Clear) },
    Description {
        usage: "overlay [on|off]",
        help: "Switches the overlay.",
        read: |line| line.switch().map(Command::Overlay),
    },
    Description {
        usage: "debug [on|off]",
        help: "Switches the drawing of rings and waiting spawn points.",
        read: |line| line.switch().map(Command::Debug),
    },
    Description {
        usage: "directors",
        help: "Lists the directors: counts, rate and blocker.",
        read: |_| Ok(Command::Directors),
    },
    Description {
        usage: "trigger NAME",
        help: "Starts the director of that name or path.",
        read: |line| line.name().map(Command::Trigger),
    },
    Description {
        usage: "ticks [on|off]",
        help: "Switches the throttling of tick groups, to compare.",
        read: |line| line.switch().map(Command::Ticks),
    },
];

pub fn parse(line: &str) -> Result<Command, BadLine> {
    if line.chars().count() > LONGEST_LINE {
        return Err(BadLine::TooLong);
    }
    let mut arguments = Arguments { rest: without_prefix(line.trim_start_matches('\u{feff}').trim()) };
    let typed = arguments.word().unwrap_or("help");
    let Some(command) = COMMANDS.iter().find(|command| command.name().eq_ignore_ascii_case(typed)) else {
        let nearest = nearest_name(typed, COMMANDS.iter().map(Description::name));
        return Err(BadLine::Unknown { typed: typed.into(), nearest });
    };
    let misused = |problem| BadLine::Arguments { problem, usage: command.usage };
    let parsed = (command.read)(&mut arguments).map_err(misused)?;
    if let Some(extra) = arguments.word() {
        return Err(misused(format!("\"{extra}\" is one argument too many.")));
    }
    Ok(parsed)
}

/// A leading "spawn" or "Spawn." is ignored.
fn without_prefix(line: &str) -> &str {
    match line.split_at_checked("spawn".len()) {
        Some((head, rest)) if head.eq_ignore_ascii_case("spawn") && !rest.starts_with(char::is_alphanumeric) => {
            rest.trim_start().trim_start_matches('.')
        }
        _ => line,
    }
}

struct Arguments<'a> {
    rest: &'a str,
}

impl<'a> Arguments<'a> {
    /// A comma after a word, as in `4, 8`, only separates.
    fn word(&mut self) -> Option<&'a str> {
        let text = self.rest.trim_start();
        let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        self.rest = rest;
        (!word.is_empty()).then(|| word.strip_suffix(',').unwrap_or(word))
    }

    /// The rest of the line: a node's name may hold spaces.
    fn name(&mut self) -> Result<String, String> {
        let name = std::mem::take(&mut self.rest).trim().trim_matches(['"', '\'']);
        if name.is_empty() { Err("The name is missing.".into()) } else { Ok(name.into()) }
    }

    fn count(&mut self) -> Result<Option<usize>, String> {
        let read = |word: &str| {
            let count = word.parse().ok().filter(|count| *count <= MOST_INSTANCES);
            count.ok_or_else(|| {
                format!("\"{word}\" is not a whole number from 0 to {MOST_INSTANCES}, without separators.")
            })
        };
        self.word().map(read).transpose()
    }

    /// No amount here runs into thousands, so a comma is a decimal comma.
    fn amount(&mut self) -> Result<Option<f64>, String> {
        let read = |word: &str| {
            let amount = word.replace(',', ".").parse().ok().filter(|amount| (0.0..=1000.0).contains(amount));
            amount.ok_or_else(|| format!("\"{word}\" is not a number from 0 to 1000."))
        };
        self.word().map(read).transpose()
    }

    /// A `-` in place of a value keeps it.
    fn unless_kept<T>(&mut self, read: fn(&mut Self) -> Result<Option<T>, String>) -> Result<Option<T>, String> {
        let before = self.rest;
        if self.word() == Some("-") {
            return Ok(None);
        }
        self.rest = before;
        read(self)
    }

    fn rate(&mut self) -> Result<Option<i64>, String> {
        let read = |word: &str| {
            let rate = word.parse().ok().filter(|rate| (-1..=1000).contains(rate));
            rate.ok_or_else(|| format!("\"{word}\" is not a whole number from -1 to 1000."))
        };
        self.word().map(read).transpose()
    }

    fn switch(&mut self) -> Result<Option<bool>, String> {
        let read = |word: &str| match word.to_ascii_lowercase().as_str() {
            "1" | "on" | "true" => Ok(true),
            "0" | "off" | "false" => Ok(false),
            _ => Err(format!("\"{word}\" is not on or off.")),
        };
        self.word().map(read).transpose()
    }
}
