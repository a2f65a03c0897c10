mod support;

use proptest::prelude::*;
use spawn_budget_core::{Budget, FrameReport, Offer, Quota};

/// Three workers, each with a queue of costs.
struct Frame {
    budget: Budget,
    quotas: [Quota; 3],
    queues: [Vec<f64>; 3],
}

impl Frame {
    fn new(most: [usize; 3], milliseconds: f64, queues: [Vec<f64>; 3]) -> Self {
        let mut budget = Budget::default();
        budget.max_milliseconds = milliseconds;
        Self { budget, quotas: most.map(Quota::of), queues }
    }

    /// The workers that were served, in order.
    fn serve(&mut self) -> (Vec<usize>, FrameReport) {
        let mut done = Vec::new();
        while let Some(worker) =
            self.budget.next(&[0, 1, 2].map(|it| self.queues[it].last().map(|cost| self.quotas[it].offer(*cost))))
        {
            self.budget.charge(self.queues[worker].pop().unwrap_or(f64::NAN));
            self.quotas[worker].used += 1;
            done.push(worker);
        }
        self.quotas.iter_mut().for_each(Quota::close_frame);
        (done, self.budget.close_frame())
    }
}

#[test]
fn a_frame_stops_at_the_first_item_that_would_not_fit() {
    let (done, report) = Frame::new([100; 3], 1.0, [vec![], vec![0.3; 10], vec![0.01]]).serve();
    assert_eq!(done, [1; 3]);
    assert!(report.saturated && report.time_slice_hit);
}

#[test]
fn the_workers_take_turns_when_only_one_item_fits() {
    let mut frame = Frame::new([100; 3], 1.0, [vec![5.0; 9], vec![5.0; 9], vec![5.0; 9]]);
    assert_eq!((0..6).flat_map(|_| frame.serve().0).collect::<Vec<_>>(), [0, 1, 2].repeat(2));
}

#[test]
fn an_urgent_offer_goes_before_those_listed_earlier() {
    let offers = [Offer::costing(0.1), Offer { is_urgent: true, ..Offer::costing(0.1) }].map(Some);
    let mut budget = Budget::default();
    assert_eq!([(); 3].map(|()| budget.next(&offers)), [Some(0), Some(1), Some(1)]);
}

#[test]
fn reserved_time_is_not_spent_twice_nor_reported() {
    let mut frame = Frame::new([100; 3], 1.0, [vec![], vec![0.25; 10], vec![]]);
    frame.budget.reserve(0.5);
    let (done, report) = frame.serve();
    assert_eq!((done.len(), report.milliseconds), (2, 0.5));
}

#[test]
fn early_work_gets_one_a_frame_and_leaves_half_to_those_who_wait() {
    let mut budget = Frame::new([0; 3], 1.0, Default::default()).budget;
    assert!(budget.admits_early(9.0, true));
    budget.charge(0.3);
    assert!(budget.admits_early(0.3, false));
    assert!(!budget.admits_early(0.3, true));
}

proptest! {
    #![proptest_config(support::seeded(256))]

    #[test]
    fn no_frame_passes_a_ceiling_and_all_work_ends(
        most in prop::array::uniform3(1..6usize),
        milliseconds in prop_oneof![Just(0.0), 0.1..2.0],
        queues in prop::array::uniform3(prop::collection::vec(0.0..1.5f64, 0..30)),
    ) {
        let mut frame = Frame::new(most, milliseconds, queues);
        while frame.queues.iter().any(|queue| !queue.is_empty()) {
            let (done, report) = frame.serve();
            prop_assert!(!done.is_empty());
            prop_assert!(frame.quotas.iter().all(|quota| quota.used_last_frame <= quota.most));
            prop_assert!(milliseconds == 0.0 || done.len() == 1 || report.milliseconds <= milliseconds);
            prop_assert_eq!(report.saturated, frame.queues.iter().any(|queue| !queue.is_empty()));
        }
    }
}
