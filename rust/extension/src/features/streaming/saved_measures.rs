//! A scene's measures as a level or an export holds them, and whether those still fit the scene.
//!
//! A level is not saved again when a scene that it streams is edited. So its measures carry a stamp of the scene's
//! files, which a game that is run from the editor checks. An export has a file of fresh measures for each scene.

use std::hash::{Hash, Hasher};

use glam::{Affine3A, Vec3};
use godot::classes::file_access::ModeFlags;
use godot::classes::{FileAccess, Os, ResourceLoader};
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHasher};
use spawn_budget_core::Bounds;
use spawn_budget_core::saves::FileName;

use super::measuring::measure_at_once;
use crate::engine::StateCell;
use crate::engine::files::{file_named, present_path};
use crate::scenes::{Measures, PhysicsRole, Pool};
use crate::space::Dimension;

const PHYSICS_ROLES: [PhysicsRole; 3] = [PhysicsRole::Free, PhysicsRole::Floor, PhysicsRole::Body];
/// In bytes. Of a longer file, only the length goes into a stamp.
const LONGEST_HASHED_FILE: u64 = 4 << 20;
/// A float holds a whole number up to this exactly.
const STAMP_MASK: u64 = (1 << 24) - 1;

#[derive(Clone, Copy)]
pub(super) struct SavedMeasures {
    pub measures: Measures,
    /// The `stream_distance` of the scene's root, in metres.
    pub distance: Option<f32>,
    stamp: Option<f32>,
}

impl SavedMeasures {
    /// 6 numbers for the bounds, 12 for the root's transform, its place in `PHYSICS_ROLES`, the distance or 0, and the
    /// stamp. The last two may be missing.
    pub fn from_numbers(numbers: &PackedFloat32Array) -> Option<Self> {
        let numbers = numbers.as_slice();
        let physics_role = *PHYSICS_ROLES.get(*numbers.get(18)? as usize)?;
        if !numbers.iter().all(|number| number.is_finite()) {
            return None;
        }
        let bounds = Bounds::between(Vec3::from_slice(numbers), Vec3::from_slice(&numbers[3..]));
        Some(Self {
            measures: Measures { bounds, frame: Affine3A::from_cols_slice(&numbers[6..]), physics_role },
            distance: numbers.get(19).copied().filter(|distance| *distance > 0.0),
            stamp: numbers.get(20).copied(),
        })
    }

    pub fn to_numbers(self) -> PackedFloat32Array {
        let Measures { bounds, physics_role, frame } = self.measures;
        let corners = bounds.min.to_array().into_iter().chain(bounds.max.to_array());
        let role_and_distance = [f32::from(physics_role as u8), self.distance.unwrap_or(0.0)];
        corners.chain(frame.to_cols_array()).chain(role_and_distance).chain(self.stamp).collect()
    }
}

/// What has been found out about files. Keep it for one frame at most, since they may change.
#[derive(Default)]
pub(super) struct FileFacts {
    hashes: StateCell<FxHashMap<String, u64>>,
    measures: StateCell<FxHashMap<String, Option<SavedMeasures>>>,
}

impl FileFacts {
    /// The measures of the scene that a placeholder calls `name`, as it is now. It may load that, and run a script.
    pub fn current(
        &self,
        name: &GString,
        of_the_level: Option<SavedMeasures>,
        dimension: &dyn Dimension,
    ) -> Option<SavedMeasures> {
        let path = file_named(name).path;
        let saved = if Os::singleton().has_feature("editor") {
            of_the_level.filter(|saved| saved.stamp == Some(self.stamp_of(&path)))
        } else {
            read_exported(name).or(of_the_level)
        };
        saved.or_else(|| self.measure(&path, dimension))
    }

    /// Loads the scene, which may run a script.
    pub fn measure(&self, path: &str, dimension: &dyn Dimension) -> Option<SavedMeasures> {
        if let Some(known) = self.measures.borrow().get(path) {
            return *known;
        }
        let measured = measure_at_once(&Pool::default(), &GString::from(path), dimension);
        let stamp = Os::singleton().has_feature("editor").then(|| self.stamp_of(path));
        let saved = measured.map(|(measures, distance)| SavedMeasures { measures, distance, stamp });
        self.measures.borrow_mut().insert(path.to_owned(), saved);
        saved
    }

    pub fn forget(&self) {
        self.hashes.take();
        self.measures.take();
    }

    fn stamp_of(&self, path: &str) -> f32 {
        (self.hash_of(path) & STAMP_MASK) as f32
    }

    /// Of the file, how it is imported, and all that it depends on. Scripts give a scene no size, and are left out.
    fn hash_of(&self, path: &str) -> u64 {
        if let Some(known) = self.hashes.borrow().get(path) {
            return *known;
        }
        if [".gd", ".cs"].iter().any(|ending| path.ends_with(ending)) || !FileAccess::file_exists(path) {
            return 0;
        }
        // For files that depend on each other.
        self.hashes.borrow_mut().insert(path.to_owned(), 0);
        let mut hasher = FxHasher::default();
        for file in [path, &format!("{path}.import")] {
            let length = FileAccess::open(file, ModeFlags::READ).map_or(0, |file| file.get_length());
            length.hash(&mut hasher);
            if (1..=LONGEST_HASHED_FILE).contains(&length) {
                FileAccess::get_md5(file).to_string().hash(&mut hasher);
            }
        }
        for dependency in dependencies_of(path) {
            self.hash_of(&dependency).hash(&mut hasher);
        }
        self.hashes.borrow_mut().insert(path.to_owned(), hasher.finish());
        hasher.finish()
    }
}

fn dependencies_of(path: &str) -> Vec<String> {
    let listed = ResourceLoader::singleton().call("get_dependencies", vslice![path]);
    // Each is a path, or a UID, a type and a path with `::` between them.
    let path_in = |text: String| {
        let (uid, path) = (text.split("::").next(), text.rsplit("::").next());
        present_path(&FileName { path: path.unwrap_or_default().into(), uid: uid.unwrap_or_default().into() })
    };
    let listed = listed.try_to::<PackedStringArray>().unwrap_or_default();
    listed.as_slice().iter().map(|text| path_in(text.to_string())).collect()
}

fn exported_file_of(name: &GString) -> GString {
    GString::from(&format!("res://.godot/spawn_budget/{}.measures", name.md5_text()))
}

/// The file that an export needs for the scene that a placeholder calls `name`, by its path.
pub(super) fn files_to_export(name: &GString, dimension: &dyn Dimension) -> VarDictionary {
    let mut files = VarDictionary::new();
    if let Some(saved) = FileFacts::default().measure(&file_named(name).path, dimension) {
        files.set(&exported_file_of(name), &godot::global::var_to_bytes(&saved.to_numbers().to_variant()));
    }
    files
}

fn read_exported(name: &GString) -> Option<SavedMeasures> {
    let file = exported_file_of(name);
    if !FileAccess::file_exists(&file) {
        return None;
    }
    SavedMeasures::from_numbers(&godot::global::bytes_to_var(&FileAccess::get_file_as_bytes(&file)).try_to().ok()?)
}
