//! The spells in which time was lost, by Page's cumulative sums (1954).

use crate::profile::curve::{Spans, length};
use std::ops::Range;

/// The share of time that may be lost without a spell's going on.
pub const ALLOWANCE: f32 = 0.06;
/// In seconds. Any machine has hiccups shorter than this.
const LEAST_LOST: f32 = 0.15;
/// So many slow windows cannot be one heavy step.
pub const SUSTAINED: usize = 4;
/// A spell is over when nothing has been lost for this many seconds, and this many windows.
const LULL: (f32, usize) = (1.5, 4);
/// What has come at this many of its intervals from the start or fewer has been there all along.
const FROM_THE_START: f32 = 2.5;
/// Intervals are regular if the longest is within this factor of the shortest, give or take windows.
const REGULAR_WITHIN: f32 = 1.3;

/// How sure it is that lost time is noise.
#[derive(Clone, Copy)]
pub struct Standard {
    pub least_share: f32,
    /// Of the spell's windows, those that must have been slow.
    pub least_windows: usize,
    pub may_be_work: bool,
}

#[derive(Clone, Debug)]
pub struct Episode {
    pub span: Range<f32>,
    /// In seconds.
    pub lost: f32,
}

struct Spell {
    episode: Episode,
    windows: usize,
    slow_windows: usize,
    /// The first of each run of slow windows.
    onsets: Vec<Range<f32>>,
}

/// The spell that starts with this window, and the window after it.
fn spell_from(first: usize, spans: &Spans, lost: &[f32]) -> (Spell, usize) {
    let (mut sum, mut most, mut last) = (0.0, 0.0, first);
    for (i, share) in lost.iter().enumerate().skip(first) {
        sum += (share - ALLOWANCE) * spans.length(i);
        if sum > most {
            (most, last) = (sum, i);
        } else if sum <= 0.0
            || i >= last + LULL.1 && spans.get(i).end > spans.get(last).end + LULL.0
        {
            break;
        }
    }
    let slow = || (first..=last).filter(|i| lost[*i] > ALLOWANCE);
    let onsets = slow().filter(|i| *i == first || lost[i - 1] <= ALLOWANCE);
    let episode = Episode {
        span: spans.get(first).start..spans.get(last).end,
        lost: (first..=last).map(|i| lost[i] * spans.length(i)).sum(),
    };
    let onsets = onsets.map(|i| spans.get(i)).collect();
    (Spell { episode, windows: last + 1 - first, slow_windows: slow().count(), onsets }, last + 1)
}

/// Whether slow times have come at regular intervals since the program's loop began, as heavy steps do.
fn is_regular(onsets: &[Range<f32>], loop_start: f32) -> bool {
    let intervals = || onsets.windows(2).map(|pair| pair[1].start - pair[0].start);
    let (shortest, longest) =
        (intervals().fold(f32::MAX, f32::min), intervals().fold(0.0, f32::max));
    let slack = 2.0 * onsets.iter().map(length).fold(0.0, f32::max);
    onsets.len() > 2
        && longest <= REGULAR_WITHIN * shortest + slack
        && onsets[0].start - loop_start <= FROM_THE_START * longest + slack
}

/// `lost` is a share for each span.
pub fn episodes(spans: &Spans, lost: &[f32], standard: Standard, loop_start: f32) -> Vec<Episode> {
    let (mut spells, mut next) = (Vec::new(), 0);
    while let Some(first) = (next..lost.len()).find(|i| lost[*i] > ALLOWANCE) {
        let spell;
        (spell, next) = spell_from(first, spans, lost);
        let Episode { span, lost } = &spell.episode;
        let is_fitful = 2 * spell.slow_windows <= spell.windows + 1;
        if *lost >= LEAST_LOST.max(standard.least_share * length(span))
            && spell.slow_windows >= standard.least_windows
            && !(standard.may_be_work && is_fitful && is_regular(&spell.onsets, loop_start))
        {
            spells.push(spell);
        }
    }
    let onsets: Vec<_> = spells.iter().map(|spell| spell.onsets[0].clone()).collect();
    if standard.may_be_work && is_regular(&onsets, loop_start) {
        spells.clear();
    }
    spells.into_iter().map(|spell| spell.episode).collect()
}
