//! The engine's collision shapes, and cutting them into forms.

use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::sync::OnceLock;

use glam::{Affine3A, IVec2, Vec2, Vec3};

use super::forms::{Column, Face, Form, Prism, Sides};
use super::hull::faces_around;
use crate::Bounds;
use crate::crowds::body::flat;

/// A 2D shape reaches this far above and below its plane.
const HEIGHT_IN_2D: f32 = 100.0;
/// A mesh has bounds for each run of so many faces, so that a tile need not look at all.
const FACES_PER_RUN: usize = 64;
/// What leans less than this over its whole size is upright.
const LEAN: f32 = 0.005;

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// Half its size.
    Box(Vec3),
    /// A ball, or a capsule along Y whose middle part is twice `half_length` long.
    Rounded {
        half_length: f32,
        radius: f32,
    },
    Cylinder {
        half_height: f32,
        radius: f32,
    },
    Hull(Vec<Vec3>),
    /// Three corners for each face, clockwise from the front.
    Mesh(Vec<Vec3>, Sides),
    /// Rows of `width` heights, a metre apart and centred on the origin.
    Heights {
        width: usize,
        heights: Vec<f32>,
    },
    /// A convex outline on X and Z, grown by `radius`. It reaches up from its origin, or in 2D both ways.
    Outline {
        corners: Vec<Vec2>,
        radius: f32,
        height: Option<f32>,
    },
    /// Two ends for each, and likewise.
    Segments {
        ends: Vec<Vec2>,
        height: Option<f32>,
    },
}

/// A shape, with what is worked out for it once.
#[derive(Debug)]
pub struct Geometry {
    shape: Shape,
    pub(super) bounds: Bounds,
    runs: Vec<Bounds>,
    /// Of a convex shape, once one that is not upright has needed them.
    faces: OnceLock<Vec<[Vec3; 3]>>,
}

fn around(points: impl Iterator<Item = Vec3>) -> Bounds {
    let finite = points.filter(|point| point.is_finite());
    finite.fold(Bounds::EMPTY, |bounds, point| bounds.with(Bounds::between(point, point)))
}

fn heights_of(height: Option<f32>) -> [f32; 2] {
    height.map_or([-HEIGHT_IN_2D, HEIGHT_IN_2D], |height| [0.0, height])
}

/// Jolt marks a hole in a height map with the largest float.
fn is_ground(height: f32) -> bool {
    height.abs() < 1e7
}

