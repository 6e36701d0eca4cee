//! A pair of axes and what is drawn between them. However many points it is given, it writes no
//! more than its pixels can show.

use super::area::{Area, Point};
use super::axis::Axis;
use super::labels::{DISTANCES, Obstacles};
use super::marks::{Shape, Style, through};
use super::shades::Cells;
use super::{INK, MUTED, tenths};
use maud::{Markup, html};
use std::collections::BTreeSet;

const GRID: &str = "#e8eaed";
/// The side of the square in which one speck stands for all.
const SPECK_CELL: f64 = 4.0;
const ROW_HEIGHT: f64 = 28.0;
const MARKER_SIZE: f64 = 10.0;

pub struct Plot {
    pub x: Axis,
    pub y: Axis,
    area: Area,
    pub title: String,
    marks: Vec<Markup>,
    labels: Vec<Markup>,
    keys: Vec<(Style, String)>,
    obstacles: Obstacles,
    marked: BTreeSet<String>,
}

/// Of each column of pixels, the highest and the lowest point, so that no peak is lost.
fn thinned(pixels: &[Point]) -> Vec<Point> {
    let ends = |column: &[Point]| {
        let by_height = |a: &usize, b: &usize| column[*a][1].total_cmp(&column[*b][1]);
        let places = [(0..column.len()).min_by(by_height), (0..column.len()).max_by(by_height)];
        let places: BTreeSet<usize> = places.into_iter().flatten().collect();
        places.into_iter().map(|place| column[place]).collect::<Vec<_>>()
    };
    pixels.chunk_by(|a, b| a[0].floor() == b[0].floor()).flat_map(ends).collect()
}

impl Plot {
    pub fn new(x: Axis, y: Axis, area: Area) -> Self {
        let (marks, labels, keys, obstacles, marked) = Default::default();
        Self { x, y, area, title: String::new(), marks, labels, keys, obstacles, marked }
    }

    /// With a row for each name, from the top down, at 0, 1, 2 and so on.
    pub fn of_rows(x: Axis, names: impl Iterator<Item = String>) -> Self {
        let names: Vec<_> = (0..).map(f64::from).zip(names).collect();
        let rows = names.len() as f64;
        let y = Axis::named("", [rows - 0.5, -0.5], names);
        let left = (1.1 * y.widest_name().unwrap_or(0.0)).round() + 24.0;
        Self::new(x, y, Area::wide(left, ROW_HEIGHT * rows))
    }

    fn pixel(&self, [x, y]: Point) -> Point {
        // What is far outside is cut off anyway, and zero has no place on a log axis.
        let [across, up] = [self.x.share(x), self.y.share(y)].map(|share| share.clamp(-9.0, 9.0));
        [self.area.left + across * self.area.width, self.area.bottom() - up * self.area.height]
    }

    fn pixels(&self, points: impl IntoIterator<Item = Point>) -> Vec<Point> {
        thinned(&points.into_iter().map(|point| self.pixel(point)).collect::<Vec<_>>())
    }

    pub fn holds(&self, [x, y]: Point) -> bool {
        self.x.holds(x) && self.y.holds(y)
    }

    /// What has a name gets a key in the legend.
    fn draw(&mut self, style: Style, name: &str, data: &str, tip: Option<&str>) {
        let key = (style, name.to_owned());
        self.keys.extend((!name.is_empty() && !self.keys.contains(&key)).then_some(key));
        self.marks.push(style.path(data, tip));
    }

    pub fn specks(
        &mut self,
        colour: &'static str,
        name: &str,
        points: impl Iterator<Item = Point>,
    ) {
        let (style, mut cells) = (Style(Shape::Speck, colour), BTreeSet::new());
        let pixels = points.filter(|point| self.holds(*point)).map(|point| self.pixel(point));
        let apart = pixels.filter(|pixel| cells.insert(pixel.map(|own| (own / SPECK_CELL) as i32)));
        let data: String = apart.map(|pixel| style.outline(pixel.map(f64::round))).collect();
        if !data.is_empty() {
            self.draw(style, name, &data, None);
        }
    }

