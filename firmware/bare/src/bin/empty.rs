//! Start-up and exit alone. Take its flash from another image's to get labelfree's share.

#![no_std]
#![no_main]

#[board::entry]
fn main() -> ! {
    board::exit(true)
}
