//! From a callback's effects to its plan.

use std::collections::BTreeSet;

use super::effects::{Change, Effects, Place, Timing, Write};
use super::expressions::own_pose;
use super::{Bound, Countdown, Followed, TickPlan};
use crate::scenes::findings::outline::Outline;
use crate::scenes::findings::syntax::{Action, Expression};
use crate::scenes::findings::vocabulary::is_among;

/// The engine changes these, or acts on them, in each tick.
const DRIVEN: &str = "velocity linear_velocity angular_velocity";

impl Effects {
    /// `other` are the effects of the script's other callback.
    pub(super) fn plan(&self, script: &Outline, other: Option<&Self>, whole_numbers: &[String]) -> Followed<TickPlan> {
        let writes = self.without_notes_on_calls(script)?;
        let mut timed_sums = writes.iter().filter(|it| it.change == Change::Add && it.value.timing != Timing::Free);
        if let Some(name) =
            timed_sums.find_map(|it| whole_numbers.iter().find(|name| it.place == Place::variable(name)))
        {
            return Err(format!("its script adds delta to {name}, which is rounded in each tick. Make it a float."));
        }
        let countdowns = self.countdowns(script, &writes);
        let is_a_countdown = |place: &Place| countdowns.iter().any(|it| place.variable_name() == Some(&it.variable));
        let read = self.fed_back(&writes, &countdowns);
        let is_read = |place: &Place| read.iter().any(|it| it.overlaps(place));
        if let Some(variable) = self.restarted.iter().find(|it| !is_a_countdown(&Place::variable(it))) {
            return Err(format!("its script acts when {variable} passes a limit, and that is no plain timer."));
        }

        let mut watched = BTreeSet::new();
        let mut has_sums = false;
        let mut needs_short_delta = self.acted_on.timing != Timing::Free;
        // An event moves its countdown, and the tick after that is never skipped.
        let in_each_tick = writes.iter().filter(|it| it.change != Change::Event && !is_a_countdown(&it.place));
        for Write { place, change, value } in in_each_tick {
            let name = place.properties.last().map_or("", String::as_str);
            let is_slid = self.slides && *place == Place::own("velocity");
            let is_a_sum = matches!(change, Change::Add | Change::Count);
            if is_among(DRIVEN, name) && place.variable_name().is_none() && !is_slid {
                return Err(format!("its script sets {name} in each tick, for the engine or another script."));
            }
            if is_a_sum && value.timing == Timing::Free && !is_slid {
                return Err(format!("its script changes {name} by the tick, and not by delta. Multiply by delta."));
            }
            // Turns about two axes give another result in larger steps, and so does a push of a body that slides.
            let is_tangled = self.turns.iter().filter(|it| *it == place).count() > 1
                || (self.slides && *place == Place::own("position"));
            if is_read(place) || is_tangled || (is_a_sum && !value.timing.is_proportional()) {
                if !place.can_be_watched() {
                    return Err(format!("its script reads and changes {name} of another object."));
                }
                // The velocity is watched with the rest of the body's motion.
                if !is_slid {
                    watched.insert(place.clone());
                }
                needs_short_delta |= value.timing != Timing::Free;
            } else if is_a_sum {
                has_sums = true;
            } else {
                needs_short_delta |= value.timing != Timing::Free;
            }
            if is_a_sum && !is_slid && other.is_some_and(|other| other.acted_on.reads.contains(place)) {
                return Err(format!("its script adds to {name} in one callback and acts on it in the other."));
            }
        }
        if has_sums && needs_short_delta {
            return Err("its script adds delta up in one place, and needs that of one tick in another.".into());
        }
        if let Some(shared) = countdowns.iter().find(|it| other.is_some_and(|other| other.tests(&it.variable))) {
            return Err(format!("its script counts {} in one callback and tests it in the other.", shared.variable));
        }
        if self.slides && is_read(&Place::own("position")) {
            watched.insert(Place::own("position"));
        }
        let is_a_position = |it: &Place| it.variable_name().is_none() && it.properties.ends_with(&["position".into()]);
        Ok(TickPlan {
            reads_a_position: read.iter().any(is_a_position),
            watched: watched.into_iter().collect(),
            countdowns,
            takes_long_delta: !needs_short_delta,
            slides: self.slides,
            sets_pose: writes.iter().any(|write| own_pose().contains(&write.place)),
        })
    }

    fn tests(&self, variable: &str) -> bool {
        self.acted_on.reads.contains(&Place::variable(variable))
            || self.comparisons.iter().any(|(it, _)| it == variable)
    }

