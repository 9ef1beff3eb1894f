//! Exact instruction counts. Under `-icount`, QEMU's clocks advance by a fixed time for each
//! instruction, so a timer counts instructions.

use core::hint::black_box;

/// Runs `work`, and counts its instructions: exactly, up to hundreds of billions.
///
/// The count includes the few that fetch what `work` captures and store its result. Calls may be
/// nested; the outer one then also counts the inner one's bookkeeping.
pub fn instructions<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let (mut work, mut result) = (Some(work), None);
    let overhead = span(&mut || ());
    let count = span(&mut || result = work.take().map(|work| work()));
    match result {
        Some(result) => (result, count.saturating_sub(overhead)),
        None => crate::exit(false),
    }
}

#[inline(never)]
fn span(work: &mut dyn FnMut()) -> u64 {
    let work = black_box(work);
    timer::start();
    let before = timer::read();
    work();
    let after = timer::read();
    timer::between(before, after)
}

#[cfg(target_arch = "riscv32")]
mod timer {
    pub fn start() {}

    pub fn read() -> u64 {
        riscv::register::minstret::read64()
    }

    pub fn between(before: u64, after: u64) -> u64 {
        after - before
    }
}

/// SysTick resolves single instructions, but has 24 bits. A slow timer tells how often it wrapped,
/// which needs no interrupt, so the measured code and its stack are undisturbed.
#[cfg(target_arch = "arm")]
mod timer {
    use cortex_m::peripheral::SYST;

    /// `-icount shift=8` in `tools/emulate`.
    const NANOSECONDS_PER_INSTRUCTION: u64 = 1 << 8;
    const WRAP: u64 = 1 << 24;

    /// The 100 Hz counter of the MPS2's FPGA, which always runs.
    #[cfg(board = "m4f")]
    mod slow {
        pub const CORE_MEGAHERTZ: u64 = 25;
        pub const CORE_TICKS: u64 = 250_000;

        pub fn start() {}

        pub fn read() -> u32 {
            // SAFETY: the board has this register, and reading it has no effect.
            unsafe { (0x4002_8014 as *const u32).read_volatile() }
        }
    }

    /// The nRF51's TIMER0, at a 512th of the core's clock.
    #[cfg(board = "m0")]
    mod slow {
        pub const CORE_MEGAHERTZ: u64 = 16;
        pub const CORE_TICKS: u64 = 512;
        const START: *mut u32 = 0x4000_8000 as _;
        const CAPTURE: *mut u32 = 0x4000_8040 as _;
        const WIDTH: *mut u32 = 0x4000_8508 as _;
        const PRESCALER: *mut u32 = 0x4000_8510 as _;
        const CAPTURED: *const u32 = 0x4000_8540 as _;

        pub fn start() {
            // SAFETY: the board has these registers, and nothing else uses the timer.
            unsafe {
                WIDTH.write_volatile(3);
                PRESCALER.write_volatile(CORE_TICKS.ilog2());
                START.write_volatile(1);
            }
        }

        pub fn read() -> u32 {
            // SAFETY: as above.
            unsafe {
                CAPTURE.write_volatile(1);
                CAPTURED.read_volatile()
            }
        }
    }

    pub fn start() {
        const ENABLED_ON_CORE_CLOCK: u32 = 0b101;
        // SAFETY: every Cortex-M here has a SysTick, and nothing else uses it.
        unsafe {
            let systick = &*SYST::PTR;
            if systick.rvr.read() == 0 {
                slow::start();
                systick.rvr.write(WRAP as u32 - 1);
                systick.cvr.write(0);
                systick.csr.write(ENABLED_ON_CORE_CLOCK);
            }
        }
    }

    pub fn read() -> (u32, u32) {
        (slow::read(), SYST::get_current())
    }

    pub fn between(before: (u32, u32), after: (u32, u32)) -> u64 {
        let rough = u64::from(after.0.wrapping_sub(before.0)) * slow::CORE_TICKS;
        let fine = u64::from(before.1.wrapping_sub(after.1)) % WRAP;
        let ticks = fine + (rough + WRAP / 2).saturating_sub(fine) / WRAP * WRAP;
        let per_thousand = slow::CORE_MEGAHERTZ * NANOSECONDS_PER_INSTRUCTION;
        (ticks * 1000 + per_thousand / 2) / per_thousand
    }
}
