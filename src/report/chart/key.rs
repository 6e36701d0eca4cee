//! The key to a grid's shades.

use super::area::Area;
use super::plot::Plot;
use super::shades::{Cells, SHADES, Scale};
use super::{Axis, WIDTH};

const KEY_WIDTH: f64 = 490.0;
const KEY_HEIGHT: f64 = 12.0;

/// The edges are named from the start of the lightest shade to the end of the darkest.
pub fn key_below(map: &Plot, title: &str, scale: Scale, edges: [String; SHADES + 1]) -> Plot {
    let x = Axis::named(title, [0.0, SHADES as f64], (0..).map(f64::from).zip(edges).collect());
    let (left, top) = ((WIDTH - KEY_WIDTH) / 2.0, map.foot() + 8.0);
    let area = Area { left, top, width: KEY_WIDTH, height: KEY_HEIGHT };
    let mut key = Plot::new(x, Axis::named("", [0.0, 1.0], Vec::new()), area);
    let cells = Cells { scale, rows: vec![(0..SHADES).map(Some).collect()] };
    key.cells(&cells, [[0.0, 1.0], [SHADES as f64, 0.0]]);
    key
}
