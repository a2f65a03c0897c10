//! Sorts the nodes of one scene file into scenery and frame.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::bundle::{Bundle, NodeId, Origin};

/// The most nodes in a slice, unless one node brings more that cannot be cut.
pub(super) const NODES_PER_SLICE: usize = 24;

/// What a node of some class may look at or change as it enters the tree, beside what its paths lead to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    /// Itself and what is below it.
    Own,
    /// Its parent too, and what is below that.
    Parent,
    #[default]
    Anywhere,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ClassRole {
    /// Its nodes only stand there.
    pub is_scenery: bool,
    pub reach: Reach,
}

/// What one of a file's values is, or holds.
#[derive(Clone, Debug, Default)]
pub struct ValueFacts {
    pub paths: Vec<String>,
    /// A resource that is local to the scene, or an object that is no resource.
    pub is_local: bool,
    /// A script, or an object that has one.
    pub has_script: bool,
    /// For an instanced scene, its index among the cuts.
    pub file: Option<usize>,
}

/// A file's tables.
#[derive(Default)]
pub struct FileFacts {
    pub names: Vec<String>,
    pub paths: Vec<String>,
    pub values: Vec<ValueFacts>,
    /// By the index of their names.
    pub classes: FxHashMap<usize, ClassRole>,
    /// The paths of the instances that have Editable Children on.
    pub editable: Vec<String>,
}

/// What a scene's files do to its scripts, by name. It is gathered over all of them.
#[derive(Debug, Default)]
pub struct Wiring {
    /// The signals that the files connect.
    pub signals: FxHashSet<String>,
    /// The properties that the files set on scripted nodes.
    pub stored: FxHashSet<String>,
    /// The properties that are set when their node already has a parent.
    pub set_late: FxHashSet<String>,
    /// The properties that hold objects with scripts.
    pub scripted_values: FxHashSet<String>,
    /// The properties that animations change.
    pub animated: FxHashSet<String>,
    /// The unique names that lead from one part of the frame to another.
    pub unique_names: FxHashSet<String>,
    pub has_autoplay: bool,
    /// Some node may look anywhere as it enters the tree.
    pub reaches_anywhere: bool,
}

/// An entry that makes a node, with the entries that change or extend the scene that it is an instance of.
#[derive(Clone, Default)]
pub(super) struct Part {
    pub parent: usize,
    pub children: Vec<usize>,
    /// The scene that it is an instance of.
    pub file: Option<usize>,
    /// How many children that scene gives it.
    pub inherited_children: usize,
    /// With all below it.
    pub size: usize,
    /// It enters the tree in the last step, with all below it.
    pub acts: bool,
    pub is_holder: bool,
    /// It is a holder whose own scene is cut too.
    pub is_opened: bool,
    /// It is scenery with all below it, and goes into a slice if its parent is a holder.
    pub is_loose: bool,
    class: ClassRole,
    /// The engine has to make it with the frame.
    is_pinned: bool,
    /// Something in this file leads into its scene.
    is_reached_into: bool,
    /// A child is moved as it is added.
    is_reordered: bool,
    has_script: bool,
    /// These three are of itself and all below it.
    holds_actor: bool,
    holds_pinned: bool,
    holds_script: bool,
}

/// A node of the instance: a part, or one that is `depth` levels inside the scene that the part is an instance of.
#[derive(Clone, Copy)]
struct Place {
    part: usize,
    depth: usize,
}

const ROOT: Place = Place { part: 0, depth: 0 };

pub struct Cut {
    pub(super) bundle: Bundle,
    /// One for each entry. That of an entry inside an instanced scene has only its `parent`, which is the instance.
    pub(super) parts: Vec<Part>,
    pub(super) unique_names: Vec<String>,
    /// The hashes of the names of its root's children.
    child_names: FxHashSet<u64>,
    /// Why nothing can be cut out of it.
    pub obstacle: Option<&'static str>,
}

impl Cut {
    /// `cuts` has the scenes that it instances. `None` if an index is not in its table.
    pub fn of(bundle: Bundle, facts: &FileFacts, cuts: &[Self], wiring: &mut Wiring) -> Option<Self> {
        let count = bundle.entries.len();
        let mut cutting = Cutting {
            bundle: &bundle,
            facts,
            cuts,
            wiring,
            parts: vec![Part::default(); count],
            places: Vec::with_capacity(count),
            by_name: FxHashMap::with_capacity_and_hasher(count, Default::default()),
            unique: FxHashMap::default(),
            obstacle: None,
        };
        for index in 0..count {
            cutting.place_entry(index)?;
        }
        let mut paths = Vec::new();
        for index in 0..count {
            cutting.read_properties(index, &mut paths)?;
        }
        for (from, path) in paths {
            cutting.tie(from, path);
        }
        cutting.read_connections()?;
        for path in &facts.editable {
            cutting.pin(cutting.follow(ROOT, path).0);
        }
        for index in (0..count).rev() {
            if cutting.places[index].depth == 0 {
                cutting.sort(index);
            }
        }
        let unique_names = cutting.unique.keys().map(|name| (*name).to_owned()).collect();
        let Cutting { parts, obstacle, .. } = cutting;
        let mut child_names = parts[0].file.map(|base| cuts[base].child_names.clone()).unwrap_or_default();
        for &child in &parts[0].children {
            child_names.insert(FxBuildHasher.hash_one(facts.names[bundle.entries[child].name].as_str()));
        }
        Some(Self { bundle, parts, unique_names, child_names, obstacle })
    }

