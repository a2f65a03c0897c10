//! Who is watching: the points that distance is measured to, and what is in view.

use glam::{Mat4, Vec3, Vec4};

use super::screen::Screen;
use super::unit::Unit;

/// Tells one World3D or canvas from another. Distance and view never cross worlds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct WorldId(pub i64);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place {
    pub world: WorldId,
    pub position: Vec3,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    /// A camera's six planes: the outward normal in `xyz`, the distance from the origin in `w`.
    Frustum([Vec4; 6]),
    /// The 90° cone of a viewer in a world that no camera renders.
    Cone { apex: Vec3, forward: Vec3 },
}

impl View {
    fn touches(&self, centre: Vec3, radius: f32) -> bool {
        match self {
            Self::Frustum(planes) => planes.iter().all(|plane| plane.truncate().dot(centre) - plane.w <= radius),
            Self::Cone { apex, forward } => {
                let offset = centre - *apex;
                let along = offset.dot(*forward);
                let across = (offset - *forward * along).length();
                (across - along) * std::f32::consts::FRAC_1_SQRT_2 <= radius
            }
        }
    }
}

/// The viewers of one world.
#[derive(Debug, Default)]
pub struct WorldViewers {
    id: WorldId,
    members: Vec<Vec3>,
    cones: Vec<View>,
    cameras: Vec<Vec3>,
    frusta: Vec<View>,
    screens: Vec<Screen>,
    pub unit: Unit,
}

impl WorldViewers {
    pub fn screens(&self) -> &[Screen] {
        &self.screens
    }

    pub fn first_camera(&self) -> Option<Vec3> {
        self.cameras.first().copied()
    }

    /// Members of the viewer group, else the cameras.
    pub fn positions(&self) -> &[Vec3] {
        if self.members.is_empty() { &self.cameras } else { &self.members }
    }

    #[inline]
    pub fn distance_squared(&self, position: Vec3) -> f32 {
        self.positions()
            .iter()
            .map(|viewer| viewer.distance_squared(position))
            .reduce(f32::min)
            .unwrap_or(f32::INFINITY)
    }

    #[inline]
    pub fn sees(&self, centre: Vec3, radius: f32) -> bool {
        let views = if self.frusta.is_empty() { &self.cones } else { &self.frusta };
        views.iter().any(|view| view.touches(centre, radius))
    }

    /// As [`Self::sees`], for very many balls of one size. It leaves out the near and the far plane of a sole camera.
    pub(crate) fn sight(&self, radius: f32) -> impl Fn(Vec3) -> bool {
        let sides = match self.frusta[..] {
            [View::Frustum(planes)] => {
                let sides = if self.screens.is_empty() { &planes[2..] } else { &planes[..4] };
                Some(Mat4::from_cols(sides[0], sides[1], sides[2], sides[3]).transpose())
            }
            _ => None,
        };
        move |centre| match &sides {
            Some(sides) => (*sides * centre.extend(-1.0)).cmple(Vec4::splat(radius)).all(),
            None => self.sees(centre, radius),
        }
    }
}

/// Refilled every frame; it keeps its storage.
#[derive(Debug, Default)]
pub struct Viewers {
    worlds: Vec<WorldViewers>,
}

impl Viewers {
    pub fn clear(&mut self) {
        self.worlds.retain(|world| !world.positions().is_empty());
        for world in &mut self.worlds {
            world.members.clear();
            world.cones.clear();
            world.cameras.clear();
            world.frusta.clear();
            world.screens.clear();
        }
    }

    pub fn add_member(&mut self, place: Place, forward: Vec3) {
        if let Some(world) = self.world_for(place) {
            world.members.push(place.position);
            world.cones.push(View::Cone { apex: place.position, forward: forward.normalize_or(Vec3::NEG_Z) });
        }
    }

    pub fn add_camera(&mut self, place: Place, planes: [Vec4; 6]) {
        if let Some(world) = self.world_for(place) {
            world.cameras.push(place.position);
            world.frusta.push(View::Frustum(planes));
        }
    }

