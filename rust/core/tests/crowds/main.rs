//! Properties of the crowds' step, on seeded levels.

mod field;
mod members;
mod navigation;
mod walls;
