//! Grids of shaded cells.

use super::area::Point;
use super::{FAINT, tenths};
use maud::{Markup, html};

pub const SHADES: usize = 7;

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
