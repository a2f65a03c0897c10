//! Copies of the game's Curve resources.

use std::sync::Arc;

use godot::classes::Curve;
use godot::prelude::*;
use spawn_budget_core::projectiles::Table;

/// Over its whole domain. One with no points counts as none, since a new Curve has none and would stop every bullet.
pub fn table_of(curve: &Gd<Curve>) -> Option<Arc<Table>> {
    let (start, length) = (curve.get_min_domain(), curve.get_domain_range());
    (curve.get_point_count() > 0).then(|| Arc::new(Table::new(|share| curve.sample(start + share * length))))
}

/// A table that is made again when the curve has been edited.
#[derive(Default)]
pub struct CurveCopy {
    numbers: Vec<f32>,
    table: Option<Arc<Table>>,
}

impl CurveCopy {
    pub fn of(&mut self, curve: Option<&Gd<Curve>>) -> Option<Arc<Table>> {
        let curve = curve?;
        let mut numbers = vec![curve.get_min_domain(), curve.get_max_domain()];
        for index in 0..curve.get_point_count() {
            let Vector2 { x, y } = curve.get_point_position(index);
            numbers.extend([x, y, curve.get_point_left_tangent(index), curve.get_point_right_tangent(index)]);
        }
        if numbers != self.numbers {
            *self = Self { numbers, table: table_of(curve) };
        }
        self.table.clone()
    }
}