    pub fn has_scenery(&self) -> bool {
        self.parts[0].is_holder
    }
}

struct Cutting<'a> {
    bundle: &'a Bundle,
    facts: &'a FileFacts,
    cuts: &'a [Cut],
    wiring: &'a mut Wiring,
    parts: Vec<Part>,
    /// One for each entry.
    places: Vec<Place>,
    by_name: FxHashMap<(usize, &'a str), usize>,
    unique: FxHashMap<&'a str, Place>,
    obstacle: Option<&'static str>,
}

impl<'a> Cutting<'a> {
    fn place_entry(&mut self, index: usize) -> Option<()> {
        let entry = &self.bundle.entries[index];
        let name = self.facts.names.get(entry.name)?.as_str();
        let mut part = Part { size: 1, ..Part::default() };
        match entry.origin {
            Origin::New(class) => part.class = *self.facts.classes.get(&class)?,
            Origin::Instance(scene) => {
                part.file = self.facts.values.get(scene)?.file;
                let root = &self.cuts.get(part.file?)?.parts[0];
                part.class = root.class;
                part.size = root.size;
                part.has_script = root.has_script;
                part.holds_script = root.holds_script;
                part.holds_actor = root.holds_actor;
                part.inherited_children = root.inherited_children + root.children.len();
            }
            Origin::Placeholder(_) => part.class.reach = Reach::Own,
            Origin::Override => part.class = ClassRole { is_scenery: true, reach: Reach::Own },
        }
        part.acts = !part.class.is_scenery || entry.has_groups();
        self.wiring.reaches_anywhere |= part.class.reach == Reach::Anywhere;
        if index == 0 {
            self.parts[0] = Part { is_pinned: true, ..part };
            self.places.push(ROOT);
            return Some(());
        }

        let parent = self.find(entry.parent?)?;
        let is_inside_a_scene = parent.depth > 0 || entry.origin == Origin::Override;
        if is_inside_a_scene {
            let place = Place { part: parent.part, depth: parent.depth + 1 };
            self.parts[index].parent = place.part;
            self.places.push(place);
            self.pin(place);
            let instance = &mut self.parts[place.part];
            instance.size += part.size;
            instance.acts |= part.acts || part.holds_actor;
            instance.holds_script |= part.holds_script;
            if instance.file.is_none() || (parent.depth == 0 && self.by_name.contains_key(&(place.part, name))) {
                self.give_up("a node in it has lost its parent");
            }
            return Some(());
        }

        let owner = entry.owner.and_then(|owner| self.find(owner));
        part.is_pinned = owner.is_none_or(|owner| owner.part > 0 || owner.depth > 0);
        self.parts[index] = Part { parent: parent.part, ..part };
        self.places.push(Place { part: index, depth: 0 });
        let above = &mut self.parts[parent.part];
        above.is_reordered |= entry.position.is_some_and(|at| at < above.inherited_children + above.children.len());
        above.children.push(index);
        let is_taken =
            above.file.is_some_and(|file| self.cuts[file].child_names.contains(&FxBuildHasher.hash_one(name)));
        if self.by_name.insert((parent.part, name), index).is_some() || is_taken {
            self.give_up("two siblings in it have the same name");
        }
        Some(())
    }

