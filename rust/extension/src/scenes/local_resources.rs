//! Finding the copies of local-to-scene resources that `instantiate()` made for one instance.

use godot::prelude::*;

use super::findings::AuthoredResource;
use super::instance::Instance;

impl Instance {
    pub(super) fn has_found_resources(&self) -> bool {
        self.local_resources.get().is_some()
    }

    /// Empty until they have been found.
    pub(super) fn resources(&self) -> impl DoubleEndedIterator<Item = (&AuthoredResource, Gd<Resource>)> {
        let authored = self.template.authored.get().map_or(&[][..], |authored| &authored.resources);
        let own = self.local_resources.get().map_or(&[][..], |own| own);
        authored.iter().zip(own).filter_map(|(authored, own)| Some((authored, own.clone()?)))
    }

    /// False before the analysis. If it `has_lived`, also where the game has swapped one of them for another.
    pub(super) fn find_resources(&self, has_lived: bool) -> bool {
        let Some(authored) = self.template.authored.get() else { return false };
        let mut found = vec![None; authored.resources.len()];
        if !found.is_empty() {
            for (part, node) in self.authored_parts(|_| true) {
                part.snapshot.find_resources(&node.upcast(), &mut found);
            }
        }
        // A resource is numbered before those inside it.
        for (index, authored) in authored.resources.iter().enumerate() {
            if let Some(resource) = found[index].clone() {
                authored.snapshot.find_resources(&resource.upcast(), &mut found);
            }
        }
        if has_lived && !self.are_its_own(&found) {
            return false;
        }
        self.local_resources.set(found.into()).is_ok()
    }

    /// Whether each is there, is no other's double, and was made for this instance.
    fn are_its_own(&self, found: &[Option<Gd<Resource>>]) -> bool {
        found.iter().enumerate().all(|(index, slot)| {
            let Some(resource) = slot else { return false };
            !found[..index].contains(slot)
                && resource.get_local_scene().is_some_and(|scene| self.owns(scene.instance_id()))
        })
    }
}
