//! The numbers in which a PackedScene stores its nodes and connections. Each is an index into one of three tables: of
//! names, of values and of paths.

use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashMap;

/// On a node's id it means a path, on an instance a placeholder, and on a property's name a reference to a node.
const FLAG: i32 = 1 << 30;
const INDEX_MASK: i32 = (1 << 24) - 1;
/// The class of a node that another file makes.
const NO_CLASS: i32 = i32::MAX;
/// The bits above these hold the node's place among its siblings, plus one.
const NAME_BITS: u32 = 18;

/// How an entry or a connection names a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NodeId {
    Entry(usize),
    /// From the root.
    Path(usize),
}

impl NodeId {
    fn decode(number: i32) -> Option<Self> {
        let index = (number & INDEX_MASK) as usize;
        match number {
            ..0 => None,
            _ if number & FLAG != 0 => Some(Self::Path(index)),
            _ => Some(Self::Entry(index)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// With the name of its class.
    New(usize),
    /// With the value that is its scene. An inherited scene's root is one too.
    Instance(usize),
    /// With the value that is its scene's path.
    Placeholder(usize),
    /// It changes a node of an instanced scene.
    Override,
}

/// One node's record.
pub(super) struct Entry {
    pub parent: Option<NodeId>,
    pub owner: Option<NodeId>,
    pub origin: Origin,
    pub name: usize,
    /// Where it is moved to among its siblings, once it has been added.
    pub position: Option<usize>,
    properties: Range<usize>,
    groups: Range<usize>,
}

impl Entry {
    pub fn has_groups(&self) -> bool {
        !self.groups.is_empty()
    }
}

pub(super) struct Property {
    pub name: usize,
    pub value: usize,
    /// Its value is paths, which the engine turns into nodes when all have been made.
    pub is_reference: bool,
}

pub(super) struct Connection {
    pub ends: [NodeId; 2],
    pub signal: usize,
    method: usize,
    flags: i32,
    binds: Vec<usize>,
    unbinds: i32,
}

pub struct Bundle {
    pub(super) entries: Vec<Entry>,
    pub(super) connections: Vec<Connection>,
    numbers: Vec<i32>,
}

/// Some of a bundle's entries as a bundle of their own. Its tables are indices into the original's.
#[derive(Debug, Default)]
pub struct Excerpt {
    /// The entry that each node is a copy of. A slice's root has none.
    pub entries: Vec<Option<usize>>,
    pub nodes: Vec<i32>,
    pub connections: Vec<i32>,
    pub connection_count: usize,
    pub base_scene: Option<i32>,
    /// `None` stands for "Node", the class and the name of a slice's root.
    pub names: Table<Option<usize>>,
    /// Each with whether it is a scene that its frame is to stand in for.
    pub values: Table<(usize, bool)>,
    pub paths: Table<usize>,
}

#[derive(Debug, Default)]
pub struct Table<T> {
    pub rows: Vec<T>,
    indices: FxHashMap<T, i32>,
}

impl<T: Copy + Eq + Hash> Table<T> {
    fn add(&mut self, row: T) -> i32 {
        let next = self.rows.len() as i32;
        let index = *self.indices.entry(row).or_insert(next);
        if index == next {
            self.rows.push(row);
        }
        index
    }
}

struct Reader<'a> {
    numbers: &'a [i32],
    next: usize,
}

impl Reader<'_> {
    fn number(&mut self) -> Option<i32> {
        self.next += 1;
        self.numbers.get(self.next - 1).copied()
    }

    fn index(&mut self) -> Option<usize> {
        self.number()?.try_into().ok()
    }

    /// A count, and then that many items of `width` numbers.
    fn list(&mut self, width: usize) -> Option<Range<usize>> {
        let length = self.index()? * width;
        self.next += length;
        (self.next <= self.numbers.len()).then_some(self.next - length..self.next)
    }

    fn entry(&mut self) -> Option<Entry> {
        let [parent, owner, class, name, instance] =
            [self.number()?, self.number()?, self.number()?, self.number()?, self.number()?];
        let origin = match instance {
            ..0 if class == NO_CLASS => Origin::Override,
            ..0 => Origin::New(class.try_into().ok()?),
            _ if instance & FLAG != 0 => Origin::Placeholder((instance & INDEX_MASK) as usize),
            _ => Origin::Instance(instance as usize),
        };
        Some(Entry {
            parent: NodeId::decode(parent),
            owner: NodeId::decode(owner),
            origin,
            name: (name & ((1 << NAME_BITS) - 1)) as usize,
            position: ((name as u32 >> NAME_BITS) as usize).checked_sub(1),
            properties: self.list(2)?,
            groups: self.list(1)?,
        })
    }

    fn connection(&mut self) -> Option<Connection> {
        Some(Connection {
            ends: [NodeId::decode(self.number()?)?, NodeId::decode(self.number()?)?],
            signal: self.index()?,
            method: self.index()?,
            flags: self.number()?,
            binds: self.numbers[self.list(1)?].iter().map(|bind| *bind as usize).collect(),
            unbinds: self.number()?,
        })
    }
}

impl Bundle {
    /// `None` for numbers that are not of this format.
    pub fn decode(nodes: Vec<i32>, connections: &[i32], base_scene: Option<usize>) -> Option<Self> {
        let mut bundle = Self { entries: Vec::new(), connections: Vec::new(), numbers: nodes };
        let mut reader = Reader { numbers: &bundle.numbers, next: 0 };
        while reader.next < reader.numbers.len() {
            bundle.entries.push(reader.entry()?);
        }
        let mut reader = Reader { numbers: connections, next: 0 };
        while reader.next < connections.len() {
            bundle.connections.push(reader.connection()?);
        }
        let root = bundle.entries.first_mut()?;
        if let Some(base) = base_scene {
            root.origin = Origin::Instance(base);
        }
        Some(bundle)
    }

