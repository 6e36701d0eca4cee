//! Grids of shaded cells, and the key to their shades.

use super::plot::{Area, Plot, Point};
use super::{Axis, FAINT, WIDTH, tenths};
use maud::{Markup, html};

pub const SHADES: usize = 7;
const KEY_WIDTH: f64 = 490.0;
const KEY_HEIGHT: f64 = 12.0;

/// Each shade is darker than the one before, so their order survives colour blindness and grey print.
pub type Scale = [&'static str; SHADES];

// From Cynthia Brewer's ColorBrewer schemes YlOrBr and Blues.
pub const BROWNS: Scale =
    ["#ffffe5", "#fee391", "#fec44f", "#fe9929", "#cc4c02", "#993404", "#662506"];
pub const BLUES: Scale =
    ["#c6dbef", "#9ecae1", "#6baed6", "#4292c6", "#2171b5", "#08519c", "#08306b"];

pub struct Cells {
    pub scale: Scale,
    /// Places in the scale, in rows of one length. `None` is left blank.
    pub rows: Vec<Vec<Option<usize>>>,
}

impl Cells {
    /// Like neighbours are one stroke, a cell thick, which takes the fewest bytes.
    fn strokes(&self) -> [String; SHADES] {
        let mut strokes = <[String; SHADES]>::default();
        for (row, cells) in self.rows.iter().enumerate() {
            let mut column = 0;
            for alike in cells.chunk_by(|a, b| a == b) {
                if let Some(shade) = alike[0] {
                    strokes[shade] += &format!("M{column} {row}h{}", alike.len());
                }
                column += alike.len();
            }
        }
        strokes
    }

    /// Between the pixels of its top left and bottom right corners.
    pub(super) fn markup(&self, [[left, top], [right, bottom]]: [Point; 2]) -> Markup {
        let (rows, columns) = (self.rows.len(), self.rows.first().map_or(0, Vec::len));
        html! {
            svg x=(tenths(left)) y=(tenths(top)) width=(tenths(right - left)) height=(tenths(bottom - top))
                viewBox={ "0 -0.5 " (columns) " " (rows) } preserveAspectRatio="none"
                shape-rendering="crispEdges" {
                // It hides the plot's grid, whose lines would pass for the edges of cells.
                rect y="-0.5" width="100%" height="100%" fill="#fff" stroke=(FAINT) stroke-width="2"
                    vector-effect="non-scaling-stroke" {}
                @for (colour, data) in self.scale.iter().zip(self.strokes()) {
                    @if !data.is_empty() { path stroke=(colour) d=(data) {} }
                }
            }
        }
    }
}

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shade_prints_clearly_darker_than_the_one_before() {
        let grey = |colour: &str| {
            let [_, red, green, blue] =
                u32::from_str_radix(&colour[1..], 16).unwrap().to_be_bytes();
            0.299 * f64::from(red) + 0.587 * f64::from(green) + 0.114 * f64::from(blue)
        };
        for scale in [BROWNS, BLUES] {
            assert!(scale.map(grey).is_sorted_by(|a, b| a - b > 20.0), "{:?}", scale.map(grey));
        }
    }
}
