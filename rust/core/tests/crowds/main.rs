//! Properties of the crowds' step, on seeded levels.

mod access;
mod armies;
mod field;
mod looks;
mod members;
mod navigation;
mod walls;
