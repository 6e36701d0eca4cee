//! Charts as SVG that needs no style sheet, so that each also stands alone as a file.

mod area;
mod axis;
mod bars;
mod key;
mod labels;
mod marks;
mod plot;
mod shades;

pub use area::Area;
pub use axis::{Axis, Unit};
pub use bars::{Bar, bars};
pub use key::key_below;
pub use labels::shortened;
pub use marks::{Shape, Style};
pub use plot::Plot;
pub use shades::{BLUES, BROWNS, Cells, SHADES};

use labels::width_of;
use maud::{Markup, html};

pub const SVG_START: &str = r#"<svg data-generator="mpick""#;
pub const WIDTH: f64 = 880.0;
const LEGEND_LINE: f64 = 22.0;

// Okabe and Ito's colours, which stay apart under every common colour blindness.
pub const BLUE: &str = "#0072b2";
pub const ORANGE: &str = "#e69f00";
pub const YELLOW: &str = "#f0e442";
pub const RED: &str = "#d55e00";
pub const INK: &str = "#1f2328";
pub const MUTED: &str = "#57606a";
pub const FAINT: &str = "#b0b8c1";

pub struct Chart {
    /// For those who cannot see it.
    description: String,
    plots: Vec<Plot>,
}

/// A tenth of a pixel is finer than any screen or printer shows.
fn tenths(pixels: f64) -> f64 {
    (pixels * 10.0).round() / 10.0 + 0.0
}

impl Chart {
    pub fn new(description: &str, plots: Vec<Plot>) -> Self {
        Self { description: description.to_owned(), plots }
    }

    /// The key to what was drawn, in lines, and its height.
    fn legend(&self) -> (Markup, f64) {
        let mut keys: Vec<&(Style, String)> = Vec::new();
        for key in self.plots.iter().flat_map(Plot::keys) {
            keys.extend((!keys.contains(&key)).then_some(key));
        }
        let (mut left, mut middle) = (8.0, 14.0);
        let entries = keys.iter().map(|(style, name)| {
            let width = 28.0 + width_of(name) + 14.0;
            if left + width > WIDTH {
                (left, middle) = (8.0, middle + LEGEND_LINE);
            }
            let start = left;
            left += width;
            html! {
                (style.sample([start + 11.0, middle]))
                text x=(tenths(start + 28.0)) y=(middle + 4.0) { (name) }
            }
        });
        let entries: Vec<Markup> = entries.collect();
        (
            html! { @for entry in entries { (entry) } },
            if keys.is_empty() { 0.0 } else { middle + 10.0 },
        )
    }

    pub fn svg(&self) -> Markup {
        let (legend, legend_height) = self.legend();
        let height = legend_height + self.plots.iter().map(Plot::foot).fold(0.0, f64::max);
        html! {
            svg data-generator="mpick" xmlns="http://www.w3.org/2000/svg" role="img"
                viewBox={ "0 0 " (WIDTH) " " (height) } width=(WIDTH) height=(height)
                font-family="Helvetica, Arial, sans-serif" font-size="13" fill=(INK)
                aria-label=(self.description) {
                rect width="100%" height="100%" fill="#fff" {}
                (legend)
                g transform={ "translate(0 " (legend_height) ")" } {
                    @for plot in &self.plots { (plot.markup()) }
                }
            }
        }
    }
}
