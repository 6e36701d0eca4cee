//! How many messages there were of each size.

use crate::figures::{bytes, grouped};
use crate::profile::Profile;
use crate::profile::format::size_class;
use crate::report::chart::{Area, Axis, BLUE, Chart, Plot, Unit};
use crate::report::page::{Section, Table};

/// So that a job with one size of message does not get one bar as wide as the page.
const FEWEST_CLASSES: u32 = 21;

pub fn section(profile: &Profile) -> Option<Section> {
    let classes = &profile.message_sizes;
    let counts = classes.iter().map(|class| class.count as f64);
    let all = Some(counts.clone().sum::<f64>()).filter(|all| *all > 0.0)?;
    let end = FEWEST_CLASSES.max(size_class(classes.last()?.least_bytes) as u32 + 1);
    let ticks =
        (0..end).step_by(2).map(|power| (f64::from(power + 1), bytes(f64::from(power).exp2())));
    let x = Axis::named("size of a message", [0.0, f64::from(end + 1)], ticks.collect());
    let y = Axis::linear("messages", Unit::Number, counts);
    let mut plot = Plot::new(x, y, Area::wide(70.0, 160.0));
    let mut rows = Vec::new();
    for class in classes {
        let (left, count) = (size_class(class.least_bytes) as f64, class.count as f64);
        let [least, under] = [class.least_bytes as f64, class.most_bytes as f64 + 1.0].map(bytes);
        let tip = format!("{} of {least} to under {under}", grouped(count));
        plot.block(BLUE, "", [[left, 0.0], [left + 1.0, count]], &tip);
        rows.push(vec![least, under, grouped(count), format!("{:.1}%", 100.0 * count / all)]);
    }
    Some(Section {
        name: "message-sizes",
        heading: "Message sizes",
        text: "The sends and collectives of all ranks. Empty ones are left of 1 B.".to_owned(),
        chart: Some(Chart::new("The number of messages by size", vec![plot])),
        table: Table::new(&[">at least", ">under", ">messages", ">share"], rows),
    })
}
