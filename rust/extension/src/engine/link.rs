//! A handle through which a lower layer reads one of our objects.

use godot::obj::bounds::DeclUser;
use godot::obj::{AsDyn, Bounds};
use godot::prelude::*;

use super::borrows::OpenBorrow;

type Bind<Trait> = fn(InstanceId, &mut dyn FnMut(&Trait));

/// Reads one of our objects through a trait, for a layer that may not know its class. It keeps nothing alive.
pub struct Link<Trait: ?Sized> {
    pub id: InstanceId,
    bind: Bind<Trait>,
}

impl<Trait: ?Sized + 'static> Link<Trait> {
    pub fn to<T: AsDyn<Trait> + Bounds<Declarer = DeclUser>>(object: &Gd<T>) -> Self {
        let bind = |id, read: &mut dyn FnMut(&Trait)| {
            if let Ok(object) = Gd::<T>::try_from_instance_id(id) {
                read(object.bind().dyn_upcast());
            }
        };
        Self { id: object.instance_id_unchecked(), bind }
    }

    /// `None` once the object has been freed. It is bound meanwhile, which counts as a borrow.
    #[cfg_attr(feature = "checked", track_caller)]
    pub fn read<R>(self, read: impl Fn(&Trait) -> R) -> Option<R> {
        let _open = OpenBorrow::new();
        let mut result = None;
        (self.bind)(self.id, &mut |object| result = Some(read(object)));
        result
    }

    pub fn node(self) -> Option<Gd<Node>> {
        Gd::try_from_instance_id(self.id).ok()
    }
}

impl<Trait: ?Sized> Clone for Link<Trait> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Trait: ?Sized> Copy for Link<Trait> {}
