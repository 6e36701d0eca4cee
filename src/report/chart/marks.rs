//! How things are drawn. Kinds of thing differ in shape as well as in colour, for black-and-white print.

use super::tenths;
use maud::{Markup, html};

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Speck,
    Dot,
    Ring,
    Diamond,
    Star,
    Cross,
    Notch,
    Line,
    Dashes,
    Dots,
    Hairline,
    Band,
    Block,
    Frame,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Style(pub Shape, pub &'static str);

/// Path data for lines through these pixels.
pub fn through(pixels: impl IntoIterator<Item = [f64; 2]>) -> String {
    let pairs = pixels.into_iter().map(|[x, y]| format!("{} {}", tenths(x), tenths(y)));
    format!("M{}", pairs.collect::<Vec<_>>().join(" "))
}

impl Style {
    /// Path data for its marker around a pixel.
    pub(super) fn outline(self, [x, y]: [f64; 2]) -> String {
        through([[x, y]])
            + match self.0 {
                Shape::Speck => "h0",
                Shape::Dot | Shape::Ring => "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
                Shape::Diamond => "m0-7l7 7-7 7-7-7z",
                Shape::Star => "m0-11l3 7.2 7.6.6-5.8 5 1.8 7.4-6.6-4-6.6 4 1.8-7.4-5.8-5 7.6-.6z",
                Shape::Cross => "m-4-4l8 8m0-8l-8 8",
                Shape::Notch => "m0-6l5 11h-10z",
                Shape::Line | Shape::Dashes | Shape::Dots | Shape::Hairline => "m-11 0h22",
                Shape::Band | Shape::Block | Shape::Frame => "m-9-6h18v12h-18z",
            }
    }

    /// The tip shows under the pointer.
    pub(super) fn path(self, data: &str, tip: Option<&str>) -> Markup {
        let Self(shape, colour) = self;
        let (fill, stroke, width) = match shape {
            Shape::Speck => ("none", colour, 3.5),
            Shape::Dot | Shape::Diamond | Shape::Star | Shape::Notch | Shape::Block => {
                (colour, "#fff", 1.0)
            }
            Shape::Ring => ("#fff", colour, 2.0),
            Shape::Cross | Shape::Line | Shape::Dashes => ("none", colour, 2.0),
            Shape::Dots | Shape::Hairline => ("none", colour, 1.0),
            Shape::Band => (colour, "none", 0.0),
            Shape::Frame => (colour, colour, 2.0),
        };
        let dashes = match shape {
            Shape::Dashes => Some("5 4"),
            Shape::Dots => Some("1 3"),
            _ => None,
        };
        let opacity = match shape {
            Shape::Band => Some(0.25),
            // A clear filling shows the tip, which none would not.
            Shape::Frame => Some(0.0),
            _ => None,
        };
        html! {
            path d=(data) fill=(fill) stroke=(stroke) stroke-width=(width) stroke-linejoin="round"
                stroke-linecap=[(shape == Shape::Speck).then_some("round")]
                stroke-dasharray=[dashes]
                fill-opacity=[opacity] {
                @if let Some(tip) = tip { title { (tip) } }
            }
        }
    }

    pub(super) fn sample(self, pixel: [f64; 2]) -> Markup {
        self.path(&self.outline(pixel), None)
    }
}
