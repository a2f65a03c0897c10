//! The faces of a convex shape, of which the engine gives only the points.

use glam::{DVec3, I64Vec3, Vec3};

/// Points are rounded to a grid with so many steps across the shape. Whole numbers tell exactly which side of a face a
/// point is on, and rounding errors in that would make the faces multiply without end.
const GRID_STEPS: f64 = (1 << 28) as f64;
/// A point that is no further out than this adds nothing but slivers.
const LEAST_BULGE: f64 = 1e-4;

/// Anticlockwise from outside. Points that lie in one plane are given a millimetre of thickness.
pub(super) fn faces_around(points: &[Vec3]) -> Vec<[Vec3; 3]> {
    let mut points: Vec<_> = points.iter().filter(|point| point.is_finite()).map(|point| point.as_dvec3()).collect();
    let Some(mut faces) = first_tetrahedron(&mut points) else { return Vec::new() };
    let size = points.iter().map(|point| point.distance(points[0])).fold(0.0, f64::max);
    let on_grid: Vec<_> = points.iter().map(|point| ((point - points[0]) * (GRID_STEPS / size)).as_i64vec3()).collect();
    let is_over = |face: &[usize; 3], index: usize| is_in_front(face.map(|it| on_grid[it]), on_grid[index]);
    // One that is thinner than a step of the grid has no inside there.
    let ([a, b, c], [_, apex, _]) = (faces[0], faces[1]);
    if !is_over(&[a, c, b], apex) {
        return Vec::new();
    }
    let mut rim = Vec::new();
    for (index, point) in points.iter().enumerate() {
        if !faces.iter().any(|face| height_over(face.map(|it| points[it]), *point) > LEAST_BULGE) {
            continue;
        }
        rim.clear();
        for [a, b, c] in faces.extract_if(.., |face| is_over(face, index)) {
            rim.extend([[a, b], [b, c], [c, a]]);
        }
        // A side that two of the removed faces shared is no part of the hole's rim.
        faces.extend(rim.iter().filter(|[a, b]| !rim.contains(&[*b, *a])).map(|[a, b]| [*a, *b, index]));
    }
    faces.iter().map(|face| face.map(|index| points[index].as_vec3())).collect()
}

fn is_in_front([a, b, c]: [I64Vec3; 3], point: I64Vec3) -> bool {
    let [normal, offset] = [(b - a).cross(c - a), point - a].map(|it| it.to_array().map(i128::from));
    normal[0] * offset[0] + normal[1] * offset[1] + normal[2] * offset[2] > 0
}

fn height_over([a, b, c]: [DVec3; 3], point: DVec3) -> f64 {
    (b - a).cross(c - a).normalize_or_zero().dot(point - a)
}

/// `None` for points on one line.
fn first_tetrahedron(points: &mut Vec<DVec3>) -> Option<Vec<[usize; 3]>> {
    const THINNEST: f64 = 0.001;
    let furthest = |points: &[DVec3], measure: &dyn Fn(DVec3) -> f64| {
        (0..points.len()).max_by(|one, other| measure(points[*one]).total_cmp(&measure(points[*other])))
    };
    let first = *points.first()?;
    let b = furthest(points, &|point| point.distance(first))?;
    let along = points[b] - first;
    let c = furthest(points, &|point| along.cross(point - first).length())?;
    let normal = along.cross(points[c] - first).try_normalize()?;
    let mut d = furthest(points, &|point| normal.dot(point - first).abs())?;
    if normal.dot(points[d] - first).abs() < THINNEST / 2.0 {
        d = points.len();
        points.extend(points.clone().into_iter().map(|point| point + normal * THINNEST));
    }
    let (b, c) = if normal.dot(points[d] - first) > 0.0 { (c, b) } else { (b, c) };
    Some(vec![[0, b, c], [0, d, b], [b, d, c], [c, d, 0]])
}
