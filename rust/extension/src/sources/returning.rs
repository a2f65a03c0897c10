//! What a memory needs of a source: its entries by name, and bringing an instance back through it.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::lives::LifeId;
use spawn_budget_core::saves::EntryName;
use spawn_budget_core::sources::SourceId;

use super::source::SourceOptions;
use super::{Choice, OrderOptions, Sources};
use crate::lives::{SpawnOptions, SpawnParent};
use crate::scenes::Instance;
use crate::space::Pose;

/// One of a source's entries, also if it is off.
pub struct NamedChoice {
    /// Without a UID. For the members of a source that has no entries it is empty.
    pub name: EntryName,
    /// The number that its slots go by.
    pub slot: usize,
    pub choice: Choice,
}

impl Sources {
    pub fn all_choices(&self, id: SourceId) -> Vec<Choice> {
        self.find(id).and_then(|(link, _)| link.read(|source| source.all_choices())).unwrap_or_default()
    }

    pub fn named_choices(&self, id: SourceId) -> Vec<NamedChoice> {
        let choices = self.all_choices(id);
        let mut numbered = choices.clone();
        self.renumber(id, &mut numbered);
        let mut names = Choice::names_of(&choices, "");
        if let Some(bare) = choices.iter().position(|choice| choice.entry.is_class("PackedScene")) {
            names[bare] = EntryName::default();
        }
        let named = |((name, choice), numbered): ((_, _), Choice)| NamedChoice { name, slot: numbered.index, choice };
        names.into_iter().zip(choices).zip(numbered).map(named).collect()
    }

    pub fn makes_members_of(&self, id: SourceId, choice: &Choice) -> bool {
        self.options_of(id).is_some_and(|options| options.crowd_for(choice).is_set())
    }

    pub fn keeps_instances_on_exit(&self, id: SourceId) -> bool {
        self.options_of(id).is_some_and(|options| options.keeps_instances_on_exit)
    }

    /// False where the source cannot take it now. Runs user code.
    pub fn bring_back(&self, id: SourceId, choice: &Choice, options: OrderOptions) -> bool {
        let Ok(source) = self.ready(id, vec![choice.clone()]) else { return false };
        let essential = source.essential || source.crowd_for(choice).is_some();
        let has_room = self.has_room_for_a_member(&source, choice)
            && self.population.borrow().room_in_queue(essential, source.options.group.id).is_ok();
        has_room && self.order(&source, choice, self.next_random(id), options).is_ok()
    }

    /// Whether the node is its spawn parent, or the container under that.
    pub fn spawns_under(&self, id: SourceId, node: &Gd<Node>) -> bool {
        let node = node.instance_id();
        self.parent_of(id).is_some_and(|parent| parent.id() == node || parent.holder_id() == Some(node))
    }

    /// As `Spawning::take_back`, for one that [`Self::spawns_under`] holds for. With an entry, it takes a slot.
    pub fn take_back(
        &self,
        id: SourceId,
        entry: Option<usize>,
        instance: &Rc<Instance>,
        is_corpse: bool,
    ) -> Option<LifeId> {
        let options = SpawnOptions {
            parent: self.parent_of(id)?.node().into(),
            group: self.options_of(id)?.group,
            is_corpse,
            ..SpawnOptions::plain(None, Pose::Nowhere)
        };
        let source = (entry.is_some() || is_corpse).then_some(id);
        self.spawning.take_back(instance, &options, source, entry)
    }

    fn options_of(&self, id: SourceId) -> Option<SourceOptions> {
        self.find(id)?.0.read(|source| source.options())
    }

    fn parent_of(&self, id: SourceId) -> Option<Rc<SpawnParent>> {
        let (link, spatial) = self.find(id)?;
        self.parents.find(spatial.dimension().kind(), self.options_of(id)?.spawn_parent, link.node().as_ref())
    }
}
