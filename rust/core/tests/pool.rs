//! The pool's decisions: free lists, prewarming, stocks, and which scripts allow reuse.

use spawn_budget_core::scenes::{FreeList, Outline, PrewarmQueue, ScriptReport, ScriptedNode, Stock, reusable_at};

#[test]
fn a_ready_instance_is_reused_first_and_the_newest_is_the_surplus() {
    let mut list = FreeList::default();
    list.add("old", false);
    list.add("new", false);
    list.add("ready", true);
    assert_eq!([list.next(), list.surplus(Some(2)), list.surplus(Some(3))], [Some(&"ready"), Some(&"new"), None]);
    assert_eq!(list.remove(|it| *it == "ready"), Some("ready"));
    assert_eq!(list.next(), Some(&"old"));
}

#[test]
fn prewarming_raises_a_limit_but_pools_nothing_that_is_not_pooled() {
    let mut list = FreeList::<()>::default();
    assert_eq!([24, 24, 24, 80].map(|share| list.goal_with_source(share, Some(50))), [24, 48, 50, 80]);
    list.least_limit = 80;
    assert_eq!([list.limit(Some(50)), list.limit(None)], [80, 0]);
    list.clear();
    assert_eq!(list.limit(Some(50)), 50);
}

#[test]
fn a_whole_physics_step_passes_before_a_collider_is_reused() {
    assert_eq!([reusable_at(7, true, false), reusable_at(7, true, true), reusable_at(7, false, false)], [9, 8, 0]);
}

#[test]
fn jobs_for_one_list_do_not_add_up_and_spawns_meanwhile_count() {
    let mut queue = PrewarmQueue::default();
    let mut done = Vec::new();
    for list in ['a', 'a', 'b'] {
        queue.add(list, 0, 4);
    }
    queue.count_one();
    assert_eq!((queue.progress(0), queue.progress(8)), (0.125, 0.0625));
    assert_eq!(queue.next(|list| Some(if *list == 'a' { 4 } else { 0 }), &mut done), Some(&'b'));
    assert_eq!(queue.next(|_| None, &mut done), None);
    assert_eq!((done, queue.progress(0)), (vec!['a', 'b'], 1.0));
}

fn report(source: &str, is_root: bool, full_reset: bool, is_set_by_scene: bool) -> (Vec<bool>, Vec<String>) {
    let variables = || vec![("size".into(), is_set_by_scene)];
    let node = ScriptedNode { is_root, full_reset, variables: &variables };
    let ScriptReport { findings, unsafe_to_set } =
        Outline::from_source(source).unwrap_or_else(|| panic!("{source}")).report(&node);
    (findings.into_iter().map(|(_, prevents_pooling)| prevents_pooling).collect(), unsafe_to_set)
}

#[test]
fn a_tween_on_the_tree_keeps_a_scene_out_only_under_the_full_reset() {
    let source = "func hit():\n\tget_tree().create_tween()\n";
    assert_eq!([true, false].map(|full_reset| report(source, true, full_reset, false).0), [[true], [false]]);
}

#[test]
fn a_readiness_test_matters_only_where_it_runs_before_ready() {
    let setter = "var size:\n\tset(value):\n\t\tif is_node_ready(): pass\n";
    assert_eq!(report(setter, true, true, false), (vec![false], vec!["size".into()]));
    assert_eq!(report(setter, false, true, true), (vec![true], vec![]));
    assert_eq!(report(setter, false, true, false), (vec![], vec![]));
    let in_ready = "func _ready():\n\tif owner.is_node_ready(): pass\n";
    assert_eq!([true, false].map(|is_root| report(in_ready, is_root, true, false).0.len()), [0, 1]);
}

#[test]
fn a_stock_follows_the_largest_recent_burst_and_trims_to_what_was_prewarmed() {
    let mut stock = Stock::default();
    let mut after = |times: &[f64]| {
        for &now in times {
            stock.draw(now);
        }
        stock.ready.clear();
        while stock.is_short() {
            stock.ready.push(());
        }
        stock.ready.len()
    };
    assert_eq!([after(&[1.0, 1.1, 1.2]), after(&[5.0]), after(&[30.0]), after(&[31.0; 500])], [3, 3, 1, 64]);
    stock.prewarmed = 4;
    assert_eq!([stock.trim(true).len(), stock.trim(false).len()], [60, 4]);
    assert!(!stock.is_short());
}
