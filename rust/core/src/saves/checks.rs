//! Whether a memory that has been read could have been written by a game.

use serde_json::Value;

use super::{Extra, LONGEST_STATE, Memory, Record, State};
use crate::director::Encounter;

/// The error is the cause, as the end of a message.
pub(super) fn check_memory(memory: &Memory) -> Result<(), String> {
    if let Some(director) = &memory.director {
        Encounter::load(director.get()).map_err(|cause| cause.to_string())?;
    }
    let is_possible = |record: &Record| record.scene < memory.scenes.len() && is_possible_record(record);
    // Godot cuts a text short at a zero, and complains.
    let mut texts = memory.scenes.iter().flat_map(|scene| [&scene.path, &scene.uid]);
    let own_texts = [&memory.key, &memory.uid, &memory.under, &memory.inside];
    let has_a_zero = texts.any(|text| text.contains('\0'))
        || own_texts.into_iter().chain(memory.alone.iter().map(|it| &it.uid)).any(|text| text.contains('\0'));
    if memory.away >= 0.0 && !has_a_zero && memory.records.iter().all(is_possible) {
        Ok(())
    } else {
        Err("it has an impossible value".into())
    }
}

fn is_possible_record(record: &Record) -> bool {
    record.killed.is_none_or(|since| since >= 0.0)
        && !record.name.contains('\0')
        && record.place.iter().flatten().chain(&record.health).all(|number| number.is_finite())
        && record.state.as_ref().is_none_or(is_well_formed)
        && record.extra.as_deref().is_none_or(is_possible_extra)
}

fn is_possible_extra(extra: &Extra) -> bool {
    let of_parts = extra.parts.iter().flat_map(|part| part.place.iter().chain(part.turn.iter().flatten()));
    let of_root = extra.home.iter().flatten().chain(extra.turn.iter().flatten()).chain(extra.body.iter().flatten());
    let mut paths = extra.freed.iter().chain(extra.parts.iter().map(|part| &part.path));
    let of_member = extra.member.iter().flat_map(|it| [&it.facing[..], &it.home, &it.velocity, &it.color]).flatten();
    of_root
        .chain(of_parts)
        .chain(of_member)
        .chain(extra.reach.iter().flatten().flatten())
        .all(|number| number.is_finite())
        && !paths.any(|path| path.contains('\0'))
        && extra.expires.is_none_or(|seconds| seconds >= 0.0)
        && extra.initial.iter().chain(&extra.given).all(is_well_formed)
}

/// Names and values in turn, as the manual describes them.
fn is_well_formed(state: &State) -> bool {
    if state.get().len() > LONGEST_STATE {
        return false;
    }
    let is_a_pair = |pair: &[Value]| matches!(pair, [Value::String(_), value] if is_a_value(value));
    serde_json::from_str::<Vec<Value>>(state.get()).is_ok_and(|list| list.chunks(2).all(is_a_pair))
}

fn is_a_value(json: &Value) -> bool {
    match json {
        Value::Null | Value::Bool(_) => true,
        Value::String(text) => match text.split_once(':') {
            Some(("i", digits)) => digits.parse::<i64>().is_ok(),
            Some(("f", digits)) => digits.parse::<f64>().is_ok(),
            Some(("s", _)) => true,
            Some((_, base64)) => base64.bytes().all(|it| it.is_ascii_alphanumeric() || b"+/=".contains(&it)),
            None => false,
        },
        Value::Array(items) => match (items.first().and_then(Value::as_str), &items[..]) {
            (Some("Array"), [_, _, items @ ..]) => items.iter().all(is_a_value),
            (Some("Dictionary"), [_, _, _, items @ ..]) => items.len() % 2 == 0 && items.iter().all(is_a_value),
            (Some("Resource"), [_, path, uid]) => path.is_string() && uid.is_string(),
            _ => false,
        },
        _ => false,
    }
}