    /// Adds each path to `paths`, with the node that it starts from.
    fn read_properties(&mut self, index: usize, paths: &mut Vec<(Place, &'a str)>) -> Option<()> {
        let entry = &self.bundle.entries[index];
        let place = self.places[index];
        for property in self.bundle.properties(entry) {
            let name = self.facts.names.get(property.name)?;
            let value = self.facts.values.get(property.value)?;
            let part = &mut self.parts[place.part];
            part.is_pinned |= value.is_local;
            match name.as_str() {
                "script" => {
                    part.acts = true;
                    part.has_script = true;
                    part.holds_script = true;
                }
                "unique_name_in_owner" => {
                    part.is_pinned = true;
                    self.unique.insert(&self.facts.names[entry.name], place);
                }
                "autoplay" => self.wiring.has_autoplay = true,
                // Method tracks then call scripts at once.
                "callback_mode_method" => self.wiring.reaches_anywhere = true,
                _ if value.has_script => _ = self.wiring.scripted_values.insert(name.clone()),
                _ => {}
            }
            if part.holds_script && !self.wiring.stored.contains(name) {
                self.wiring.stored.insert(name.clone());
            }
            if property.is_reference || entry.origin == Origin::Override {
                self.wiring.set_late.insert(name.clone());
            }
            for path in &value.paths {
                // The editor leaves such a path on any mesh that is moved. It only asks if an ancestor is a skeleton.
                let is_leftover = name == "skeleton" && path.split('/').all(|step| step == "..");
                if !path.is_empty() && !is_leftover {
                    paths.push((place, path));
                }
            }
        }
        Some(())
    }

    fn read_connections(&mut self) -> Option<()> {
        for connection in &self.bundle.connections {
            self.wiring.signals.insert(self.facts.names.get(connection.signal)?.clone());
            for end in connection.ends {
                let place = self.find(end)?;
                self.pin(place);
                self.parts[place.part].acts = true;
            }
        }
        Some(())
    }

    /// Both ends of a path enter the tree together, with all that it passes through.
    fn tie(&mut self, from: Place, path: &str) {
        let (to, highest) = self.follow(from, path);
        self.pin(from);
        self.pin(to);
        match highest {
            Some(highest) => self.parts[highest].acts = true,
            None => self.wiring.reaches_anywhere = true,
        }
        self.parts[from.part].acts = true;
    }

    fn pin(&mut self, place: Place) {
        self.parts[place.part].is_pinned = true;
        self.parts[place.part].is_reached_into |= place.depth > 0;
    }

    fn give_up(&mut self, obstacle: &'static str) {
        self.obstacle = Some(obstacle);
        self.parts[0].acts = true;
        self.wiring.reaches_anywhere = true;
    }

    fn find(&self, id: NodeId) -> Option<Place> {
        match id {
            NodeId::Entry(entry) => self.places.get(entry).copied(),
            NodeId::Path(path) => Some(self.follow(ROOT, self.facts.paths.get(path)?).0),
        }
    }

    /// Where a path ends, and the highest part on its way. There is none for a path that may leave the file.
    fn follow(&self, from: Place, path: &str) -> (Place, Option<usize>) {
        if path.starts_with('/') {
            return (from, None);
        }
        let mut place = from;
        let mut highest = from.part;
        let nodes = path.split_once(':').map_or(path, |(nodes, _properties)| nodes);
        for step in nodes.split('/') {
            place = match step {
                "" | "." => place,
                ".." if place.depth > 0 => Place { depth: place.depth - 1, ..place },
                ".." if place.part == 0 => return (from, None),
                ".." => Place { part: self.parts[place.part].parent, depth: 0 },
                _ if step.starts_with('%') => {
                    let Some(&unique) = self.unique.get(&step[1..]) else { return (from, None) };
                    highest = 0;
                    unique
                }
                _ => match self.by_name.get(&(place.part, step)) {
                    Some(&child) if place.depth == 0 => Place { part: child, depth: 0 },
                    _ => Place { depth: place.depth + 1, ..place },
                },
            };
            // A parent comes before its children.
            highest = highest.min(place.part);
        }
        (place, Some(highest))
    }

    /// Its children have been sorted.
    fn sort(&mut self, index: usize) {
        let mut part = std::mem::take(&mut self.parts[index]);
        let scene = part.file.map(|file| &self.cuts[file]);
        let can_hold = part.class.is_scenery && !part.is_reordered && self.obstacle.is_none();
        let can_open = part.size > NODES_PER_SLICE && !part.has_script && !part.is_reached_into;
        part.is_opened = can_hold && can_open && scene.is_some_and(Cut::has_scenery);
        part.acts |= if part.is_opened { scene.is_some_and(|scene| scene.parts[0].acts) } else { part.holds_actor };

        let mut has_scenery = part.is_opened;
        let mut follows_a_late_script = part.is_opened && part.holds_script;
        for &child in &part.children {
            let child = &mut self.parts[child];
            // The engine visits children in the order they were added, whatever their places. So no script may get
            // ahead of an earlier one by being under a holder, which is added first.
            child.acts |= follows_a_late_script && child.holds_script;
            follows_a_late_script |= child.acts && child.holds_script;
            part.acts |= child.acts && child.class.reach == Reach::Parent;
            part.size += child.size;
            part.holds_actor |= child.holds_actor;
            part.holds_pinned |= child.holds_pinned;
            part.holds_script |= child.holds_script;
            has_scenery |= child.is_loose || child.is_holder;
        }
        part.holds_actor |= part.acts;
        part.holds_pinned |= part.is_pinned;

        let is_free = !part.holds_actor && !part.holds_pinned;
        part.is_holder = can_hold && has_scenery && (!is_free || part.size > NODES_PER_SLICE);
        part.is_loose = is_free && !part.is_holder;
        part.acts |= part.holds_actor && !part.is_holder;
        self.parts[index] = part;
    }
}
