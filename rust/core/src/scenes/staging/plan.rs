//! The steps that put a scene together again from its frame and its slices, in the order of its files.

use super::bundle::Excerpt;
use super::cutting::{Cut, NODES_PER_SLICE, Wiring};

/// The root, or a node of the frame that is a holder's child.
#[derive(Clone, Debug, Default)]
pub struct FrameNode {
    pub parent: usize,
    /// How many children it has from a scene that is not cut. They come first, and stay where they are.
    pub own_children: usize,
    /// Its other children that are in the frame.
    pub children: Vec<usize>,
    pub is_holder: bool,
    /// It acts and its parent does not. If scenery enters the tree first, this enters in the last step.
    pub is_late: bool,
    /// It or a node above it acts.
    pub acts: bool,
    /// Among its siblings, once all are there.
    pub position: usize,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// A holder's children that are in the frame are taken from it.
    Empty(usize),
    /// If scenery enters the tree first, the root does so now. All that acts is complete by then.
    Enter,
    /// A node of the frame goes back under its parent.
    Attach(usize),
    /// These entries of a file are made, and go under `parent`. Both that and `owner` are nodes of the frame.
    Slice { file: usize, entries: Vec<usize>, parent: usize, owner: usize },
}

pub struct Plan {
    /// Parents first.
    pub frame: Vec<FrameNode>,
    pub steps: Vec<Step>,
    /// Each file that is cut, after those that it instances.
    pub files: Vec<usize>,
}

/// A holder that is being given its children.
#[derive(Clone, Copy)]
struct Holder {
    file: usize,
    entry: usize,
    node: usize,
    owner: usize,
}

impl Plan {
    /// The scene is the last of the `cuts`, and [has scenery](Cut::has_scenery).
    pub fn of(cuts: &[Cut], wiring: &mut Wiring) -> Self {
        let file = cuts.len() - 1;
        let root = FrameNode { is_holder: true, acts: cuts[file].parts[0].acts, ..FrameNode::default() };
        let mut plan = Self { frame: vec![root], steps: vec![Step::Empty(0), Step::Enter], files: vec![file] };
        plan.fill(cuts, Holder { file, entry: 0, node: 0, owner: 0 });
        // What acts is filled while it is still under the root, since a node's owner has to be above it.
        let frame = &plan.frame;
        plan.steps.sort_by_key(|step| match *step {
            Step::Empty(parent) | Step::Slice { parent, .. } if frame[parent].acts => 0,
            Step::Attach(node) if frame[frame[node].parent].acts => 0,
            Step::Empty(_) => 1,
            Step::Enter => 2,
            Step::Attach(_) | Step::Slice { .. } => 3,
        });
        plan.files.sort_unstable();
        plan.files.dedup();
        for &file in &plan.files {
            wiring.unique_names.extend(cuts[file].unique_names.iter().cloned());
        }
        plan
    }

    /// Returns how many children the holder gets.
    fn fill(&mut self, cuts: &[Cut], holder: Holder) -> usize {
        let cut = &cuts[holder.file];
        let part = &cut.parts[holder.entry];
        let mut position = part.inherited_children;
        self.frame[holder.node].own_children = position;
        if part.is_opened
            && let Some(file) = part.file
        {
            self.files.push(file);
            position = self.fill(cuts, Holder { file, entry: 0, node: holder.node, owner: holder.node });
        }
        // The nodes that the last step's slice has room for.
        let mut room = 0;
        for &entry in &part.children {
            let child = &cut.parts[entry];
            if child.is_loose {
                if child.size > room {
                    let Holder { file, node: parent, owner, .. } = holder;
                    self.steps.push(Step::Slice { file, entries: Vec::new(), parent, owner });
                    room = NODES_PER_SLICE;
                }
                room = room.saturating_sub(child.size);
                if let Some(Step::Slice { entries, .. }) = self.steps.last_mut() {
                    cut.list_below(entry, entries);
                }
            } else {
                room = 0;
                let node = self.add_frame_node(holder.node, position, child.is_holder, child.acts);
                if child.is_holder {
                    self.steps.push(Step::Empty(node));
                    self.fill(cuts, Holder { entry, node, ..holder });
                }
            }
            position += 1;
        }
        position
    }

    fn add_frame_node(&mut self, parent: usize, position: usize, is_holder: bool, acts: bool) -> usize {
        let node = self.frame.len();
        let parent_acts = self.frame[parent].acts;
        self.frame[parent].children.push(node);
        self.frame.push(FrameNode {
            parent,
            own_children: 0,
            children: Vec::new(),
            is_holder,
            is_late: acts && !parent_acts,
            acts: acts || parent_acts,
            position,
        });
        self.steps.push(Step::Attach(node));
        node
    }
}

impl Cut {
    /// The file without its slices.
    pub fn frame(&self) -> Excerpt {
        #[derive(Clone, Copy, PartialEq)]
        enum Fate {
            Holds,
            Stays,
            Sliced,
        }
        let mut fates = vec![Fate::Holds];
        for part in &self.parts[1..] {
            fates.push(match fates[part.parent] {
                Fate::Holds if part.is_holder => Fate::Holds,
                Fate::Holds if part.is_loose => Fate::Sliced,
                Fate::Holds => Fate::Stays,
                above => above,
            });
        }
        let kept: Vec<_> = (0..fates.len()).filter(|entry| fates[*entry] != Fate::Sliced).collect();
        self.bundle.frame(&kept, |entry| fates[entry] == Fate::Holds && self.parts[entry].is_opened)
    }

    pub fn slice(&self, entries: &[usize]) -> Excerpt {
        self.bundle.slice(entries, |entry| self.parts[entry].parent)
    }

    fn list_below(&self, entry: usize, entries: &mut Vec<usize>) {
        entries.push(entry);
        for &child in &self.parts[entry].children {
            self.list_below(child, entries);
        }
    }
}
