//! Nanoseconds, from the processor's counter where that is steady. It takes half as long to read.

pub const EPOCH: i32 = 0;
const MONOTONIC: i32 = 1;
pub const PROCESS_CPU: i32 = 2;
pub const THREAD_CPU: i32 = 3;
/// Long enough to know the counter's rate to about one part in 10,000.
const CALIBRATION: u64 = 1_000_000;

extern "C" {
    fn clock_gettime(clock: i32, time: *mut [u64; 2]) -> i32;
}

pub fn read(clock: i32) -> u64 {
    let mut time = [0; 2];
    unsafe { clock_gettime(clock, &mut time) };
    time[0] * 1_000_000_000 + time[1]
}

#[cfg(target_arch = "x86_64")]
mod counter {
    #[allow(unused_unsafe)] // Older compilers need it.
    pub fn is_steady() -> bool {
        unsafe { core::arch::x86_64::__cpuid(0x8000_0007).edx & 1 << 8 != 0 }
    }

    pub fn read() -> u64 {
        unsafe { core::arch::x86_64::_rdtsc() }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod counter {
    pub fn is_steady() -> bool {
        false
    }

    pub fn read() -> u64 {
        0
    }
}

/// Both clocks at one moment.
#[derive(Clone, Copy)]
pub struct Moment {
    ticks: u64,
    time: u64,
}

impl Moment {
    /// The closest of a few pairs, since the process may be stopped between the two of one.
    pub fn now() -> Self {
        let pair = |_| {
            let (ticks, time) = (counter::read(), read(MONOTONIC));
            (counter::read().wrapping_sub(ticks), Self { ticks, time })
        };
        (0..3).map(pair).fold(pair(0), |best, own| if own.0 < best.0 { own } else { best }).1
    }
}

#[derive(Clone, Copy)]
pub struct Clock {
    start: Moment,
    /// Nanoseconds in 2^32 ticks, or 0 where the counter is not used.
    rate: u64,
}

impl Clock {
    pub const STOPPED: Self = Self { start: Moment { ticks: 0, time: 0 }, rate: 0 };

    /// Starts at zero, at the rate that the counter has had since `earlier`.
    pub fn start(earlier: Moment) -> Self {
        while read(MONOTONIC) < earlier.time + CALIBRATION {}
        let start = Moment::now();
        let ticks = start.ticks.saturating_sub(earlier.ticks);
        let rate = (u128::from(start.time - earlier.time) << 32).checked_div(u128::from(ticks));
        Self { start, rate: rate.filter(|_| counter::is_steady()).unwrap_or(0) as u64 }
    }

    #[inline]
    pub fn now(&self) -> u64 {
        if self.rate == 0 {
            return read(MONOTONIC) - self.start.time;
        }
        let ticks = counter::read().saturating_sub(self.start.ticks);
        ((u128::from(ticks) * u128::from(self.rate)) >> 32) as u64
    }
}
