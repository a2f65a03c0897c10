//! Properties of the crowds' step, on seeded levels.

mod access;
mod field;
mod members;
mod navigation;
mod walls;
