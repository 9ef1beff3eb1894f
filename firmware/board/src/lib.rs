//! Start-up, exit and measurement on the emulated boards. On real hardware, your own HAL and
//! logger take the place of this crate.
//!
//! ```ignore
//! #[board::entry]
//! fn main() -> ! {
//!     let (answer, count) = board::instructions(|| work());
//!     board::report("instructions", count);
//!     board::exit(answer == 42)
//! }
//! ```

#![no_std]

mod clock;
mod stack;

pub use clock::instructions;
#[cfg(target_arch = "arm")]
pub use cortex_m_rt::{self, entry};
#[cfg(feature = "log")]
use defmt_semihosting as _;
#[cfg(target_arch = "riscv32")]
pub use riscv_rt::{self, entry};
pub use stack::{stack, static_ram};

/// The board that this was built for: `m4f`, `m0` or `rv32`.
pub const NAME: &str = cfg_select! {
    board = "m4f" => "m4f",
    board = "m0" => "m0",
    board = "rv32" => "rv32",
};

/// Stops the emulator, with exit status 0 or 1.
pub fn exit(success: bool) -> ! {
    semihosting::process::exit(i32::from(!success))
}

/// Logs a cost, named by one word, which `firmware/run` holds to its record in `budgets/`.
#[cfg(feature = "log")]
pub fn report(figure: &str, value: u64) {
    defmt::info!("measured {=str} {=u64}", figure, value);
}

#[cfg(feature = "log")]
#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    match info.location() {
        Some(place) => defmt::error!("panic at {=str}:{=u32}", place.file(), place.line()),
        None => defmt::error!("panic"),
    }
    semihosting::process::exit(101)
}

#[cfg(not(feature = "log"))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        /// Defined nowhere, so the program links only if the optimiser removed every call.
        safe fn a_panic_is_reachable() -> !;
    }
    a_panic_is_reachable()
}

#[cfg(target_arch = "arm")]
#[cortex_m_rt::exception]
unsafe fn HardFault(_: &cortex_m_rt::ExceptionFrame) -> ! {
    semihosting::process::exit(134)
}

#[cfg(target_arch = "riscv32")]
#[unsafe(export_name = "ExceptionHandler")]
extern "C" fn trap(_: &riscv_rt::TrapFrame) -> ! {
    semihosting::process::exit(134)
}