    fn mark_pixel(&mut self, style: Style, name: &str, [x, y]: Point, tip: &str) {
        let cell = [x, y].map(|own| (2.0 * own / MARKER_SIZE).round());
        // Of a crowd of one kind in one place, the first stands for all.
        if self.marked.insert(style.outline(cell) + style.1) {
            self.draw(style, name, &style.outline([x, y]), Some(tip));
            let [left, top] = [x, y].map(|own| own - MARKER_SIZE / 2.0);
            self.obstacles.markers.push(Area {
                left,
                top,
                width: MARKER_SIZE,
                height: MARKER_SIZE,
            });
        }
    }

    pub fn marker(&mut self, style: Style, name: &str, point: Point, tip: &str) {
        if self.holds(point) {
            self.mark_pixel(style, name, self.pixel(point), tip);
        }
    }

    /// On the level axis, for what has no value on the other.
    pub fn notch(&mut self, colour: &'static str, name: &str, x: f64, tip: &str) {
        let pixel = [self.pixel([x, 1.0])[0], self.area.bottom() - 6.0];
        self.mark_pixel(Style(Shape::Notch, colour), name, pixel, tip);
    }

    pub fn line(&mut self, style: Style, name: &str, points: impl IntoIterator<Item = Point>) {
        let pixels: Vec<Point> = points.into_iter().map(|point| self.pixel(point)).collect();
        self.obstacles.strokes.extend(pixels.windows(2).map(|two| [two[0], two[1]]));
        let is_dense = pixels.len() as f64 > self.area.width;
        if pixels.len() > 1 {
            self.draw(
                style,
                name,
                &through(if is_dense { thinned(&pixels) } else { pixels }),
                None,
            );
        }
    }

    /// Each span is a place on the level axis, with a lower and an upper value.
    pub fn band(&mut self, style: Style, name: &str, spans: &[[f64; 3]]) {
        let edge = |end: usize| self.pixels(spans.iter().map(|span| [span[0], span[end]]));
        if spans.len() > 1 {
            let data = through(edge(1).into_iter().chain(edge(2).into_iter().rev())) + "z";
            self.draw(style, name, &data, None);
        }
    }

    /// Path data for the rectangle between two opposite corners.
    fn rectangle(&self, [a, b]: [Point; 2]) -> String {
        through([a, [a[0], b[1]], b, [b[0], a[1]]].map(|corner| self.pixel(corner))) + "z"
    }

    pub fn block(&mut self, colour: &'static str, name: &str, corners: [Point; 2], tip: &str) {
        self.draw(Style(Shape::Block, colour), name, &self.rectangle(corners), Some(tip));
    }

    /// Around the parts of one thing. They are edged in white, to show on any shade.
    pub fn frames(&mut self, colour: &'static str, name: &str, parts: &[[Point; 2]], tip: &str) {
        let data: String = parts.iter().map(|corners| self.rectangle(*corners)).collect();
        self.marks.push(html! { path d=(data) fill="none" stroke="#fff" stroke-width="4" {} });
        self.draw(Style(Shape::Frame, colour), name, &data, Some(tip));
    }

    /// Between the outer corners of the first cell and the last.
    pub fn cells(&mut self, cells: &Cells, corners: [Point; 2]) {
        self.marks.push(cells.markup(corners.map(|corner| self.pixel(corner))));
    }

    pub fn area(&self) -> Area {
        self.area
    }

    /// Right across the plot, at this value of the level axis or of the upright one.
    pub fn rule(&mut self, style: Style, name: &str, x: Option<f64>, y: Option<f64>) {
        let (area, [across, down]) = (self.area, self.pixel([x.unwrap_or(1.0), y.unwrap_or(1.0)]));
        let upright =
            x.filter(|x| self.x.holds(*x)).map(|_| [[across, area.top], [across, area.bottom()]]);
        let level =
            y.filter(|y| self.y.holds(*y)).map(|_| [[area.left, down], [area.right(), down]]);
        upright
            .into_iter()
            .chain(level)
            .for_each(|ends| self.draw(style, name, &through(ends), None));
    }

    /// Beside a point, where there is room. Markers come first, so that it can avoid them.
    pub fn label(&mut self, point: Point, text: &str) {
        let pixel = self.pixel(point);
        let place =
            self.holds(point).then(|| self.obstacles.place(text, pixel, self.area)).flatten();
        let Some((area, edge)) = place else { return };
        let is_far = (edge[0] - pixel[0]).hypot(edge[1] - pixel[1]) > DISTANCES[0] + 1.0;
        let (anchor, x) = match edge[0] - pixel[0] {
            ..-1.0 => ("end", area.right() - 2.0),
            1.0.. => ("start", area.left + 2.0),
            _ => ("middle", edge[0]),
        };
        self.labels.push(html! {
            @if is_far { (Style(Shape::Hairline, MUTED).path(&through([pixel, edge]), None)) }
            text x=(tenths(x)) y=(tenths(area.bottom() - 2.5)) text-anchor=(anchor) stroke="#fff"
                stroke-width="3" stroke-linejoin="round" paint-order="stroke" { (text) }
        });
    }

