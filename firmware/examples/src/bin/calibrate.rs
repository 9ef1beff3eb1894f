//! Checks the board's instruments against code whose cost is known.

#![no_std]
#![no_main]

use core::arch::asm;
use core::hint::black_box;

/// Counts a loop of two instructions a turn.
#[inline(never)]
fn spin(turns: u32) -> u64 {
    // SAFETY: the loop touches one register and the flags.
    let ((), count) = board::instructions(|| unsafe {
        cfg_select! {
            target_arch = "arm" => asm!("2: subs {0}, #1", "bne 2b", inout(reg) turns => _),
            _ => asm!("2: addi {0}, {0}, -1", "bnez {0}, 2b", inout(reg) turns => _),
        }
    });
    count
}

#[board::entry]
fn main() -> ! {
    let once = spin(1);
    // The long ones wrap SysTick once, and many times.
    for turns in (2..500).chain([1_310_720, 2_048_001, 50_000_001]) {
        defmt::assert_eq!(spin(turns) - once, 2 * u64::from(turns - 1));
    }
    let ((), bytes) = board::stack(|| _ = black_box(&mut [1_u8; 2048]));
    defmt::assert!((2048..2048 + 64).contains(&bytes), "{} bytes of stack", bytes);
    defmt::info!("counts are exact, with {} instructions of overhead", once - 2);
    board::exit(true)
}
