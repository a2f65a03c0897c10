//! The type of `target_crowd`. Crowds are a layer above sources, so their class is known here only by its name.

use std::fmt;

use godot::meta::ClassId;
use godot::meta::conv::ByValue;
use godot::meta::shape::{ClassHeritage, GodotShape};
use godot::prelude::*;
use godot::register::property::SimpleVar;
use spawn_budget_paired::paired;

use crate::classes::Checked;
use crate::engine::NodeRef;
use crate::sources::source::TargetCrowd;

#[paired]
const CLASS_3D: &str = "SpawnBudgetCrowd";

#[paired]
/// It reads as null once the crowd is freed.
#[derive(Clone, Copy, Default)]
pub struct CrowdProperty3D(pub NodeRef<Node>);

#[paired]
impl CrowdProperty3D {
    pub fn read(self) -> TargetCrowd {
        if !self.0.was_set() {
            return TargetCrowd::Unset;
        }
        TargetCrowd::of(self.0.get())
    }
}

#[paired]
impl GodotConvert for CrowdProperty3D {
    type Via = Option<Gd<Node>>;

    fn godot_shape() -> GodotShape {
        GodotShape::Class { class_id: ClassId::new_dynamic(CLASS_3D), heritage: ClassHeritage::Node, is_nullable: true }
    }
}

#[paired]
impl ToGodot for CrowdProperty3D {
    type Pass = ByValue;

    fn to_godot(&self) -> Self::Via {
        self.0.get()
    }
}

#[paired]
impl FromGodot for CrowdProperty3D {
    fn try_from_godot(node: Self::Via) -> Result<Self, ConvertError> {
        match node {
            Some(node) if !node.is_class(CLASS_3D) => {
                Err(ConvertError::new(format!("target_crowd must be a {CLASS_3D}, not a {}", node.get_class())))
            }
            _ => Ok(Self(node.into())),
        }
    }
}

#[paired]
impl Export for CrowdProperty3D {
    fn as_node_class() -> Option<ClassId> {
        Some(ClassId::new_dynamic(CLASS_3D))
    }
}

#[paired]
impl fmt::Debug for CrowdProperty3D {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.id().fmt(formatter)
    }
}

#[paired]
impl SimpleVar for CrowdProperty3D {}

#[paired]
impl Checked for CrowdProperty3D {}
