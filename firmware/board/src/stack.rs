//! How much RAM a program uses.

use core::arch::asm;
use core::hint::black_box;

/// What unused stack is filled with.
const PAINT: u32 = 0xC5C5_C5C5;
/// No more stack than this is painted, which bounds the time that it takes.
const DEEPEST: usize = 128 << 10;

unsafe extern "C" {
    /// The start of the statics, from the linker script.
    static __sdata: u32;
    /// Their end.
    static __sheap: u32;
}

/// The bytes of RAM that the program's statics take.
pub fn static_ram() -> u64 {
    ((&raw const __sheap).addr() - (&raw const __sdata).addr()) as u64
}

/// Runs `work`, and measures the most bytes of stack that it used. Calls may not be nested.
///
/// If it used all that there is, or over 128 KiB, the program fails.
pub fn stack<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let (mut work, mut result) = (Some(work), None);
    let depth = depth(&mut || result = work.take().map(|work| work()));
    result.zip(depth).unwrap_or_else(|| crate::exit(false))
}

#[inline(never)]
fn depth(work: &mut dyn FnMut()) -> Option<u64> {
    let top: usize;
    // SAFETY: this only reads the stack pointer.
    unsafe {
        cfg_select! {
            target_arch = "arm" => asm!("mov {}, sp", out(reg) top),
            target_arch = "riscv32" => asm!("mv {}, sp", out(reg) top),
        }
    }
    let bottom = (top - DEEPEST).max((&raw const __sheap).addr());
    // The loops are plain, so that they call nothing that would itself use the painted stack.
    let mut word = bottom;
    while word < top {
        // SAFETY: nothing lives between the statics and the stack pointer.
        unsafe { (word as *mut u32).write_volatile(PAINT) };
        word += size_of::<u32>();
    }
    black_box(work)();
    word = bottom;
    // SAFETY: as above.
    while word < top && unsafe { (word as *const u32).read_volatile() } == PAINT {
        word += size_of::<u32>();
    }
    (word > bottom).then_some((top - word) as u64)
}
