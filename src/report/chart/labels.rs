//! Room for text, and places for labels that cover nothing else.

use super::area::{Area, Point};

/// Of a character, on average and generously, as the reader's font is not known.
const CHARACTER_WIDTH: f64 = 6.6;
const LINE_HEIGHT: f64 = 14.0;
const DIRECTIONS: [[f64; 2]; 8] = [
    [-0.7, 0.7],
    [1.0, 0.0],
    [-1.0, 0.0],
    [0.7, -0.7],
    [0.0, 1.0],
    [0.0, -1.0],
    [0.7, 0.7],
    [-0.7, -0.7],
];
/// A label that is further than the first of these from its point gets a line to it.
pub const DISTANCES: [f64; 4] = [8.0, 22.0, 38.0, 60.0];

pub fn width_of(text: &str) -> f64 {
    CHARACTER_WIDTH * text.chars().count() as f64
}

/// The table beside a chart has each name in full.
pub fn shortened(text: &str, most: usize) -> String {
    if text.chars().count() <= most {
        text.to_owned()
    } else {
        text.chars().take(most - 1).chain(['…']).collect()
    }
}

/// What is on a plot already.
#[derive(Default)]
pub struct Obstacles {
    pub markers: Vec<Area>,
    pub strokes: Vec<[Point; 2]>,
    labels: Vec<Area>,
}

impl Obstacles {
    /// Takes the nearest free place for a text within the bounds, on a line only if there is no
    /// other. With it comes the spot on its edge that faces the point.
    pub fn place(&mut self, text: &str, [x, y]: Point, bounds: Area) -> Option<(Area, Point)> {
        let (width, height) = (width_of(text) + 4.0, LINE_HEIGHT);
        let places = DISTANCES.iter().flat_map(|distance| {
            DIRECTIONS.iter().map(move |[across, down]| {
                let edge = [x + across * distance, y + down * distance];
                let left = edge[0] + (across.round() - 1.0) * width / 2.0;
                (
                    Area {
                        left,
                        top: edge[1] + (down.round() - 1.0) * height / 2.0,
                        width,
                        height,
                    },
                    edge,
                )
            })
        });
        let mut free = places.filter(|(own, edge)| {
            bounds.holds(own)
                && !self.markers.iter().chain(&self.labels).any(|other| other.overlaps(own))
                && !self.labels.iter().any(|other| other.is_crossed_by(&[[x, y], *edge]))
        });
        let is_clear =
            |(own, _): &(Area, _)| !self.strokes.iter().any(|ends| own.is_crossed_by(ends));
        let (area, edge) = free.clone().find(is_clear).or_else(|| free.next())?;
        self.labels.push(area);
        self.strokes.push([[x, y], edge]);
        Some((area, edge))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_near_a_corner_stay_inside_and_apart() {
        let bounds = Area { left: 0.0, top: 0.0, width: 300.0, height: 200.0 };
        let (mut taken, mut obstacles) = (Vec::new(), Obstacles::default());
        while let Some((area, _)) = obstacles.place("a label", [70.0, 190.0], bounds) {
            assert!(area.left >= 0.0 && area.bottom() <= 200.0);
            taken.push(area);
        }
        assert!(taken.len() > 1);
        assert!(
            taken.iter().all(|own| taken.iter().filter(|other| other.overlaps(own)).count() == 1)
        );
    }
}