impl Geometry {
    pub fn new(shape: Shape) -> Self {
        let centred = |half: Vec3| Bounds::between(-half, half);
        let upright = |points: &[Vec2], radius: f32, height| {
            let [bottom, top] = heights_of(height);
            points.iter().map(|at| Column { at: *at, radius, bottom, top }.bounds()).fold(Bounds::EMPTY, Bounds::with)
        };
        let bounds = match &shape {
            Shape::Box(half) => centred(*half),
            Shape::Rounded { half_length, radius } => centred(Vec3::Y * *half_length + *radius),
            Shape::Cylinder { half_height, radius } => centred(Vec3::splat(*radius).with_y(*half_height)),
            Shape::Hull(points) | Shape::Mesh(points, _) => around(points.iter().copied()),
            Shape::Heights { width, heights } => {
                let half = Vec3::new(*width as f32 - 1.0, 0.0, (heights.len() / width.max(&1)) as f32 - 1.0) / 2.0;
                let range = around(heights.iter().filter(|it| is_ground(**it)).map(|height| Vec3::Y * *height));
                Bounds { min: range.min - half, max: range.max + half }
            }
            Shape::Outline { corners, radius, height } => upright(corners, *radius, *height),
            Shape::Segments { ends, height } => upright(ends, 0.0, *height),
        };
        let corners = if let Shape::Mesh(corners, _) = &shape { &corners[..] } else { &[] };
        let runs = corners.chunks(3 * FACES_PER_RUN).map(|run| around(run.iter().copied())).collect();
        Self { shape, bounds, runs, faces: OnceLock::new() }
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Every form that reaches into those bounds, and some others.
    pub(super) fn visit_forms(&self, frame: Affine3A, within: Bounds, mut visit: impl FnMut(Form)) {
        if self.visit_prisms(frame, &mut visit) {
            return;
        }
        let is_mirrored = frame.matrix3.determinant() < 0.0;
        let mut face = |[a, b, c]: [Vec3; 3], sides| {
            let corners = if is_mirrored { [a, c, b] } else { [a, b, c] }.map(|corner| frame.transform_point3(corner));
            if corners.iter().all(|corner| corner.is_finite()) {
                visit(Form::Face(Face { corners, sides }));
            }
        };
        let local = || within.grown(0.01).transformed(frame.inverse());
        match &self.shape {
            Shape::Mesh(corners, sides) => {
                let local = local();
                let runs = corners.chunks(3 * FACES_PER_RUN).zip(&self.runs).filter(|(_, run)| run.touches(&local));
                for [a, b, c] in runs.flat_map(|(run, _)| run.as_chunks().0) {
                    face([*a, *c, *b], *sides);
                }
            }
            Shape::Heights { width, heights } => visit_heights(*width, heights, local(), |it| face(it, Sides::Front)),
            _ => {
                for corners in self.convex_faces() {
                    face(*corners, Sides::Closed);
                }
            }
        }
    }

    /// False, with none visited, for a shape that is not an upright one.
    fn visit_prisms(&self, frame: Affine3A, visit: &mut impl FnMut(Form)) -> bool {
        let Bounds { min: Vec3 { y: bottom, .. }, max: Vec3 { y: top, .. } } = self.bounds.transformed(frame);
        let mut prism = |corners: [Vec2; 4], radius: f32| visit(Form::Prism(Prism { corners, radius, bottom, top }));
        let placed = |point: Vec2| flat(frame.transform_point3(Vec3::new(point.x, 0.0, point.y)));
        let width = frame.x_axis.length().max(frame.z_axis.length());
        let stands = |size: f32| flat(frame.y_axis.into()).length() * size < LEAN;
        match &self.shape {
            Shape::Outline { corners, .. } if corners.is_empty() => {}
            Shape::Outline { corners, radius, .. } => {
                let corner = |index: usize| placed(corners[index.min(corners.len() - 1)]);
                // A fan of quadrilaterals.
                for second in (1..corners.len().saturating_sub(1).max(2)).step_by(2) {
                    prism([0, second, second + 1, second + 2].map(corner), radius * width);
                }
            }
            Shape::Segments { ends, .. } => {
                for [start, end] in ends.as_chunks().0 {
                    prism([*start, *end, *end, *start].map(placed), 0.0);
                }
            }
            Shape::Cylinder { half_height, radius } if stands(half_height + radius) => {
                prism([placed(Vec2::ZERO); 4], radius * width);
            }
            Shape::Box(half) => {
                let axes = [0, 1, 2].map(|axis| Vec3::from(frame.matrix3.col(axis)) * half[axis]);
                let turns = [0, 1, 2].map(|up| [0, 1, 2].map(|step| axes[(up + step) % 3]));
                let is_upright = |[up, a, b]: &[Vec3; 3]| flat(*up).length() + a.y.abs() + b.y.abs() < LEAN;
                let Some([_, a, b]) = turns.into_iter().find(is_upright) else { return false };
                prism([a + b, a - b, -a - b, b - a].map(|corner| flat(corner) + placed(Vec2::ZERO)), 0.0);
            }
            _ => return false,
        }
        true
    }

    fn convex_faces(&self) -> &[[Vec3; 3]] {
        self.faces.get_or_init(|| match &self.shape {
            Shape::Box(half) => faces_around(&[0, 1, 2, 3, 4, 5, 6, 7].map(|corner| {
                *half * Vec3::from_array([1, 2, 4].map(|bit| if corner & bit == 0 { -1.0 } else { 1.0 }))
            })),
            Shape::Hull(points) => faces_around(points),
            Shape::Cylinder { half_height, radius } => {
                faces_of_rings(&[-*half_height, *half_height].map(|y| (y, *radius)), 2 * sides_for(*radius))
            }
            Shape::Rounded { half_length, radius } => {
                let steps = sides_for(*radius).div_ceil(4);
                let angles = (0..=steps).map(|step| (FRAC_PI_2 * step as f32 / steps as f32).sin_cos());
                let upper: Vec<_> =
                    angles.map(|(sine, cosine)| (half_length + radius * sine, radius * cosine)).collect();
                let lower = upper.iter().rev().map(|(y, radius)| (-y, *radius));
                faces_of_rings(&lower.chain(upper.iter().copied()).collect::<Vec<_>>(), 4 * steps)
            }
            _ => Vec::new(),
        })
    }
}

/// Enough for the faces to be within 2 cm of the curve.
fn sides_for(radius: f32) -> usize {
    ((PI / (1.0 - 0.02 / radius.max(0.02)).acos()).ceil() as usize).clamp(8, 64)
}

/// Of a closed, turned shape. Each ring is a height and a radius, from the lowest up.
fn faces_of_rings(rings: &[(f32, f32)], sides: usize) -> Vec<[Vec3; 3]> {
    let centre = |ring: Option<&(f32, f32)>| ring.map(|(y, _)| (*y, 0.0));
    let rings: Vec<_> =
        centre(rings.first()).into_iter().chain(rings.iter().copied()).chain(centre(rings.last())).collect();
    let point = |(y, radius): (f32, f32), side: usize| {
        let at = Vec2::from_angle(TAU * (side % sides) as f32 / sides as f32) * radius.max(0.0);
        Vec3::new(at.x, y, at.y)
    };
    let mut faces = Vec::new();
    for (pair, side) in rings.windows(2).flat_map(|pair| (0..sides).map(move |side| (pair, side))) {
        let [a, b, c, d] =
            [(0, side), (1, side), (1, side + 1), (0, side + 1)].map(|(ring, side)| point(pair[ring], side));
        faces.extend([[a, b, c], [a, c, d]]);
    }
    faces.retain(|[a, b, c]| (*b - *a).cross(*c - *a).length_squared() > 1e-14);
    faces
}

fn visit_heights(width: usize, heights: &[f32], within: Bounds, mut visit: impl FnMut([Vec3; 3])) {
    let size = IVec2::new(width as i32, (heights.len() / width.max(1)) as i32);
    let half = (size - 1).as_vec2() / 2.0;
    let first = (flat(within.min) + half).floor().as_ivec2().max(IVec2::ZERO);
    let last = (flat(within.max) + half).floor().as_ivec2().min(size - 2);
    let point = |x: i32, z: i32| Vec3::new(x as f32 - half.x, heights[(z * size.x + x) as usize], z as f32 - half.y);
    for (x, z) in (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| (x, z))) {
        let [a, b, c, d] = [point(x, z), point(x + 1, z), point(x, z + 1), point(x + 1, z + 1)];
        for face in [[a, c, b], [b, c, d]] {
            if face.iter().all(|corner| is_ground(corner.y)) {
                visit(face);
            }
        }
    }
}