    pub fn node_count(&self) -> usize {
        self.entries.len()
    }

    /// The values that are instanced scenes, each once.
    pub fn instanced_scenes(&self) -> Vec<usize> {
        let mut scenes = Table::default();
        for entry in &self.entries {
            if let Origin::Instance(scene) = entry.origin {
                scenes.add(scene);
            }
        }
        scenes.rows
    }

    /// The names that are classes, each once.
    pub fn classes(&self) -> Vec<usize> {
        let mut classes = Table::default();
        for entry in &self.entries {
            if let Origin::New(class) = entry.origin {
                classes.add(class);
            }
        }
        classes.rows
    }

    pub(super) fn properties(&self, entry: &Entry) -> impl ExactSizeIterator<Item = Property> {
        self.numbers[entry.properties.clone()].chunks(2).map(|pair| Property {
            name: (pair[0] & (FLAG - 1)) as usize,
            value: pair[1] as usize,
            is_reference: pair[0] & FLAG != 0,
        })
    }

    /// The scene without the entries that are not `kept`, which is sorted. No kept one may name one of those.
    pub(super) fn frame(&self, kept: &[usize], is_opened: impl Fn(usize) -> bool) -> Excerpt {
        let mut excerpt = Excerpt::default();
        let renumber = |paths: &mut Table<usize>, id| match id {
            Some(NodeId::Entry(entry)) => kept.binary_search(&entry).map_or(-1, |index| index as i32),
            Some(NodeId::Path(path)) => paths.add(path) | FLAG,
            None => -1,
        };
        for &index in kept {
            let entry = &self.entries[index];
            let relatives = [entry.parent, entry.owner].map(|id| renumber(&mut excerpt.paths, id));
            self.copy_entry(&mut excerpt, index, relatives, is_opened(index));
        }
        for connection in &self.connections {
            let [from, to] = connection.ends.map(|id| renumber(&mut excerpt.paths, Some(id)));
            let [signal, method] = [connection.signal, connection.method].map(|name| excerpt.names.add(Some(name)));
            excerpt.connections.extend([from, to, signal, method, connection.flags, connection.binds.len() as i32]);
            for &bind in &connection.binds {
                excerpt.connections.push(excerpt.values.add((bind, false)));
            }
            excerpt.connections.push(connection.unbinds);
        }
        excerpt.connection_count = self.connections.len();
        excerpt
    }

    /// The `entries`, parents first, under a new root that owns them all.
    pub(super) fn slice(&self, entries: &[usize], parent_of: impl Fn(usize) -> usize) -> Excerpt {
        let mut excerpt = Excerpt::default();
        let node = excerpt.names.add(None);
        excerpt.entries.push(None);
        excerpt.nodes.extend([-1, -1, node, node, -1, 0, 0]);
        for &index in entries {
            let parent = entries.iter().position(|it| *it == parent_of(index)).map_or(0, |at| at as i32 + 1);
            self.copy_entry(&mut excerpt, index, [parent, 0], false);
        }
        excerpt
    }

    fn copy_entry(&self, excerpt: &mut Excerpt, index: usize, [parent, owner]: [i32; 2], is_opened: bool) {
        let entry = &self.entries[index];
        let Excerpt { nodes, names, values, .. } = excerpt;
        let (class, instance) = match entry.origin {
            Origin::New(class) => (names.add(Some(class)), -1),
            Origin::Instance(scene) if index == 0 => {
                excerpt.base_scene = Some(values.add((scene, is_opened)));
                (NO_CLASS, -1)
            }
            Origin::Instance(scene) => (NO_CLASS, values.add((scene, is_opened))),
            Origin::Placeholder(path) => (NO_CLASS, values.add((path, false)) | FLAG),
            Origin::Override => (NO_CLASS, -1),
        };
        let position = entry.position.map_or(0, |position| (position as u32 + 1) << NAME_BITS);
        nodes.extend([parent, owner, class, names.add(Some(entry.name)) | position as i32, instance]);
        nodes.push(self.properties(entry).len() as i32);
        for property in self.properties(entry) {
            let flag = if property.is_reference { FLAG } else { 0 };
            nodes.extend([names.add(Some(property.name)) | flag, values.add((property.value, false))]);
        }
        nodes.push(entry.groups.len() as i32);
        for &group in &self.numbers[entry.groups.clone()] {
            nodes.push(names.add(Some(group as usize)));
        }
        excerpt.entries.push(Some(index));
    }
}