    pub fn add_screen(&mut self, world: WorldId, screen: Screen) {
        let place = Place { world, position: screen.centre };
        self.add_camera(place, screen.planes());
        self.set_unit(place, Unit::Pixels);
        if let Some(world) = self.world_for(place) {
            world.screens.push(screen);
        }
    }

    pub fn set_unit(&mut self, place: Place, unit: Unit) {
        if let Some(world) = self.world_for(place) {
            world.unit = unit;
        }
    }

    /// `None` while nobody watches that world.
    #[inline]
    pub fn of(&self, id: WorldId) -> Option<&WorldViewers> {
        self.worlds.iter().find(|world| world.id == id && !world.positions().is_empty())
    }

    /// As [`Self::of`], for a long run of places that are mostly in one world.
    pub fn lookup<'a>(&'a self) -> impl FnMut(WorldId) -> Option<&'a WorldViewers> + Copy {
        let mut last_id = WorldId::default();
        let mut last_world = self.of(last_id);
        move |id| {
            if last_id != id {
                last_id = id;
                last_world = self.of(id);
            }
            last_world
        }
    }

    /// To the nearest viewer.
    pub fn distance(&self, place: Place) -> Option<f32> {
        self.of(place.world).map(|world| world.distance_squared(place.position).sqrt())
    }

    pub fn nearest(&self, place: Place) -> Option<Vec3> {
        let distance = |viewer: &Vec3| viewer.distance_squared(place.position);
        self.of(place.world)?.positions().iter().copied().min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// Whether any part of a sphere is in view.
    pub fn sees(&self, place: Place, radius: f32) -> bool {
        self.of(place.world).is_some_and(|world| world.sees(place.position, radius))
    }

    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.worlds
            .iter()
            .flat_map(|world| world.positions().iter().map(|&position| Place { world: world.id, position }))
    }

    fn world_for(&mut self, place: Place) -> Option<&mut WorldViewers> {
        if !place.position.is_finite() {
            return None;
        }
        if !self.worlds.iter().any(|world| world.id == place.world) {
            self.worlds.push(WorldViewers { id: place.world, ..WorldViewers::default() });
        }
        self.worlds.iter_mut().find(|world| world.id == place.world)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(x: f32, z: f32) -> Place {
        Place { world: WorldId(1), position: Vec3::new(x, 0.0, z) }
    }

    fn cube(half: f32) -> [Vec4; 6] {
        [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z].map(|normal| normal.extend(half))
    }

    #[test]
    fn members_give_the_distance_and_cameras_the_view() {
        let mut viewers = Viewers::default();
        viewers.add_camera(at(0.0, 0.0), cube(5.0));
        assert_eq!(viewers.distance(at(3.0, 4.0)), Some(5.0));
        viewers.add_member(at(100.0, 0.0), Vec3::NEG_Z);
        assert_eq!(viewers.distance(at(0.0, 0.0)), Some(100.0));
        assert!(viewers.sees(at(4.0, 4.0), 0.0));
        assert!(!viewers.sees(at(100.0, -10.0), 0.0));
    }

    #[test]
    fn without_a_camera_a_member_sees_a_right_angled_cone() {
        let mut viewers = Viewers::default();
        viewers.add_member(at(0.0, 0.0), Vec3::NEG_Z);
        assert!(viewers.sees(at(9.9, -10.0), 0.0));
        assert!(!viewers.sees(at(10.1, -10.0), 0.0));
        assert!(viewers.sees(at(11.0, -10.0), 1.0));
        assert!(!viewers.sees(at(0.0, 10.0), 1.0));
    }

    #[test]
    fn another_world_and_a_viewer_at_nan_do_not_count() {
        let mut viewers = Viewers::default();
        viewers.add_member(Place { world: WorldId(2), position: Vec3::ZERO }, Vec3::NEG_Z);
        viewers.add_member(at(f32::NAN, 0.0), Vec3::NEG_Z);
        assert_eq!(viewers.distance(at(0.0, 0.0)), None);
    }
}
