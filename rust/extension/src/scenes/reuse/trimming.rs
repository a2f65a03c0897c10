//! Finding the parked instances that are too many, or have been idle too long. The freeing worker frees them.

use std::rc::{Rc, Weak};

use super::free_list::FreeList;
use crate::scenes::instance::Instance;
use crate::scenes::pool::Pool;

impl Pool {
    /// Call it whenever the list may have grown, or its limit fallen.
    pub(in crate::scenes) fn note_surplus(&self, free_list: &Rc<FreeList>) {
        if self.surplus_of(free_list) > 0 && !free_list.awaits_trimming.replace(true) {
            self.reuse.with_surplus.borrow_mut().push_back(Rc::downgrade(free_list));
        }
    }

    pub(in crate::scenes) fn surplus_count(&self) -> usize {
        self.reuse.with_surplus.borrow().iter().filter_map(Weak::upgrade).map(|list| self.surplus_of(&list)).sum()
    }

    pub(in crate::scenes) fn next_surplus(&self) -> Option<Rc<Instance>> {
        loop {
            let front = self.reuse.with_surplus.borrow().front()?.upgrade();
            if let Some(free_list) = front {
                let limit = free_list.configured_limit(self.settings.get());
                let surplus = free_list.list.borrow().surplus(limit).cloned();
                if surplus.is_some() {
                    return surplus;
                }
                free_list.awaits_trimming.set(false);
            }
            self.reuse.with_surplus.borrow_mut().pop_front();
        }
    }

    pub(in crate::scenes) fn discard_free_list(&self, free_list: &FreeList) {
        let parked = free_list.list.borrow_mut().clear();
        for instance in &parked {
            self.free_later(instance);
        }
    }

    /// Also drops the lists that have no instance, and that nothing else holds.
    pub(in crate::scenes) fn trim_idle_free_lists(&self) {
        for free_list in self.free_lists() {
            let last_used = free_list.list.borrow().last_used;
            if self.is_idle(last_used) {
                let is_held = free_list.scene.is_held_by_the_game();
                free_list.list.borrow_mut().trim(is_held);
                self.note_surplus(&free_list);
            }
        }
        let is_unused = |list: &Rc<FreeList>| Rc::strong_count(list) == 1 && list.members() == 0;
        // Dropped after the borrow, because each holds a scene.
        let unused: Vec<_> = self.reuse.free_lists.borrow_mut().extract_if(.., |_, list| is_unused(list)).collect();
        drop(unused);
        if self.reuse.free_lists.borrow().is_empty() {
            self.stop_listening();
        }
    }

    fn surplus_of(&self, free_list: &FreeList) -> usize {
        free_list.parked().saturating_sub(free_list.limit(self.settings.get()))
    }
}