    pub(super) fn keys(&self) -> &[(Style, String)] {
        &self.keys
    }

    /// How far down it reaches, with the text below it.
    pub(super) fn foot(&self) -> f64 {
        self.area.bottom() + if self.x.title.is_empty() { 28.0 } else { 48.0 }
    }

    fn frame(&self) -> Markup {
        let area = self.area;
        let room = self.x.widest_name().map_or((area.width / 12.0).max(30.0), |own| own + 12.0);
        let (across, up) = (self.x.ticks(room / area.width), self.y.ticks(26.0 / area.height));
        let x = |value: &f64| tenths(self.pixel([*value, 1.0])[0]);
        let y = |value: &f64| tenths(self.pixel([1.0, *value])[1]);
        let upright =
            across.iter().map(|(own, _)| through([[x(own), area.top], [x(own), area.bottom()]]));
        let level =
            up.iter().map(|(own, _)| through([[area.left, y(own)], [area.right(), y(own)]]));
        let base = through([[area.left, area.bottom()], [area.right(), area.bottom()]]);
        let middle = [area.left + area.width / 2.0, area.top + area.height / 2.0];
        // It stays beside a plot that is set in from the edge.
        let beside = self
            .y
            .widest_name()
            .map_or(16.0, |own| (area.left - 1.2 * own - 24.0).max(16.0).round());
        html! {
            (Style(Shape::Hairline, GRID).path(&upright.chain(level).collect::<String>(), None))
            (Style(Shape::Hairline, MUTED).path(&base, None))
            g fill=(MUTED) text-anchor="middle" {
                @for (value, label) in &across { text x=(x(value)) y=(area.bottom() + 18.0) { (label) } }
                @for (value, label) in &up {
                    text x=(area.left - 7.0) y=(tenths(y(value) + 4.5)) text-anchor="end" { (label) }
                }
                text x=(middle[0]) y=(area.bottom() + 39.0) fill=(INK) { (self.x.title) }
                text transform={ "translate(" (beside) " " (middle[1]) ") rotate(-90)" } fill=(INK) { (self.y.title) }
            }
            text x=(area.left) y=(area.top - 7.0) font-weight="bold" { (self.title) }
        }
    }

    pub(super) fn markup(&self) -> Markup {
        let Area { left, top, width, height } = self.area;
        html! {
            (self.frame())
            // An inner picture cuts off what lies outside it, and needs no id, which charts could share.
            svg x=(left) y=(top) width=(width) height=(height)
                viewBox={ (left) " " (top) " " (width) " " (height) } {
                @for mark in self.marks.iter().chain(&self.labels) { (mark) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{BLUE, Unit};
    use super::*;

    fn plot() -> Plot {
        let axis = Axis::linear("", Unit::Number, [1.0]);
        Plot::new(axis.clone(), axis, Area::wide(60.0, 400.0))
    }

    #[test]
    fn a_long_series_is_small_and_keeps_its_one_peak() {
        let height = |i: u32| if i == 54_321 { 1.0 } else { f64::from(i % 7) / 20.0 };
        let mut plot = plot();
        plot.line(
            Style(Shape::Line, BLUE),
            "",
            (0..100_000).map(|i| [f64::from(i) / 1e5, height(i)]),
        );
        let text = plot.markup().into_string();
        assert!(text.len() < 25_000, "{}", text.len());
        assert!(text.contains(&through([plot.pixel([0.54321, 1.0])])[1..]));
    }

    #[test]
    fn half_a_million_specks_take_no_more_room_than_their_pixels() {
        let mut plot = plot();
        let points = (0..500_000).map(|i| [f64::from(i % 1000) / 1e3, f64::from(i / 1000) / 500.0]);
        plot.specks(BLUE, "", points);
        assert!((100_000..200_000).contains(&plot.markup().into_string().len()));
    }
}