    /// A variable that notes the calls themselves, by their count, their frame or their `delta`, is meant to change
    /// with the rate. That is harmless as long as the script does nothing else with it.
    fn without_notes_on_calls(&self, script: &Outline) -> Followed<Vec<&Write>> {
        let mut notes = vec![Place::clock()];
        let is_a_note = |place: &Place, notes: &[Place]| notes.iter().any(|note| note.overlaps(place));
        let is_only_written = |write: &Write| write.place.properties.first().is_some_and(|it| !is_read(script, it));
        let is_own = |place: &Place| {
            place.is_declared && place.properties.iter().skip(1).all(|property| property == Place::ITEM)
        };
        while let Some(write) = self.writes.iter().find(|write| {
            let notes_a_call = match write.change {
                Change::Count => is_only_written(write),
                Change::Set => write.value.timing == Timing::Delta && is_only_written(write),
                Change::Add | Change::Event => false,
            };
            let follows_a_note =
                write.change == Change::Set && write.value.reads.iter().any(|it| is_a_note(it, &notes));
            is_own(&write.place) && !is_a_note(&write.place, &notes) && (notes_a_call || follows_a_note)
        }) {
            notes.push(write.place.clone());
        }
        let writes: Vec<_> = self.writes.iter().filter(|write| !is_a_note(&write.place, &notes)).collect();
        let compared = self.comparisons.iter().map(|(variable, _)| Place::variable(variable));
        let mut used =
            writes.iter().flat_map(|it| &it.value.reads).chain(&self.acted_on.reads).cloned().chain(compared);
        if used.any(|place| is_a_note(&place, &notes)) {
            return Err("its script goes by the number of the frame, or by the clock. Count delta instead.".into());
        }
        Ok(writes)
    }

    fn countdowns(&self, script: &Outline, writes: &[&Write]) -> Vec<Countdown> {
        let mut countdowns: Vec<Countdown> = Vec::new();
        let counts_delta = |write: &Write| write.change == Change::Add && write.value.timing == Timing::Delta;
        let is_written =
            |name: &str| writes.iter().any(|it| it.place == Place::variable(name) && it.change != Change::Event);
        for variable in
            writes.iter().filter(|write| counts_delta(write)).filter_map(|write| write.place.variable_name())
        {
            let place = Place::variable(variable);
            let is_a_restart = |write: &Write| {
                write.change == Change::Event || (write.change == Change::Set && write.value.timing == Timing::Free)
            };
            let compared = self.comparisons.iter().filter(|(name, _)| name == variable);
            let bounds: Vec<_> = compared.map(|(_, bound)| bound.clone()).collect();
            let is_plain = script.variable(variable).is_some_and(|it| it.setter.is_none() && it.getter.is_none())
                && writes.iter().all(|it| it.place != place || counts_delta(it) || is_a_restart(it))
                && !self.acted_on.reads.contains(&place)
                && !writes.iter().any(|write| write.value.reads.contains(&place))
                && !bounds.iter().any(|bound| matches!(bound, Bound::Named(name) if is_written(name)));
            if is_plain && countdowns.iter().all(|it| it.variable != variable) {
                countdowns.push(Countdown {
                    variable: variable.into(),
                    bounds,
                    restarts: self.restarted.iter().any(|it| it == variable),
                });
            }
        }
        countdowns
    }

    /// The places on which what a later call does depends.
    fn fed_back(&self, writes: &[&Write], countdowns: &[Countdown]) -> BTreeSet<Place> {
        let mut read = self.acted_on.reads.clone();
        let compared = self.comparisons.iter().map(|(variable, _)| variable);
        read.extend(
            compared.filter(|name| countdowns.iter().all(|it| it.variable != **name)).map(|it| Place::variable(it)),
        );
        for write in writes {
            // `position.y = sin(time)` only shows `time`, and is right whenever it runs. So it counts only if
            // `position` is read in its turn.
            let is_read = |place: &Place| writes.iter().any(|it| it.value.reads.iter().any(|it| it.overlaps(place)));
            let is_acted_on = self.acted_on.reads.iter().any(|it| it.overlaps(&write.place))
                || write.place.variable_name().is_some_and(|name| self.tests(name));
            if write.change != Change::Set || is_acted_on || is_read(&write.place) {
                read.extend(write.value.reads.iter().cloned());
            }
        }
        read
    }
}

/// Whether the script mentions the variable anywhere but as what an assignment changes.
fn is_read(script: &Outline, variable: &str) -> bool {
    let is_the_variable = |mut target: &Expression| {
        while let Expression::Index(collection, _) = target {
            target = collection;
        }
        target.bare_name() == Some(variable)
    };
    let statements = script.declarations.iter().flat_map(|it| it.functions()).flat_map(|it| it.statements());
    let assignments =
        statements.filter(|it| matches!(&it.action, Action::Assign { target, .. } if is_the_variable(target)));
    script.mentions().iter().filter(|it| it.is_own && it.name == variable).count() > assignments.count()
}
