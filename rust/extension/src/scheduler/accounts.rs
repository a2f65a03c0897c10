//! Who the time went to: for people to read, never to decide by.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use spawn_budget_core::GroupId;

use crate::engine::StateCell;

/// An average over about a hundred frames.
const KEPT_PER_FRAME: f64 = 0.99;
const LEAST_SHOWN_MILLISECONDS: f64 = 0.0005;

/// Of a scene, a budget group or a kind of job.
pub struct Account {
    pub label: StateCell<String>,
    this_frame: Cell<f64>,
    /// The frame in which it was last billed, and its average then.
    average: Cell<Option<(u64, f64)>>,
}

impl Account {
    pub fn new(label: String) -> Rc<Self> {
        Rc::new(Self { label: StateCell::new(label), this_frame: Cell::default(), average: Cell::default() })
    }

    fn average_at(&self, frame: u64) -> f64 {
        self.average.get().map_or(0.0, |(then, average)| average * KEPT_PER_FRAME.powf((frame - then) as f64))
    }
}

#[derive(Clone)]
pub struct NamedCost {
    pub label: String,
    pub milliseconds: f64,
}

/// Who an item's time is billed to.
#[derive(Default)]
pub struct Payer {
    pub account: Option<Rc<Account>>,
    pub group: GroupId,
}

impl From<&Rc<Account>> for Payer {
    fn from(account: &Rc<Account>) -> Self {
        Self { account: Some(account.clone()), group: GroupId::default() }
    }
}

#[derive(Default)]
pub struct Accounts {
    all: Vec<Weak<Account>>,
    billed: Vec<Rc<Account>>,
    frame: u64,
    /// What took most of the last frame that was over budget, and that frame's milliseconds.
    pub last_overrun: Option<NamedCost>,
}

impl Accounts {
    /// Each with its recent milliseconds a frame, the costliest first.
    pub fn costliest(&self) -> Vec<NamedCost> {
        let cost_of = |account: Rc<Account>| NamedCost {
            label: account.label.borrow().clone(),
            milliseconds: account.average_at(self.frame),
        };
        let costs = self.all.iter().filter_map(Weak::upgrade).map(cost_of);
        let mut all: Vec<_> = costs.filter(|cost| cost.milliseconds >= LEAST_SHOWN_MILLISECONDS).collect();
        all.sort_by(|a, b| b.milliseconds.total_cmp(&a.milliseconds));
        all
    }

    pub(super) fn bill(&mut self, account: &Rc<Account>, milliseconds: f64) {
        let before = account.this_frame.get();
        if before == 0.0 {
            self.billed.push(account.clone());
        }
        // Never 0, which would list the account twice.
        account.this_frame.set(before + milliseconds.max(f64::MIN_POSITIVE));
    }

    pub(super) fn close_frame(&mut self, overrun: Option<f64>) {
        // A scene is billed before its group, and wins a tie with it.
        let costliest = self.billed.iter().rev().max_by(|a, b| a.this_frame.get().total_cmp(&b.this_frame.get()));
        if let Some(milliseconds) = overrun
            && let Some(costliest) = costliest
        {
            self.last_overrun = Some(NamedCost { label: costliest.label.borrow().clone(), milliseconds });
        }
        self.frame += 1;
        for account in self.billed.drain(..) {
            let average = account.average_at(self.frame) + account.this_frame.take() * (1.0 - KEPT_PER_FRAME);
            if account.average.replace(Some((self.frame, average))).is_none() {
                self.all.retain(|other| other.strong_count() > 0);
                self.all.push(Rc::downgrade(&account));
            }
        }
    }
}