/// A shape at a place, ready to be tested against many members.
pub(in crate::crowds) struct Volume {
    pub bounds: Bounds,
    filling: Filling,
}

enum Filling {
    /// The ends of its middle part, and its radius.
    Rounded([Vec3; 2], f32),
    Convex(Vec<Face>),
    /// Prisms, or the faces of a mesh, which is hollow to an area too.
    Forms(Vec<Form>),
}

impl Volume {
    pub fn new(geometry: &Geometry, frame: Affine3A) -> Self {
        let bounds = geometry.bounds.transformed(frame);
        if let Shape::Rounded { half_length, radius } = geometry.shape {
            let ends = [-half_length, half_length].map(|y| frame.transform_point3(Vec3::Y * y));
            let radius = radius * frame.x_axis.length();
            return Self {
                bounds: Bounds::between(ends[0], ends[1]).grown(radius),
                filling: Filling::Rounded(ends, radius),
            };
        }
        let mut forms = Vec::new();
        geometry.visit_forms(frame, bounds, |form| forms.push(form));
        let closed = |form: &Form| {
            if let Form::Face(face @ Face { sides: Sides::Closed, .. }) = form { Some(*face) } else { None }
        };
        let faces: Vec<_> = forms.iter().filter_map(closed).collect();
        Self { bounds, filling: if faces.is_empty() { Filling::Forms(forms) } else { Filling::Convex(faces) } }
    }

    pub fn ball(centre: Vec3, radius: f32) -> Self {
        Self { bounds: Bounds::between(centre, centre).grown(radius), filling: Filling::Rounded([centre; 2], radius) }
    }

    #[inline]
    pub fn touches(&self, column: &Column) -> bool {
        match &self.filling {
            Filling::Rounded(ends, radius) => distance_squared_to_line(column, *ends) <= radius * radius,
            Filling::Forms(forms) => forms.iter().any(|form| form.touches(column)),
            Filling::Convex(faces) => {
                let middle = column.bounds().centre();
                let half_height = (column.top - column.bottom) / 2.0;
                let mut is_inside = true;
                for face in faces {
                    let normal = face.normal();
                    let beyond = normal.dot(middle - face.corners[0]);
                    if beyond > flat(normal).length() * column.radius + normal.y.abs() * half_height {
                        return false;
                    }
                    is_inside &= beyond <= 0.0;
                }
                is_inside || faces.iter().any(|face| Form::Face(*face).touches(column))
            }
        }
    }
}

/// The distance to a convex body is convex along a line, so thirds of the line can be ruled out in turn.
#[inline]
fn distance_squared_to_line(column: &Column, [mut start, mut end]: [Vec3; 2]) -> f32 {
    for _ in 0..32 {
        if start.distance_squared(end) < 1e-7 {
            break;
        }
        let thirds = [1.0, 2.0].map(|count| start.lerp(end, count / 3.0));
        if column.distance_squared(thirds[0]) <= column.distance_squared(thirds[1]) {
            end = thirds[1];
        } else {
            start = thirds[0];
        }
    }
    column.distance_squared(start)
}
