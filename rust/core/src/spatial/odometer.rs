//! How far the viewers have moved, so that what is far from them need not be measured in every frame.

use super::viewers::{Place, Viewers};

/// Where the viewers were at some moment.
#[derive(Debug, Default)]
pub(crate) struct ViewerPositions(Vec<Place>);

impl ViewerPositions {
    pub fn remember(&mut self, viewers: &Viewers) {
        self.0.clear();
        self.0.extend(viewers.places());
    }

    /// No distance to the nearest viewer has changed by more than this. It is infinite once one has come or gone.
    pub fn travel_to(&self, viewers: &Viewers) -> f32 {
        let mut before = self.0.iter();
        let mut furthest = 0.0_f32;
        for now in viewers.places() {
            let Some(then) = before.next().filter(|then| then.world == now.world) else { return f32::INFINITY };
            furthest = furthest.max(then.position.distance(now.position));
        }
        if before.next().is_none() { furthest } else { f32::INFINITY }
    }
}

/// Adds up the furthest that any viewer has moved in each frame. No viewer can cross a ring that is 10 m from them all
/// before the reading has risen by 10.
#[derive(Debug, Default)]
pub struct Odometer {
    pub metres: f64,
    positions: ViewerPositions,
}

impl Odometer {
    /// Below every reading.
    pub const AT_ONCE: f64 = -1.0;

    /// False when it has started again, and every earlier reading is void.
    pub fn follow(&mut self, viewers: &Viewers) -> bool {
        /// It starts again at this reading, so that it keeps its precision however far a viewer jumps.
        const MOST_METRES: f64 = 1e9;
        self.metres += f64::from(self.positions.travel_to(viewers));
        self.positions.remember(viewers);
        let goes_on = self.metres <= MOST_METRES;
        if !goes_on {
            self.metres = 0.0;
        }
        goes_on
    }

    /// The reading before which no viewer can cross the ring. With no viewer, whose distance is NaN, there is none.
    pub fn reading_at(&self, distance: f32, ring: f32) -> f64 {
        // Less what rounding could add.
        let leeway = ((distance - ring).abs() - distance * 1e-4).max(0.0);
        if distance.is_finite() { self.metres + f64::from(leeway) } else { f64::INFINITY }
    }
}
